#!/usr/bin/env bash
# manual.sh JTALLY: prints the man page, made from the command's own help so that the two cannot differ.
set -euo pipefail
jtally=$1

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/`/\\(ga/g' -e "s/^[.']/\\\\\\&&/"
}

# Turns each indented "TERM  TEXT" line into a tagged paragraph.
to_roff() {
    escape | sed -E -e 's/^Usage: (.*)/\\fB\1\\fR/' -e 's/^$/.PP/' -e 's/^ +(([^ ]+ )*[^ ]+)  +/.TP\n\\fB\1\\fR\n/' -e 's/^ +//'
}

cat <<ROFF
.TH JTALLY 1 "" "$("$jtally" --version)"
.SH NAME
jtally \- exact allocation profiler for the JVM
.SH SYNOPSIS
.B jtally
.IR COMMAND " [" ARGUMENTS ]
.SH DESCRIPTION
$("$jtally" --help | head -n 1)
.SH COMMANDS
ROFF
for command in $("$jtally" --help | awk '/^  [a-z]/ { print $1 }'); do
    echo ".SS $command"
    "$jtally" "$command" --help | to_roff
done
echo ".SH AGENT OPTIONS"
"$jtally" options | to_roff
cat <<'ROFF'
.SH EXIT STATUS
0 on success, 1 if a check failed, and 2 for bad usage or input.
.B jtally run
and
.B jtally record
end as their command does.
.SH SEE ALSO
The manual, in
.I share/doc/jtally
under the folder where jtally is installed.
ROFF
