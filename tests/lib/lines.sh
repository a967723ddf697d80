# shellcheck shell=bash
# For scenarios that ask which line an object is charged to. Source it after lib.sh. The profile is profile.json.

# charged TYPE: a line for each place that is charged objects of the type, as `METHOD:LINE OBJECTS`.
charged() {
    jq -r --arg type "$1" '[.rows[] | select(.type == $type)
        | {objects, place: (if .caller then "\(.caller):\(.caller_line // 0)" else "\(.site):\(.line // 0)" end)}]
        | group_by(.place)[] | "\(.[0].place) \(map(.objects) | add)"' profile.json
}

# assert_charged OBJECTS TYPE METHOD:LINE
assert_charged() {
    charged "$2" >places
    grep -Fxq "$3 $1" places || fail "expected $1 of $2 at $3, but the most are at:"$'\n'"$(sort -k 2nr places | head)"
}

# second_round JDK start|attached OPTIONS JAVA_ARGUMENT...: profiles a program that does a round of work, prints
# `ready`, waits for its input to end, and does another round. Attached, only the second is counted. COLLECTOR
# names a garbage collector other than Serial.
second_round() {
    local settings=threshold=0:data=profile.json${3:+:$3} agent=() input pid
    [[ $2 == attached ]] || agent=("-agentpath:$AGENT=$settings")
    mkfifo input
    "$(java_of "$1")" "-XX:+Use${COLLECTOR:-Serial}GC" "${agent[@]}" "${@:4}" <input >output &
    pid=$!
    exec {input}>input
    wait_until grep -q ^ready output
    [[ $2 != attached ]] || "$JTALLY" attach "$pid" "$settings"
    exec {input}>&-
    wait "$pid"
    rm input
}

# rounds_counted start|attached
rounds_counted() {
    if [[ $1 == start ]]; then echo 2; else echo 1; fi
}
