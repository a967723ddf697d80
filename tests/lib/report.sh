# shellcheck shell=bash
# Reads figures from a text report, independently of the product's own reader. SECTION=LAST or SECTION=DUMP chooses
# another section than TOTAL. Rows below the threshold are not in a report, so profile with threshold=0.

# report_rows FILE: one tab-separated line per row: bytes, objects, view (location or type), then the row's path.
report_rows() {
    awk -v section="${SECTION:-TOTAL}" -f "$ROOT/tests/lib/rows.awk" "$1"
}

sum_rows() {
    local column=$1 file=$2 IFS=$'\t'
    shift 2
    report_rows "$file" | WANTED="$*" awk -F '\t' -v column="$column" '
        substr($0, length($1 $2) + 3) == ENVIRON["WANTED"] { sum += $column }
        END { printf "%.0f\n", sum }'
}

# bytes_of FILE type TYPE [SITE [METHOD [CALLER]]], or bytes_of FILE location LOCATION [TYPE]: 0 with no such row.
bytes_of() {
    sum_rows 1 "$@"
}

# objects_of: as bytes_of.
objects_of() {
    sum_rows 2 "$@"
}

# total_bytes FILE, total_objects FILE: from the section's heading.
total_bytes() {
    section_heading "$1" | cut -d' ' -f2
}

total_objects() {
    section_heading "$1" | sed -E 's/.* ([0-9]+) objects.*/\1/'
}

section_heading() {
    grep -A1 "^${SECTION:-TOTAL} allocation dump" "$1" | tail -n 1 | tr -d ,
}
