# Runs the user's completion system in a fork that Shello can kill. It needs a line editor, and so
# a terminal, which zpty gives it.

# The arguments are where to reply, the request's id and the line.
__shello_complete() {
    (
        if (( ${+functions[_main_complete]} )) && builtin zmodload zsh/zpty zsh/system; then
            __shello_request=("$@")
            { builtin zpty __shello_ __shello_edit && builtin zpty -r __shello_; } &!
        else
            builtin printf '\0%s\0\0%s\0' "$2<" "$2>" >>"$1"
        fi
    )
}

__shello_edit() {
    builtin printf '\0%s\0%s\0' "${__shello_request[2]}<" "${sysparams[pid]}" >>"${__shello_request[1]}"
    builtin zle -C __shello_next complete-word __shello_generate
    builtin zle -N __shello_reply
    local __shello_line=${__shello_request[3]}
    TERM=xterm
    builtin vared -i __shello_reply __shello_line
    builtin kill -KILL "${sysparams[pid]}"
}

__shello_generate() {
    builtin unset 'compstate[vared]' # or the line would be completed as a variable's value
    _main_complete
    builtin unset MENUSELECT MENUMODE
    __shello_count=${compstate[nmatches]}
    compstate[list]=
    compstate[insert]=menu
    (( __shello_count > 1 )) || compstate[insert]=unambiguous
}

# Sends the functions that were loaded, the rows that describe matches, and the line with each
# match in it. Stepping through zsh's own menu leaves all quoting and suffixes to zsh.
__shello_reply() {
    local -a __shello_rows __shello_lines __shello_unloaded
    local __shello_count=0
    __shello_list_unloaded
    function compadd {
        local __shello_at=${@[(i)-(l|)d]}
        [[ ${@[__shello_at + 1]} != [a-z_]* ]] || __shello_rows+=("${(@P)@[__shello_at + 1]}")
        builtin compadd "$@"
    }
    builtin zstyle ':completion:*' list-grouped false
    CURSOR=${#BUFFER}
    builtin zle __shello_next
    builtin emulate -L zsh
    while (( $#__shello_lines < __shello_count && $#__shello_lines < 2000 )); do
        (( ! $#__shello_lines )) || builtin zle __shello_next -n 1
        __shello_lines+=("$LBUFFER")
    done
    local -a before=($__shello_unloaded)
    __shello_list_unloaded
    builtin printf '%s\0' "${${before:|__shello_unloaded}[*]}" "${(F)__shello_rows}" $__shello_lines \
        "$__shello_request[2]>" >>$__shello_request[1]
    builtin kill -KILL $sysparams[pid] # no exit hook may run
}

__shello_list_unloaded() {
    builtin emulate -L zsh
    __shello_unloaded=(${(f)"$(builtin functions -u +)"})
}

# Reads the files of the functions that a fork has just needed, so that the next fork need not.
__shello_preload() {
    builtin emulate -L zsh
    builtin autoload +X ${=1} || :
}
