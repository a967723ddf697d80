#!/usr/bin/env bash
# Prints the CPU time and peak memory of each command at 100,000 and 1,000,000 locations, and of merging many profiles.
source "$(dirname "$0")/../lib.sh"

# generate LOCATIONS PID: a profile in which every row has a calling method of its own.
generate() {
    awk -v count="$1" -v pid="$2" 'BEGIN {
        printf "{\"format\":\"jtally-profile\",\"version\":1,\"run\":{\"pid\":%d,\"host\":\"h\"},\"rows\":[\n", pid
        for (i = 1; i <= count; i++) {
            objects = 1 + i * 7919 % 1000 + (i % 100 == 0) * pid
            printf "{\"type\":\"com.example.Type%d\",\"site\":\"java.util.Library.make%d\",\"line\":12,", i % 997, i % 89
            printf "\"caller\":\"com.example.part%d.Service%d.handle\",\"caller_line\":%d,", i % 100, i, 1 + i % 500
            printf "\"library\":true,\"objects\":%d,\"bytes\":%d}%s\n", objects, objects * 24, i < count ? "," : "]}"
        }
    }'
}

# measure LABEL ARGUMENT...
measure() {
    /usr/bin/time -f '%U %S %M' -o usage "$JTALLY" "${@:2}" >output
    awk -v label="$1" '{ printf "  %-34s %6.1f s %6.0f MB\n", label, $1 + $2, $3 / 1024 }' usage
}

for locations in 100000 1000000; do
    generate "$locations" 1 >old.json
    generate "$locations" 2 >new.json
    echo "$locations locations, $(du -m old.json | cut -f1) MB of JSON"
    measure "report, every row" report old.json --threshold 0
    mv output old.txt
    measure "report of that text" report old.txt
    for format in collapsed pprof; do measure "report --format $format" report old.json --format "$format"; done
    measure "check --location" check old.json --location 'part7\.' --max-bytes 1t
    measure diff diff old.json new.json
    measure "merge of two" merge old.json new.json -o -
done

mkdir many
for pid in {1..1000}; do generate 2000 "$pid" >"many/$pid.json"; done
echo "Profiles of the same 2000 locations"
measure "merge of 100" merge many/{1..100}.json -o -
measure "merge of 1000" merge many/*.json -o -
