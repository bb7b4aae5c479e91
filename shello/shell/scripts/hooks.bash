# Makes an interactive bash report to Shello. Its stdin is a socket: commands come in on it, and
# reports go out. Marks go to $__shello_screen. Written for bash 3.2, which macOS ships.
#
# Between commands the user's prompts, prompt hooks and tracing options are put away, so that they
# never act on one of Shello's lines. Whatever runs outside a function has `__shello_` in its text,
# by which the DEBUG trap's guard knows it.

set +o history +H
history -c
export -n HISTFILE
__shello_serial=0 __shello_phase=hooks __shello_entry= __shello_locked=
__shello_state=(0 '' 0) # $?, $_ and PIPESTATUS, as the last command left them
__shello_flags=() __shello_hooks=() __shello_prompts=() __shello_keymap=

# Ctrl-C abandons the rest of Shello's line. These stand around the user's hooks for that case.
__shello_first='{ __shello_interrupted "$?" "$_" && __shello_= :; } >/dev/null 2>&1'$'\n'
__shello_last=$'\n''{ __shello_after_interrupt; } >/dev/null 2>&1'

# Keys belong to Shello's prompt, and the builtin would warn of that at each use in an rc file.
bind() {
    case $* in *'set editing-mode '*) __shello_keymap=${*##*editing-mode } ;; esac
}

__shello_mark() {
    builtin printf '\033]133;%s;%s;%s;%s\a' \
        "$1" "$__shello_serial" "${__shello_state[0]}" "$__shello_nonce" >>"$__shello_screen"
}

# A hardened host makes variables read-only, and a plain assignment would abandon the function.
__shello_assign() {
    builtin printf -v "$1" %s "$2" 2>/dev/null || :
}

__shello_export() {
    builtin eval "$1" 2>/dev/null || :
}

# Starts a line of Shello's. $1 is its serial, and $2 its entry in the history.
__shello_enter() {
    __shello_put_hooks "${__shello_hooks[@]}"
    __shello_serial=$1 __shello_entry=$2 __shello_phase=command
    [ -z "$2" ] || builtin history -s -- "$2"
    local level
    for level in 0 1 2; do
        [ -z "${__shello_prompts[level]-}" ] || __shello_assign "PS$level" "${__shello_prompts[level]}"
    done
    __shello_prompts=()
}

__shello_loaded() {
    local inherited=${__shello_history_file:-~/.bash_history}
    [ "$HISTFILE" != /dev/null ] || __shello_assign HISTFILE "$inherited"
    builtin history -c
    builtin history -r || :
    [[ $__shello_keymap || $(builtin bind -v 2>&1) != *'editing-mode vi'* ]] || __shello_keymap=vi
}

__shello_move() {
    __shello_enter "$1" "$2"
    builtin cd -- "$3" || :
}

# Does what bash does between Enter and the command, and then marks the start of its output.
__shello_begin() {
    __shello_enter "$1" "$2"
    ! builtin jobs -p %% >/dev/null 2>&1 || (:) # bash reports finished jobs after any child
    local flags="${__shello_flags[*]}"
    flags=${flags//[^aeuvxET]/}
    [[ $flags != *v* ]] || builtin printf '%s\n' "$2" >&2
    if [ -n "${PS0-}" ] && ((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] >= 44)); then
        builtin eval 'builtin printf %s "${PS0@P}"' >>"$__shello_hook_screen"
    fi
    __shello_frame_hooks
    __shello_write_restore
    flags=${flags:+"__shello_flags=(); __shello_= \\builtin set -$flags;"}
    __shello_resume="{ $flags $__shello_restore; }"
    [ -n "$flags" ] || __shello_flags=()
    __shello_mark C
}

# Writes the code that brings $_, $? and PIPESTATUS back. `case` changes only the second.
__shello_write_restore() {
    local status=${__shello_state[0]} codes=("${__shello_state[@]:2}") code pipeline= IFS=' '
    [[ $status == 0 || " ${codes[*]} " == *" $status "* ]] || codes=("$status")
    __shello_restore='__shello_= \builtin : "$__shello_word"'
    [ "${codes[*]}" != 0 ] || return 0
    for code in "${codes[@]}"; do
        pipeline="$pipeline${pipeline:+ | }(__shello_= \\builtin exit $code)"
    done
    [ "$status" = 0 ] && pipeline="$pipeline ||" || pipeline="$pipeline && !"
    __shello_restore="$__shello_restore; $pipeline case __shello_ in esac"
}

# Marks the end of the command's output, and writes the code that runs the user's prompt hooks.
__shello_stop() {
    __shello_hook_code=
    [ "$__shello_phase" = command ] || return 0
    __shello_phase=hooks
    __shello_mark E
    [[ ${__shello_state[1]} == *__shello_* ]] || __shello_word=${__shello_state[1]}
    __shello_divert_history
    __shello_write_restore
    [ "${1-}" != interrupted ] || return 0
    __shello_read_hooks
    __shello_put_hooks "${__shello_hooks[@]}"
    local index
    for index in "${!__shello_hooks[@]}"; do
        __shello_hook_code+="\\builtin eval \"\$__shello_restore; \${__shello_hooks[$index]}\""
        __shello_hook_code+=" || __shello_=; $__shello_pause; "
        ((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] >= 51)) || break # only these run an array
    done
}

# A prompt framework may have copied the frame into a function of its own, where it does nothing.
__shello_interrupted() {
    if [ "$__shello_phase" = command ] && [ ${#FUNCNAME[@]} = 1 ]; then
        __shello_state=("$1" "$2" "$1") __shello_flags+=("$-")
        builtin set +aeuvxET
        __shello_stop interrupted
        __shello_phase=interrupted
    fi
    return "$1"
}

__shello_after_interrupt() {
    if [ "$__shello_phase" = interrupted ] && [ ${#FUNCNAME[@]} = 1 ]; then
        __shello_report
    fi
}

# For when no mark has come. $2 is the status of a command that Ctrl-C has ended.
__shello_ping() {
    [ "$__shello_phase" != command ] || __shello_state=("$2" "$__shello_word" "$2")
    # A read-only hook that sets the prompt leaves no way to report after it.
    [[ $__shello_phase$__shello_locked != idleyes || $PS1 == *__shello_* ]] || __shello_locked=blind
    __shello_stop
    __shello_serial=$1
    __shello_report now
}

# In one assignment, so that Ctrl-C cannot leave half of them.
__shello_read_hooks() {
    local hook hooks=()
    for hook in "${PROMPT_COMMAND[@]}"; do
        hook=${hook//"$__shello_first"/}
        hook=${hook//"$__shello_last"/}
        [ "${hook:-:}" = : ] || hooks+=("$hook")
    done
    builtin export -n PROMPT_COMMAND
    # This fails for a read-only one, which bash itself runs after Shello's line.
    builtin local PROMPT_COMMAND 2>/dev/null || __shello_locked=${__shello_locked:-yes} hooks=()
    __shello_hooks=("${hooks[@]}")
}

# A string stays a string, since frameworks look at which it is.
__shello_put_hooks() {
    [ -z "$__shello_locked" ] || return 0
    if [ $# -gt 1 ] || [ ${#PROMPT_COMMAND[@]} -gt 1 ]; then
        PROMPT_COMMAND=("$@")
    else
        PROMPT_COMMAND=${1-}
    fi
}

__shello_frame_hooks() {
    local hooks=("${__shello_hooks[@]:-:}") last=0
    ((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] < 51)) || last=$((${#hooks[@]} - 1))
    hooks[0]=$__shello_first${hooks[0]}
    hooks[last]=${hooks[last]}$__shello_last
    __shello_put_hooks "${hooks[@]}"
    [ -z "$__shello_locked" ] || __shello_hide_prompts '$(__shello_report_from_prompt "$?")'
}

# The user's file is only read. A hook that reads it again must still find the typed line last.
__shello_divert_history() {
    [[ ! -o vi ]] || __shello_keymap=vi
    [[ ! -o emacs ]] || __shello_keymap=emacs
    builtin set +o history +o emacs +o vi
    [ "${HISTFILE-}" = /dev/null ] || __shello_history_file=${HISTFILE-}
    __shello_assign HISTFILE /dev/null
    builtin export -n HISTFILE
    if [ "$HISTFILE" = /dev/null ] && ! builtin declare -F history >/dev/null; then
        __shello_has_history=yes
        function history {
            [ "$*" = -r ] || { builtin history "$@"; return; }
            builtin history -r "${__shello_history_file:-/dev/null}"
            [ -z "$__shello_entry" ] || builtin history -s -- "$__shello_entry"
        }
    fi
}

# Keeps a DEBUG trap from firing for Shello's code, and its output apart from the command's.
# $1 is what `trap -p` prints, as a function cannot see the trap.
__shello_guard() {
    local guard='{ case $BASH_COMMAND in *__shello_*) ;; *) { '
    builtin eval "builtin set -- $1"
    [[ ${3:--} == - || $3 == "$guard"* ]] ||
        builtin trap -- "$guard$3"$'\n'"} >>$__shello_hook_screen 2>&1 ;; esac; } 2>/dev/null" DEBUG
}

# $1 takes the place of PS1.
__shello_hide_prompts() {
    local level name
    for level in 0 1 2; do
        name=PS$level
        [[ -z ${!name-} || ${!name} == *__shello_* ]] || __shello_prompts[level]=${!name}
        [ -z "${!name-}" ] || __shello_assign "$name" ''
    done
    __shello_assign PS1 "$1"
}

# Returns the command's status to a read-only hook, which is still to run. Then PS1 reports.
__shello_report() {
    [ "$__shello_phase" = idle ] || __shello_read_hooks
    __shello_phase=idle
    builtin unset -v PROMPT_COMMAND
    [ -z "${__shello_has_history-}" ] || builtin unset -f history
    __shello_has_history=
    builtin unset TMOUT
    if [ "$__shello_locked${1-}" = yes ]; then
        __shello_hide_prompts '$(__shello_report_from_prompt)'
    else
        __shello_hide_prompts ''
        __shello_send
    fi
    return "${__shello_state[0]}"
}

__shello_report_from_prompt() {
    builtin set +euxET
    __shello_state=${1-$__shello_state}
    __shello_send
} >/dev/null 2>&1

__shello_send() {
    local __shello_name IFS=$'\n'
    {
        builtin printf '\0%s\0' "$__shello_nonce<"
        builtin printf '%s\0' "$BASH_VERSION" "${PWD-}"
        builtin compgen -abk -A function
        builtin printf '\0'
        builtin alias -p
        builtin printf '\0'
        ! builtin shopt -q checkjobs || builtin jobs -rp
        builtin printf '\0%s\0%s\0' "$__shello_history_file" "$__shello_keymap"
        ! builtin shopt -q autocd || builtin printf on
        builtin printf '\0%s\0' "${COMP_WORDBREAKS-}"
        for __shello_name in $(builtin compgen -e); do
            builtin printf '%s=%s\0' "$__shello_name" "${!__shello_name-}"
        done
        builtin printf '%s\0' "$__shello_nonce>"
    } >&0
    __shello_mark D
}

__shello_word=
readonly -f $(compgen -A function __shello_)
