#!/usr/bin/env bash
# C2 fuses StringBuilder chains under jtally as it does without, and the counts are those of the builder's bytecode.
source "$(dirname "$0")/../lib.sh"

read -ra C2 <<<"$(tier_flags c2)"
CHAIN_METHODS='^Chains\.(plain|sized|seeded|buffer|operator|money|statements|withThrowing)'

# chain_rows PROFILE: keys collide differently in each run, so the two lines where putVal makes a node are added up.
chain_rows() {
    charged_rows "$1" "$CHAIN_METHODS" | awk -F '\t' -v OFS='\t' '
        $4 != "java.util.concurrent.ConcurrentHashMap.putVal" { print; next }
        { key = $1 OFS $2 OFS $3 OFS $4 OFS $6; objects[key] += $7; bytes[key] += $8 }
        END { for (key in objects) print key, objects[key], bytes[key] }' | sort
}

fused_chains_count_as_unfused() {
    local classes plain profiled
    classes=$(fixture_classes fusion)
    plain=$("$(java_of "$1")" "${C2[@]}" -cp "$classes" Chains)
    profiled=$(profile "$1" data=fused.json "${C2[@]}" -cp "$classes" Chains)
    assert_between $((plain * 99 / 100)) $((plain * 101 / 100)) "$profiled"
    chain_rows fused.json >fused
    assert_contains fused 'Chains.plain.*StringBuilder.append.*Arrays.copyOf'

    # With any class excluded, each call of a chain gets a probe of its own.
    profiled=$(profile "$1" data=probed.json:exclude=Absent "${C2[@]}" -cp "$classes" Chains)
    ((profiled > plain * 3 / 2)) || fail "the chains were not fused in the first place"
    chain_rows probed.json >probed
    assert_same probed fused
}

fusion_survives_without_callers() {
    local classes plain profiled
    classes=$(fixture_classes fusion)
    plain=$("$(java_of "$1")" "${C2[@]}" -cp "$classes" Chains)
    profiled=$(profile "$1" -callers:file=fused.txt "${C2[@]}" -cp "$classes" Chains)
    assert_between $((plain * 99 / 100)) $((plain * 101 / 100)) "$profiled"
    profile "$1" -callers:file=unfused.txt "${C2[@]}" -XX:-OptimizeStringConcat -cp "$classes" Chains >/dev/null
    profiled=$(total_bytes unfused.txt)
    assert_between $((profiled * 999 / 1000)) $((profiled * 1001 / 1000)) "$(total_bytes fused.txt)"
}

# Sharing leaves Thread without jtally's fields and has the JDK's classes retransformed, as attaching does.
fusion_survives_retransformation() {
    local classes plain profiled
    classes=$(fixture_classes fusion)
    plain=$("$(java_of "$1")" -Xshare:on "${C2[@]}" -cp "$classes" Chains) || skip "this JDK has no shared archive"
    profiled=$(profile "$1" data=fused.json -Xshare:on -Xverify:remote "${C2[@]}" -cp "$classes" Chains)
    assert_between $((plain * 99 / 100)) $((plain * 101 / 100)) "$profiled"
    profile "$1" data=c1.json -XX:TieredStopAtLevel=1 -cp "$classes" Chains >/dev/null
    assert_same <(chain_rows c1.json) <(chain_rows fused.json)
}

for jdk in $(jdks); do
    run_test fused_chains_count_as_unfused "$jdk"
done
run_test fusion_survives_without_callers "$DEFAULT_JDK"
run_test fusion_survives_retransformation "$DEFAULT_JDK"
