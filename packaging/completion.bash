# shellcheck shell=bash
# Completes locationd's programs from their own --help. It is installed once under each program's name.

_locationd_complete() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 command='' word commands help choices
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | sed -nE '/^Commands/,/^$/s/^  ([a-z]+( [a-z]+)*) .*/\1 /p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        # What follows is another program's command line.
        [[ $word == -- ]] && return
        [[ $'\n'$commands == *$'\n'"$command$word "* ]] && command+="$word "
    done
    # shellcheck disable=SC2086 # The command is a list of words.
    help=$("$program" $command --help 2>/dev/null)

    # An option's value is left to bash, which offers files.
    [[ $previous == --* && $help == *" $previous "[A-Z]* ]] && return
    if [[ $current == -* ]]; then
        choices=$(sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$help")
    else
        choices=$(sed -nE "s/^$command([a-z]+) .*/\1/p" <<<"$commands" | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _locationd_complete "${BASH_SOURCE[0]##*/}"
