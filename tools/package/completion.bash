# shellcheck shell=bash
# Bash completion for jtally. The words come from the command's own help; with none to offer, file names complete.

_jtally() {
    local jtally=${1/#\~/$HOME} typed=$2 command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words=$("$jtally" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ ${COMP_WORDS[COMP_CWORD - 1]} != -- ]] || words=$(compgen -c -- "$typed")
    elif [[ $typed == --* ]]; then
        words=$("$jtally" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
    elif [[ $command =~ ^(attach|stop|top|holders|dump)$ ]] && ((COMP_CWORD == 2)); then
        words=$("$jtally" list | awk 'NR > 1 { print $1 }')
    elif [[ $command =~ ^(record|run|attach|agentpath)$ ]]; then
        words=$("$jtally" options | sed -nE 's/^  ([-+]?[a-z.]+=?).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
}

complete -o default -F _jtally jtally
