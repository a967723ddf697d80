#!/usr/bin/env bash
# Profiles the H2 database while it loads and queries a table, and shows the top of the report.
source "$(dirname "$0")/lib.sh"

load_workload "$DEFAULT_JDK" H2Sql
mkdir -p "$BUILD/demo"
cd "$BUILD/demo"
echo "Profiling the H2 database on JDK $DEFAULT_JDK"
"$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=+lines:threshold=1:data=profile.json" "${WORKLOAD[@]}" 3 >/dev/null
"$JTALLY" report profile.json --format html -o profile.html
sed -n '1,45p' aprof.txt
echo "..."
echo "The whole report is $PWD/aprof.txt, and the flame graph is $PWD/profile.html"
