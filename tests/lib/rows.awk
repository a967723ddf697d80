# Flattens the last section of the kind named by `section`. See report_rows in report.sh.
/^(LAST|TOTAL|DUMP) allocation dump/ {
    inside = $1 == section
    view = ""
    if (inside)
        count = 0
}
/^Top allocation-inducing locations/ { view = "location" }
/^Top allocated data types/ { view = "type" }

inside && view != "" && match($0, /: [0-9,]+( \([0-9.]+%\))? (bytes in|objects)/) {
    name = substr($0, 1, RSTART - 1)
    figures = substr($0, RSTART + 2)
    depth = gsub(/\t/, "", name)
    sub(/;via-clone$/, "", name)
    path[depth] = (depth ? path[depth - 1] : view) "\t" name
    gsub(/,| \([0-9.]+%\)/, "", figures)
    split(figures, word, " ")
    rows[++count] = (word[2] == "bytes" ? word[1] "\t" word[4] : 0 "\t" word[1]) "\t" path[depth]
}

END {
    for (i = 1; i <= count; i++)
        print rows[i]
}
