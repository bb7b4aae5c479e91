# Runs the user's completion system in a fork that Shello can kill. It needs a line editor, and so
# a terminal, which zpty gives it.

# The arguments are where to reply, the request's id and the line.
__shello_complete() {
    (
        if (( ${+functions[_main_complete]} )) && builtin zmodload zsh/zpty zsh/system; then
            __shello_reply_to=$1 __shello_id=$2 __shello_line=$3
            { builtin zpty __shello_ __shello_edit && builtin zpty -r __shello_; } &!
        else
            builtin printf '\0%s\0\0%s\0' "$2<" "$2>" >>"$1"
        fi
    )
}

__shello_edit() {
    builtin printf '\0%s\0%s\0' "$__shello_id<" "${sysparams[pid]}" >>"$__shello_reply_to"
    builtin zle -C __shello_next complete-word __shello_generate
    builtin zle -N __shello_reply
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

# Sends the code for __shello_preload, the rows that describe matches, and the line with each match
# in it. Stepping through zsh's own menu leaves all quoting and suffixes to zsh.
__shello_reply() {
    local -a __shello_rows __shello_lines
    local __shello_count=0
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
    {
        __shello_list_loaded
        builtin printf '\0%s' "${(F)__shello_rows}" $__shello_lines "$__shello_id>" ''
    } >>$__shello_reply_to
    builtin kill -KILL $sysparams[pid] # no exit hook may run
}

# Prints the code that loads the modules, functions and caches that this fork has.
__shello_list_loaded() {
    builtin zmodload -L
    builtin print -r -- "files=(" ${(oq)${(u)${(M)functions_source:#*/_*}:t}} ")"
    builtin typeset -p -m '_cache_*'
}

# Takes over what a fork has loaded, so that the next fork need not load it.
__shello_preload() {
    builtin emulate -L zsh
    builtin zmodload zsh/zpty zsh/system
    local name files
    builtin eval "$1"
    for name in $files; do
        [[ $functions[$name] != 'builtin autoload -X'* ]] || builtin autoload +X $name
    done
    : $#commands # fills the table
}
