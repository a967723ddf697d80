# Reduces samples (table, row, column, value, divisor) to cells (table, row, column, median, spread). A table of
# workloads gains a row with the geometric mean of each column, and the steady-state means are gathered in front.
BEGIN {
    FS = OFS = "\t"
}

function insert_sorted(cell, value,    i) {
    for (i = ++count[cell]; i > 1 && sorted[cell, i - 1] > value; i--)
        sorted[cell, i] = sorted[cell, i - 1]
    sorted[cell, i] = value
}

function quantile(cell, share,    position, below) {
    position = 1 + share * (count[cell] - 1)
    below = int(position)
    return sorted[cell, below] + (position - below) * (sorted[cell, below + 1] - sorted[cell, below])
}

{
    cell = $1 FS $2 FS $3
    if (!(cell in count))
        cells[++cell_count] = cell
    insert_sorted(cell, $4 / $5)
}

END {
    for (i = 1; i <= cell_count; i++) {
        split(cells[i], name, FS)
        if (name[1] !~ /^JDK/)
            continue
        column = name[1] FS name[3]
        if (!workloads[column]++)
            columns[++column_count] = column
        logs[column] += log(quantile(cells[i], 0.5))
    }
    for (i = 1; i <= column_count; i++) {
        split(columns[i], name, FS)
        mean[i] = exp(logs[columns[i]] / workloads[columns[i]])
        if (sub(/: steady-state.*/, "", name[1]))
            print "Steady-state time, against no agent: geometric means", name[2], name[1], mean[i], ""
    }
    for (i = 1; i <= cell_count; i++) {
        spread = (quantile(cells[i], 0.75) - quantile(cells[i], 0.25)) / 2
        print cells[i], quantile(cells[i], 0.5), (count[cells[i]] > 1 ? spread : "")
    }
    for (i = 1; i <= column_count; i++) {
        split(columns[i], name, FS)
        print name[1], "**geometric mean**", name[2], mean[i], ""
    }
}
