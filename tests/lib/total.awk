# Adds up the results that verdicts.awk wrote, and fails if a test did.
{ tests[$1]++ }

END {
    printf "%d passed, %d failed, %d skipped\n", tests["passed"], tests["failed"], tests["skipped"]
    exit tests["failed"] > 0
}
