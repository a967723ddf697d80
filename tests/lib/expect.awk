# Compares the output of report_rows with a case's `expect` file (see fixtures/cases), and prints each difference.
BEGIN { FS = "\t" }

{
    objects[substr($0, length($1 $2) + 3)] += $2
    bytes[substr($0, length($1 $2) + 3)] += $1
}

END {
    while ((getline line <expect) > 0) {
        if (split(line, word, " ") && word[1] ~ /^(count|bytes)$/) {
            counts[++total] = line
            if (word[4] == "at")
                direct[word[2], word[5]] = word[3]
        }
    }
    for (i = 1; i <= total; i++) {
        split(counts[i], word, " ")
        if (word[1] == "bytes")
            counted = bytes["type\t" word[2]]
        else if (word[4] == "by")
            counted = objects["location\t" word[5] "\t" word[2]] - direct[word[2], word[5]]
        else
            counted = objects["type\t" word[2] (word[4] == "at" ? "\t" word[5] : "")]
        if (counted != word[3] + 0) {
            printf "%s: counted %.0f\n", counts[i], counted
            wrong = 1
        }
    }
    exit wrong || !total
}
