#!/usr/bin/env bash
# report, diff, merge and check on stored profiles.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

SAMPLE=$FIXTURES/profiles/v1.json
export TZ=UTC

edited() {
    jq "$1" "$SAMPLE"
}

collapsed() {
    "$JTALLY" report --format collapsed "$@"
}

sum_of() {
    collapsed "$@" | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# refused PATTERN ARGUMENT...
refused() {
    assert_status 2 "$JTALLY" "${@:2}"
    assert_contains stderr "$1"
    assert_lacks stdout .
}

renders_the_stored_sample() {
    "$JTALLY" report "$SAMPLE" --lines -o report.txt
    assert_same <(sed 2d "$FIXTURES/profiles/v1.txt") <(sed 2d report.txt)
    assert_same report.txt <("$JTALLY" report --lines - <report.txt)
    assert_same report.txt <(jq -S '.later = [{"key": 1}]' "$SAMPLE" | "$JTALLY" report --lines -)
}

divides_exact_totals_among_stacks() {
    collapsed "$SAMPLE" >stacks
    assert_contains stacks '^\[thread worker\];shop.Mail.send;shop.Invoice.render;java.lang.StringBuilder.append;java.util.Arrays.copyOf;byte\[\] 4000000$'
    assert_contains stacks ';shop.Web.show;shop.Order.copy;shop.Order 1279760$'
    assert_contains stacks '^\[thread main\];shop.Cart.add;java.lang.Integer.valueOf;java.lang.Integer 320000$'
    assert_equal 10000000 "$(sum_of "$SAMPLE")"
    assert_equal 131010 "$(sum_of "$SAMPLE" --by objects)"
    assert_same stacks <(edited 'to_entries | reverse | from_entries' | collapsed -)
    # An intrinsic leaves no library frames in a sample.
    edited '.stacks[0,1].frames |= .[2:]' | collapsed - >intrinsic
    assert_same stacks intrinsic
    "$JTALLY" report "$SAMPLE" --format pprof -o profile.pb.gz
    assert_equal 'alloc_objects alloc_space' "$(gzip -dc profile.pb.gz | grep -aoE 'alloc_[a-z]+' | xargs)" "sample types"
}

filters_rows() {
    assert_equal 6000240 "$(sum_of "$SAMPLE" --type 'byte[]')"
    assert_equal 2720000 "$(sum_of "$SAMPLE" --location Cart)"
    assert_equal 320000 "$(sum_of "$SAMPLE" --location 'add:18$')"
    assert_equal 6000240 "$(sum_of "$SAMPLE" --site copyOf)"
    assert_equal 1279760 "$(sum_of "$SAMPLE" --thread work --type Order)"
    assert_equal 2 "$(collapsed "$SAMPLE" --location render | wc -l)"
    assert_equal 2720000 "$(sum_of "$FIXTURES/profiles/v1.txt" --thread main)"
    refused 'missing closing parenthesis' report "$SAMPLE" --type 'a(b'
    refused 'holds no threads' report "$FIXTURES/profiles/aprof-style.txt" --thread main
}

takes_a_name_that_only_one_profile_has() {
    edited '.rows[3].type = "shop.Item[]"' >arrays.json
    assert_status 0 "$JTALLY" diff "$SAMPLE" arrays.json --type 'shop.Item[]'
    assert_contains stdout '^appeared .* \+100,000 '
    assert_status 0 "$JTALLY" check "$SAMPLE" --baseline arrays.json --type 'shop.Item[]'
    refused 'bad pattern' diff "$SAMPLE" arrays.json --type 'shop.Itme[]'
}

reads_what_aprof_writes() {
    local sample=$FIXTURES/profiles/aprof-style.txt
    "$JTALLY" report "$sample" >report.txt
    assert_contains report.txt '^Allocation dump at 2023-11-14T22:14:22.500\+0000'
    assert_equal 120 "$(total_objects report.txt)"
    assert_equal 110 "$(objects_of report.txt location Café.brew)"
    assert_equal 240 "$(bytes_of report.txt type Cup😀 '<below threshold>')"
    assert_same report.txt <({ printf '\xef\xbb\xbf' && sed 's/$/ \r/' "$sample"; } | "$JTALLY" report -)
    assert_same report.txt <(cat "$FIXTURES/profiles/v1.txt" "$sample" | "$JTALLY" report -)
    assert_status 1 "$JTALLY" check "$sample" --location brew --max-objects 109
}

enforces_budgets() {
    assert_status 0 "$JTALLY" check "$SAMPLE" --max-bytes 10,000,000 --max-objects 131010
    assert_status 1 "$JTALLY" check "$SAMPLE" --location Cart --max-objects 119999
    assert_contains stdout '100,000  shop.Cart.add:17  shop.Item'
    assert_status 0 "$JTALLY" check "$SAMPLE" --location Cart.size --max-bytes 0
    refused 'matches no known location' check "$SAMPLE" --location Cart.sise --max-bytes 0
    refused 'library code' check "$SAMPLE" --location Integer.valueOf --max-bytes 0
    refused 'matches no known type' check "$SAMPLE" --type Itme --max-bytes 0
    refused 'needs --max-bytes' check "$SAMPLE"
    refused 'given twice' check "$SAMPLE" --max-bytes 0 --max-bytes 1g
    refused "not '-1'" check "$SAMPLE" --max-bytes -1
    edited '.rows[3].bytes += 100000' >more.json
    assert_status 1 "$JTALLY" check more.json --baseline "$SAMPLE"
    assert_status 0 "$JTALLY" check more.json --baseline "$SAMPLE" --max-bytes 1%
    assert_status 1 "$JTALLY" check more.json --baseline "$SAMPLE" --max-bytes 99999
    assert_status 0 "$JTALLY" check "$SAMPLE" --baseline more.json
}

merges_and_splits_by_process() {
    edited '.run.pid = 7 | .rows[3].objects = 1' >other.json
    "$JTALLY" merge "$SAMPLE" other.json -o both.json
    assert_equal 100001 "$(sum_of both.json --type Item --by objects)"
    assert_equal 1 "$(sum_of both.json --type Item --by objects --process '^7@')"
    assert_contains <("$JTALLY" report both.json) '^4242@example = 10,000,000 '
    "$JTALLY" merge both.json "$SAMPLE" --processes totals -o both.json
    assert_equal 30000000 "$(sum_of both.json)"
    assert_equal 5 "$(jq '.rows | length' both.json)"
    assert_equal '[20000000,10000000]' "$(jq -c '[.processes[].bytes]' both.json)"
    refused 'no rows by process' report both.json --process 7
}

refuses_bad_profiles_and_writes_nothing() {
    mkdir out
    bad() {
        cat >bad
        refused "$1" report bad -o out/report
        refused "$1" merge "$SAMPLE" bad -o out/sum
        refused "$1" diff "$SAMPLE" bad
        refused "$1" check bad --max-bytes 1g
    }
    bad 'is empty' </dev/null
    head -c 900 "$SAMPLE" | bad truncated
    head -n 40 "$FIXTURES/profiles/v1.txt" | bad truncated
    echo '{"rows": [1]}' | bad 'not a jtally profile'
    echo hello | bad 'not a jtally profile'
    gzip <"$SAMPLE" >whole.gz
    head -c -4 whole.gz | bad 'truncated: the gzip'
    cat <(head -c -8 whole.gz) <(printf 12345678) | bad 'gzip data is damaged'
    "$JTALLY" report "$SAMPLE" --format pprof | bad 'pprof or JFR export cannot be read back'
    iconv -t UTF-16 "$SAMPLE" | bad UTF-16
    jq -S '.version = 2 | .rows = 5' "$SAMPLE" | bad 'format version 2'
    edited '.rows[0].bytes = -1' | bad '"bytes" in "rows" needs a whole number.*line [0-9]+'
    edited '.stacks[0].frames = [7]' | bad '"frames" in "stacks"'
    sed 's/"bytes":[26][0-9]*00/"bytes":10000000000000000000/' "$SAMPLE" | bad '64 bits'
    printf '{"a":%0999d' 0 | tr 0 '[' | bad 'nested past the limit'
    truncate -s 1025M huge
    refused 'limit of 1024 MiB' report huge
    refused 'Is a directory' report out
    refused 'cannot write' report "$SAMPLE" -o missing/report
    assert_equal "" "$(ls -A out)"
}

notices_a_text_report_cut_between_rows() {
    local first last lines
    edited 'del(.uncounted)' | "$JTALLY" report - --lines >threads.txt
    edited 'del(.uncounted, .rows[].thread)' | "$JTALLY" report - --lines >types.txt
    first=$(grep -n '^Top allocated' types.txt | cut -d: -f1)
    last=$(grep -n . types.txt | tail -n 1 | cut -d: -f1)
    for ((lines = first; lines < last; lines++)); do
        head -n "$lines" types.txt | refused truncated report -
    done
    printf %s "$(<types.txt)" | "$JTALLY" report - --lines >trimmed.txt
    assert_same types.txt trimmed.txt
    printf '%s\n' "$(<threads.txt)" | head -n -1 | refused truncated report -
    sed '/^Not counted/Q' "$FIXTURES/profiles/v1.txt" | refused 'truncated.*not counted' report -
}

keeps_awkward_names_as_text() {
    local name=$'</script>;"q"\n\e[2J'
    jq --arg name "$name" '.rows[3] += {type: $name, site: $name, thread: $name}' "$SAMPLE" >odd.json
    {
        "$JTALLY" report odd.json
        "$JTALLY" diff "$SAMPLE" odd.json
        assert_status 1 "$JTALLY" check odd.json --max-bytes 0
        cat stdout
    } >all
    assert_lacks all $'\e|^\\[2J'
    assert_contains all '^</script>;"q"\\u000a\\u001b\[2J: 2,400,000'
    assert_equal 3 "$(collapsed odd.json --type script | awk -F';' '{ print NF }')"
    "$JTALLY" report odd.json | "$JTALLY" merge - -o back.json
    jq -e --arg name "$name" 'any(.rows[]; .type == $name)' back.json
}

explains_its_usage() {
    refused "the nearest is 'report'" reprot
    refused 'the nearest is --format' report "$SAMPLE" --fromat text
    refused 'the nearest is --location' report "$SAMPLE" --loc Cart
    refused 'no flag --top; .jtally report --help' report "$SAMPLE" --top 5
    refused "unknown command 'profile'\\. " profile
    refused 'takes text, .*pprof' report "$SAMPLE" --format svg
    refused 'needs more arguments' diff "$SAMPLE"
    assert_status 0 "$JTALLY" check --help
    assert_contains stdout '--baseline PROFILE'
}

reads_and_writes_gzip() {
    "$JTALLY" merge "$SAMPLE" -o sum.json.gz
    assert_same <("$JTALLY" merge "$SAMPLE" -o -) <(gzip -dc sum.json.gz)
    assert_equal 10000000 "$(sum_of sum.json.gz)"
    assert_equal 10000000 "$(gzip <"$FIXTURES/profiles/v1.txt" | sum_of -)"
    ln -s /dev/full full.gz
    refused 'No space left' merge "$SAMPLE" -o full.gz
    profile "$DEFAULT_JDK" data=p.json.gz:file=r.txt.gz:+file.append -version 2>/dev/null
    gzip -t p.json.gz r.txt.gz
    assert_equal "$(gzip -dc p.json.gz | jq .totals.bytes)" "$(sum_of r.txt.gz)"
}

run_test reads_and_writes_gzip
run_test renders_the_stored_sample
run_test divides_exact_totals_among_stacks
run_test filters_rows
run_test takes_a_name_that_only_one_profile_has
run_test reads_what_aprof_writes
run_test enforces_budgets
run_test merges_and_splits_by_process
run_test refuses_bad_profiles_and_writes_nothing
run_test notices_a_text_report_cut_between_rows
run_test keeps_awkward_names_as_text
run_test explains_its_usage
