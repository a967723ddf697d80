# Reduces samples (table, row, column, value, divisor, launch) to cells (table, row, column, figure, spread).
#
# Without a launch, a cell is the median of its samples and half the distance between their quartiles. The samples of
# one launch share that launch's compiled code, so they count as one: such a cell is the geometric mean of the launches'
# medians, with its 95% confidence interval. Those tables gain a row of means, and the steady-state ones come first.
BEGIN {
    FS = OFS = "\t"
}

function insert_sorted(group, value,    i) {
    for (i = ++count[group]; i > 1 && sorted[group, i - 1] > value; i--)
        sorted[group, i] = sorted[group, i - 1]
    sorted[group, i] = value
}

function quantile(group, share,    position, below) {
    position = 1 + share * (count[group] - 1)
    below = int(position)
    return sorted[group, below] + (position - below) * (sorted[group, below + 1] - sorted[group, below])
}

# Student's t for 95%, within 1%.
function t_value(freedom) {
    return 1.96 + 2.37 / freedom + 2.82 / freedom ^ 2 + 2.6 / freedom ^ 3 + 2.96 / freedom ^ 4
}

# Sets the mean of the logarithms of a cell's launches, and the variance of that mean.
function average_launches(cell,    n, i, logs, squares) {
    n = launches[cell]
    for (i = 1; i <= n; i++)
        mean_log[cell] += (logs[i] = log(quantile(launch[cell, i], 0.5))) / n
    for (i = 1; i <= n; i++)
        squares += (logs[i] - mean_log[cell]) ^ 2
    variance[cell] = n > 1 ? squares / (n - 1) / n : 0
}

function with_interval(logarithm, its_variance, freedom) {
    return exp(logarithm) OFS (freedom ? exp(logarithm) * t_value(freedom) * sqrt(its_variance) : "")
}

function add_to_column(column, cell) {
    if (!workloads[column]++)
        columns[++column_count] = column
    column_log[column] += mean_log[cell]
    column_variance[column] += variance[cell]
    if (launches[cell] > 1)
        welch_divisor[column] += variance[cell] ^ 2 / (launches[cell] - 1)
    else
        has_single_launch[column] = 1
}

# The degrees of freedom are Welch and Satterthwaite's.
function column_mean(column,    n, freedom) {
    n = workloads[column]
    if (!has_single_launch[column] && welch_divisor[column])
        freedom = column_variance[column] ^ 2 / welch_divisor[column]
    return with_interval(column_log[column] / n, column_variance[column] / n ^ 2, freedom)
}

{
    cell = $1 FS $2 FS $3
    if (!is_known[cell]++)
        cells[++cell_count] = cell
    group = $6 == "" ? cell : cell FS $6
    if ($6 != "" && !(group in count))
        launch[cell, ++launches[cell]] = group
    insert_sorted(group, $4 / $5)
}

END {
    for (i = 1; i <= cell_count; i++) {
        if (!launches[cells[i]])
            continue
        split(cells[i], name, FS)
        average_launches(cells[i])
        add_to_column(name[1] FS name[3], cells[i])
    }
    for (i = 1; i <= column_count; i++) {
        split(columns[i], name, FS)
        if (sub(/: steady-state.*/, "", name[1]))
            print "Steady-state time, against no agent: geometric means", name[2], name[1], column_mean(columns[i])
    }
    for (i = 1; i <= cell_count; i++) {
        cell = cells[i]
        if (launches[cell])
            print cell, with_interval(mean_log[cell], variance[cell], launches[cell] - 1)
        else
            print cell, quantile(cell, 0.5), (count[cell] > 1 ? (quantile(cell, 0.75) - quantile(cell, 0.25)) / 2 : "")
    }
    for (i = 1; i <= column_count; i++) {
        split(columns[i], name, FS)
        print name[1], "**geometric mean**", name[2], column_mean(columns[i])
    }
}
