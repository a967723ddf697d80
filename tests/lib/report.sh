# shellcheck shell=bash
# Reads figures from a text report, independently of the product's own reader. SECTION=LAST or SECTION=DUMP chooses
# another section than TOTAL. Rows below the threshold are not in a report, so profile with threshold=0.

# whole_report FILE: prints it. One that is missing, cut short or from start-up would give 0 for everything, and so is a
# failure. AT_START=1 accepts the last kind.
whole_report() {
    awk -v section="${SECTION:-TOTAL}" -v at_start="${AT_START:-}" '
        { print }
        /^Written / { written = $0 }
        /^(LAST|TOTAL|DUMP) allocation dump/ { inside = $1 == section }
        inside && /^Top allocated data types/ { whole = 1 }
        END { exit !whole || (written ~ /at start-up/ && !at_start) }' "$1" ||
        fail "$1 is missing, has no whole ${SECTION:-TOTAL} section, or is the report from start-up"
}

# report_rows FILE: one tab-separated line per row: bytes, objects, view (location or type), then the row's path.
report_rows() {
    whole_report "$1" | awk -v section="${SECTION:-TOTAL}" -f "$ROOT/tests/lib/rows.awk"
}

sum_rows() {
    local column=$1 rows IFS=$'\t'
    rows=$(report_rows "$2") || return
    shift 2
    WANTED="$*" awk -F '\t' -v column="$column" '
        substr($0, length($1 $2) + 3) == ENVIRON["WANTED"] { sum += $column }
        END { printf "%.0f\n", sum }' <<<"$rows"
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
    whole_report "$1" | grep -A1 "^${SECTION:-TOTAL} allocation dump" | tail -n 1 | tr -d ,
}
