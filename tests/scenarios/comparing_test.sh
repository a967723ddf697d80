#!/usr/bin/env bash
# What makes diff and check fit for a build: figures per operation, warnings, and changes without noise.
source "$(dirname "$0")/../lib.sh"

QUICK='divides_by|warns_of|ignores_serial|groups_hides'

SAMPLE=$FIXTURES/profiles/v1-tables.json

edited() {
    jq "$1" "$SAMPLE"
}

# refused PATTERN ARGUMENT...
refused() {
    assert_status 2 "$JTALLY" "${@:2}"
    assert_contains stderr "$1"
}

divides_by_operations() {
    assert_contains <("$JTALLY" report "$SAMPLE" --per 1,000) '^Bytes: 3,019.2, exact'
    assert_contains <("$JTALLY" report "$SAMPLE" --per show --location Cart) '^ +12 +100.0% +0.5  shop.Cart.add:17$'
    assert_contains <("$JTALLY" report "$SAMPLE" --per Web.show --format collapsed) 'shop.Item 12$'
    assert_status 0 "$JTALLY" check "$SAMPLE" --per shop.Web.show --max-objects 3.8 --max-bytes 3k
    assert_status 1 "$JTALLY" check "$SAMPLE" --per shop.Web.show --max-objects 3.79
    assert_status 1 "$JTALLY" check "$SAMPLE" --per 1000000000 --max-objects 0
    assert_contains stdout '^FAILED: 0.0000038 objects'
    # Three times the requests, of which one line got cheaper.
    edited '(.rows[] | .bytes, .objects) *= 3 | .table_rows[4].values[] *= 3 | .rows[2] += {bytes: 24, objects: 1}' >long.json
    "$JTALLY" diff "$SAMPLE" long.json --per show >diff.txt
    assert_contains diff.txt 'divided by 1,000 before and by 3,000 after'
    assert_contains diff.txt '^shrank +-11.99 +-0.5  shop.Cart.add:17 '
    assert_lacks diff.txt Writer
    assert_status 0 "$JTALLY" check long.json --baseline "$SAMPLE" --per show
    assert_contains stdout 'a drop of 11.99,'
    "$JTALLY" merge "$SAMPLE" <(jq '.run.pid = 7' long.json) -o both.json
    assert_contains <("$JTALLY" report both.json --per show --process '^7@') 'divided by 3,000'
    refused 'from 1 up' report "$SAMPLE" --per 0
    refused 'It has shop.Web.show' report "$SAMPLE" --per how
    refused 'option operation=' report "$FIXTURES/profiles/v1.json" --per show
    edited '.table_rows += [.table_rows[4] | .site = "shop.Map.show"]' | refused 'could be' report - --per show
    edited '.table_rows[4].values = {}' | refused 'no finished call' report - --per show
}

warns_of_unlike_runs() {
    edited '.run.arguments = "file=/a:b.txt:time=1s:+threads:data=x.json:stacks=524288:library=:+reflect"' >same.json
    assert_status 0 "$JTALLY" diff "$SAMPLE" same.json
    assert_lacks stderr .
    edited '.run.jvm = "OpenJDK 21" | .run.arguments = "stacks=4096:library=(?:org).x:-reflect"' >other.json
    assert_status 0 "$JTALLY" check other.json --baseline "$SAMPLE"
    assert_contains stderr 'different JDKs.* 17, then OpenJDK 21$'
    assert_contains stderr 'stacks=524288, then stacks=4096$'
    assert_contains stderr 'the default, then library=\(\?:org\).x$'
    assert_contains stderr 'the default, then -reflect$'
}

ignores_serial_numbers() {
    numbered() {
        jq --arg n "$1" '.rows[2] += {site: ("shop.Cart$" + $n + ".lambda$add$" + $n), type: ("shop.Cart$" + $n)}
            | .rows[1].site = "shop.CartKt.add$lambda-" + $n' "$SAMPLE"
    }
    assert_contains <("$JTALLY" diff <(numbered 9) <(numbered 10)) '^No change'
    "$JTALLY" diff <(numbered 9) <(numbered 10 | jq '.rows[2].objects += 1') >diff.txt
    assert_contains diff.txt '^grew .* \+1  shop.Cart.10.lambda.add.10:17  shop.Cart.10  '
    assert_contains <("$JTALLY" diff "$SAMPLE" <(edited '.rows[2].site += "2"')) '^appeared'
}

groups_hides_and_writes_for_programs() {
    edited '.rows[0].bytes += 5000 | .rows[1].bytes += 100 | .rows[2] += {bytes: 12024, site: "a|`b"}' >new.json
    "$JTALLY" diff "$SAMPLE" new.json --group location >diff.txt
    assert_contains diff.txt '^grew +\+5,100 +0  org.json.Writer.put:70  \('
    "$JTALLY" diff "$SAMPLE" new.json --min 1k >diff.txt
    assert_lacks diff.txt Token
    assert_contains diff.txt '^Bytes .*\(\+5,124\)$'
    assert_contains diff.txt 'hidden: 1\.$'
    "$JTALLY" diff "$SAMPLE" new.json --format json --limit 3 >diff.json
    assert_equal '[3024324,1,["appeared","went","grew"],70]' \
        "$(jq -c '[.after.bytes, .not_listed, [.changes[].kind], .changes[2].lines[0].line]' diff.json)"
    "$JTALLY" diff "$SAMPLE" new.json --format markdown >diff.md
    assert_contains diff.md '^\| grew \| \+5,000 \| 0 \| .org.json.Writer.put:70. \| .byte\[\]. \|$'
    assert_contains diff.md '^\| appeared .*a\\u007c\\u0060b:17'
    refused "not 'lots'" diff "$SAMPLE" new.json --min lots
}

leaves_out_loading() {
    cat >Loads.java <<'JAVA'
public class Loads {
    static Object sink;

    static final class Item {}

    static void make(int seed) {
        for (int i = 0; i < 1000; i++) {
            sink = new Item();
            sink = (Runnable) () -> sink = seed;
        }
    }

    public static void main(String[] arguments) {
        make(1);
    }
}
JAVA
    "$(jdk_home "$1")/bin/javac" Loads.java
    profile "$1" data=profile.json -cp . Loads
    assert_status 1 "$JTALLY" check profile.json --location Loads.make --max-objects 2000
    assert_status 0 "$JTALLY" check profile.json --location Loads.make --max-objects 2000 --skip-loading
    assert_contains stdout '^OK: 2,000 objects'
    assert_contains <("$JTALLY" report profile.json --skip-loading) '^Note: Loading and linking are left out: [1-9]'
    "$JTALLY" report profile.json --threshold 0 -o report.txt
    assert_status 0 "$JTALLY" check report.txt --location Loads.make --max-objects 2000 --skip-loading
}

for jdk in $(jdks | sed -n '1p; $p' | uniq); do
    run_test leaves_out_loading "$jdk"
done
run_test divides_by_operations
run_test warns_of_unlike_runs
run_test ignores_serial_numbers
run_test groups_hides_and_writes_for_programs
