# Makes an interactive bash report to Shello. Its stdin is a socket: commands come in on it, and
# reports go out. Marks go to $__shello_screen. Written for bash 3.2, which macOS ships.

set +o history +H
history -c
export -n HISTFILE
__shello_serial=0 __shello_code=0 __shello_word= __shello_flags= __shello_prompt=$PS1

# Keys belong to Shello's prompt, and the builtin would warn of that at each use in an rc file.
bind() { :; }

__shello_load() {
    PS1=$__shello_prompt  # many an rc file opens with `[ -z "$PS1" ] && return`
    __shello_serial=1
}

__shello_loaded() {
    [ "$HISTFILE" = /dev/null ] && HISTFILE=~/.bash_history
    builtin history -c
    builtin history -r
}

__shello_begin() {
    __shello_serial=$1
    PS1=$__shello_prompt
    builtin printf '\033]133;C;%s;0;%s\a' "$1" "$__shello_nonce" >>"$__shello_screen"
}

# Gives the command the $? and the options that the last one left.
__shello_resume() {
    local flags=$__shello_flags
    __shello_flags=
    [ -z "$flags" ] || builtin set "-$flags"
    return "$__shello_code"
}

# `set -x` would trace the hooks, and `set -a` export their variables.
__shello_pause() {
    case $- in *a*) builtin set +a; __shello_flags=${__shello_flags}a ;; esac
    case $- in *x*) builtin set +x; __shello_flags=${__shello_flags}x ;; esac
}

__shello_remember() {
    __shello_pause
    __shello_status=$1 __shello_word=$2
}

__shello_save() {
    __shello_remember "${__shello_status-$?}" "$__shello_word"
}

# After every command, as `source ~/.bashrc` may have replaced the hooks.
__shello_end() {
    __shello_save
    builtin set +o history +o emacs +o vi
    # A hardened host makes these read-only, and a failed assignment would abandon the function.
    builtin unset TMOUT || :
    builtin printf -v HISTFILE /dev/null || :
    preexec_functions=()
    local first='{ __shello_save; } 2>/dev/null' last='{ __shello_report; } 2>/dev/null'
    local hook hooks= newline=$'\n'
    for hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
        hook=${hook#"$first$newline"}
        hook=${hook//"$first"/:}
        hook=${hook%"$newline$last"}
        hooks=$hooks${hooks:+$newline}${hook//"$last"/:}
    done
    if builtin unset PROMPT_COMMAND; then
        PROMPT_COMMAND=$first$newline${hooks:-:}$newline$last
    else
        __shello_report
    fi
}

__shello_report() {
    local __shello_name IFS=$'\n'
    __shello_code=${__shello_status-0}
    {
        builtin printf '\0%s\0' "$__shello_nonce<"
        builtin printf '%s\0' "$BASH_VERSION" "${PWD-}"
        builtin compgen -abk -A function
        builtin printf '\0'
        builtin alias -p
        builtin printf '\0'
        for __shello_name in $(builtin compgen -e); do
            builtin printf '%s=%s\0' "$__shello_name" "${!__shello_name-}"
        done
        builtin printf '%s\0' "$__shello_nonce>"
    } >&0
    __shello_prompt=${PS1:-$__shello_prompt}
    PS0= PS1= PS2=
    builtin unset __shello_status
    builtin printf '\033]133;D;%s;%s;%s\a' \
        "$__shello_serial" "$__shello_code" "$__shello_nonce" >>"$__shello_screen"
}

readonly -f __shello_{begin,resume,pause,remember,save,end,report}
__shello_end
