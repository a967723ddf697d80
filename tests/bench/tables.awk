# Lays out the cells of medians.awk as Markdown tables, everything in the order of its first appearance.
BEGIN {
    FS = "\t"
}

function note(list, name) {
    if (!seen[list, name]++)
        item[list, ++size[list]] = name
}

{
    note("tables", $1)
    note("rows of " $1, $2)
    note("columns of " $1, $3)
    format = $1 ~ /against/ ? "%.2f" : "%.1f"
    text[$1, $2, $3] = sprintf(format, $4) ($5 == "" ? "" : sprintf(" ±" format, $5))
}

END {
    for (t = 1; t <= size["tables"]; t++) {
        table = item["tables", t]
        rows = "rows of " table
        columns = "columns of " table
        heading = "| |"
        rule = "|---|"
        for (c = 1; c <= size[columns]; c++) {
            heading = heading " " item[columns, c] " |"
            rule = rule "---:|"
        }
        printf "\n### %s\n\n%s\n%s\n", table, heading, rule
        for (r = 1; r <= size[rows]; r++) {
            line = "| " item[rows, r] " |"
            for (c = 1; c <= size[columns]; c++)
                line = line " " text[table, item[rows, r], item[columns, c]] " |"
            print line
        }
    }
}
