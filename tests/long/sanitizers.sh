#!/usr/bin/env bash
# sanitizers.sh: runs a few scenarios with the agent and the command of $BUILD, which were built with AddressSanitizer.
# Any finding fails the run, even one in a JVM whose exit status no test looks at.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/jdks.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The sanitizer must be in a process before malloc is first called, so the tests get a JDK whose `java` preloads it.
version=$(default_jdk)
home=$(jdk_home "$version")
mkdir -p "$work/jdk/bin"
ln -s "$home"/{include,lib,release} "$work/jdk"
ln -s "$home"/bin/* "$work/jdk/bin"
rm "$work/jdk/bin/java"
printf '#!/usr/bin/env bash\nLD_PRELOAD=%q exec %q "$@"\n' "$("${CC:-cc}" -print-file-name=libasan.so)" "$home/bin/java" \
    >"$work/jdk/bin/java"
chmod +x "$work/jdk/bin/java"
export "JDK${version}_HOME=$work/jdk" JDKS=$version

# The JVM uses SIGSEGV itself, and neither it nor a command frees its memory before it exits.
export ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0:log_path=$work/finding
export ONLY='renamed_threads|many-threads|clone-kinds|last_sections|attached_jvm_that_runs_out|a_named_pipe|missing_end|not_disturbed'
ONLY+='|tells_leaks_from_caches|leaks_and_their_holders|an_attached_run_ends|a_killed_run_keeps'
status=0
tests/run.sh tests/scenarios/{live,causal,renames,cases,report_files,endings,record}_test.sh || status=$?
if cat "$work"/finding.* 2>/dev/null; then status=1; fi
exit $status
