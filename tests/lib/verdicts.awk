# Reads the output of a scenario or a cmocka program for run.sh. Prints a line for it, and all its output unless it
# passed. Appends `VERDICT BUILD PROGRAM TEST` to the file `results` for each test. A program with no test has failed.
BEGIN {
    name = program
    sub(/.*\//, "", name)
}

function record(verdict, test) {
    tests[verdict]++
    lines = lines verdict "\t" build "\t" name "\t" test "\n"
}

function is_expected(skip,    file, pattern, found) {
    file = ENVIRON["EXPECTED_SKIPS"]
    if (file == "")
        return 1
    while ((getline pattern <file) > 0)
        if (pattern ~ /^[^#]/ && skip ~ "^(" pattern ")$")
            found = 1
    close(file)
    return found
}

function record_skip(test) {
    if (is_expected(name " " test)) {
        record("skipped", test)
        skips = skips "    skipped - " test "\n"
    } else {
        record("failed", test)
        output = output "    FAILED - unexpected skip: " name " " test "\n"
    }
}

# cmocka ends a group with a summary that names its failures and skips again.
/^\[ RUN      \]/ { running = 1 }
running && /^\[(       OK |  FAILED  |  SKIPPED )\]/ {
    running = 0
    if (/^\[  SKIPPED/)
        record_skip($NF)
    else
        record(/^\[  FAILED/ ? "failed" : "passed", $NF)
}

/^ok - / { record("passed", substr($0, 6)); next }
/^passed earlier - / { earlier++; next }
/^skipped - / { record_skip(substr($0, 11)) }
/^FAILED - / { record("failed", substr($0, 10)) }
{ output = output "    " $0 "\n" }

END {
    if (!tests["failed"] && (status || !(tests["passed"] + tests["skipped"] + earlier)))
        record("failed", "the program as a whole")
    if (tests["failed"])
        printf "FAIL %s (status %d, %d s)\n%s", program, status, seconds, output
    else if (lines != "")
        printf "ok   %s (%d tests, %d s)\n%s", program, tests["passed"], seconds, skips
    printf "%s", lines >>results
}
