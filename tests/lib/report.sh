# shellcheck shell=bash
# Reads figures from a text report, independently of the product's own reader. SECTION=LAST or SECTION=DUMP chooses
# another section than TOTAL. Rows below the threshold are not in a report, so profile with threshold=0.

# A report that is missing, cut short or from start-up would give 0 for everything. AT_START=1 accepts the last kind.
require_report() {
    local found
    found=$(awk -v section="${SECTION:-TOTAL}" '
        /^Written / { written = $0 }
        /^(LAST|TOTAL|DUMP) allocation dump/ { inside = $1 == section }
        inside && /^Top allocated data types/ { whole = 1 }
        END { print !whole ? "nothing" : written ~ /at start-up/ ? "start" : "report" }' "$1") || fail "no report $1"
    [[ $found != nothing ]] || fail "no whole ${SECTION:-TOTAL} section in $1"
    [[ $found != start || -n ${AT_START:-} ]] || fail "$1 is the report from start-up"
}

# report_rows FILE: one tab-separated line per row: bytes, objects, view (location or type), then the row's path.
report_rows() {
    require_report "$1"
    awk -v section="${SECTION:-TOTAL}" -f "$ROOT/tests/lib/rows.awk" "$1"
}

sum_rows() {
    local column=$1 file=$2 IFS=$'\t'
    shift 2
    require_report "$file"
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
    require_report "$1"
    grep -A1 "^${SECTION:-TOTAL} allocation dump" "$1" | tail -n 1 | tr -d ,
}
