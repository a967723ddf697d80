# shellcheck shell=bash disable=SC2034
# Runs the programs of fixtures/cpu, and reads profiles of CPU time. Source it after lib.sh.

CPU_CLASSES=$(fixture_classes cpu)

# cpu_stacks PROFILE [MEASURE]: collapsed stacks with lines, in nanoseconds.
cpu_stacks() {
    "$JTALLY" report "$1" --by "${2:-cpu}" --format collapsed --lines
}

# cpu_sum STACKS PATTERN: the sum over the stacks that match.
cpu_sum() {
    { grep -E -- "$2" "$1" || true; } | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# cpu_fact PROFILE NAME
cpu_fact() {
    jq -er --arg name "$2" '.tables[] | select(.name == "cpu") | .facts[] | select(.name == $name) | .text // .value' "$1"
}

# worst_error TRUTH STACKS [CLASS]: in hundredths of a point, the largest difference between a phase's share by the program's
# own clocks and its share of the samples. A sample is a phase's if that method is anywhere in its stack.
worst_error() {
    awk -v class="${3:-Cpu[A-Za-z]+}" 'NR == FNR { if ($1 == "truth") { truth[$2] = $3; all_truth += $3 } next }
        { for (phase in truth) if ($0 ~ class "[.]" phase "[:; ]") { seen[phase] += $NF; all_seen += $NF } }
        END {
            for (phase in truth) {
                error = truth[phase] / all_truth - (all_seen ? seen[phase] / all_seen : 0)
                if (error * error > worst * worst) worst = error
            }
            printf "%.0f\n", 10000 * (worst < 0 ? -worst : worst)
        }' "$1" "$2"
}

# assert_adds_up PROFILE: the stacks hold what the threads' clocks say, and next to no stack walk has failed.
assert_adds_up() {
    local clocks samples
    clocks=$(cpu_fact "$1" threads_cpu) samples=$(cpu_fact "$1" samples)
    cpu_stacks "$1" >all.stacks
    assert_between $((clocks * 95 / 100)) $((clocks * 105 / 100)) "$(cpu_sum all.stacks .)" "sampled time"
    assert_between $((clocks * 98 / 100)) $((clocks * 125 / 100)) "$(cpu_fact "$1" process_cpu)" "the process's time"
    assert_between 0 $((3 + samples / 200)) "$(cpu_fact "$1" failed_samples)" "failed samples of $samples"
}

# collectors_of JDK: the flags of the collectors that this JDK has and that free memory.
collectors_of() {
    local name
    for name in Serial Parallel ConcMarkSweep G1 Shenandoah Z; do
        if "$(java_of "$1")" -XX:+UnlockExperimentalVMOptions "-XX:+Use${name}GC" -Xmx64m -version >/dev/null 2>&1; then
            echo "-XX:+Use${name}GC"
        fi
    done
}

# has_jfr JDK
has_jfr() {
    [[ -x $(jdk_home "$1")/bin/jfr ]]
}

# jfr_settings MILLISECONDS EVENTS: a settings file for those of JFR's two samplers that EVENTS names.
jfr_settings() {
    local on='<setting name="enabled">true</setting>'
    echo '<configuration version="2.0">'
    [[ $2 != *ExecutionSample* ]] ||
        echo "<event name='jdk.ExecutionSample'>$on<setting name='period'>$1 ms</setting></event>"
    [[ $2 != *CPUTimeSample* ]] ||
        echo "<event name='jdk.CPUTimeSample'>$on<setting name='throttle'>$1ms</setting>" \
            "<setting name='stackTrace'>true</setting></event><event name='jdk.CPUTimeSamplesLost'>$on</event>"
    echo '</configuration>'
}
