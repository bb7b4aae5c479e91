# Makes an interactive zsh report to Shello. Its stdin is a socket: commands come in on it, and
# reports go out. Marks go to $__shello_screen.
#
# Between commands the user's prompts, hooks and tracing options are put away, so that they never
# act on one of Shello's lines. A function that calls the user's code keeps the user's options, and
# so is written to work under any.

zmodload zsh/parameter
setopt rcs no_eval_lineno
unset HISTFILE
__shello_serial=0 __shello_phase=hooks __shello_entry= __shello_prompt= __shello_chpwd=
__shello_status=0 __shello_word= __shello_restore= __shello_resume= __shello_codes=(0)
__shello_flags=() __shello_precmd=() __shello_preexec=() __shello_addhistory=()
__shello_paused=(xtrace verbose errexit errreturn allexport printexitvalue warnnestedvar)

__shello_mark() {
    builtin printf '\033]133;%s;%s;%s;%s\a' \
        "$1" "$__shello_serial" "$__shello_status" "$__shello_nonce" >>"$__shello_screen"
}

__shello_export() {
    builtin eval "$1" 2>/dev/null || :
}

# Starts a line of Shello's. $1 is its serial, and $2 its entry in the history.
__shello_enter() {
    __shello_serial=$1 __shello_entry=$2 __shello_phase=command
    __shello_show_hooks
}

__shello_loaded() {
    local file=${HISTFILE:-$__shello_history_file}
    [[ ! -r $file ]] || builtin fc -R "$file"
}

__shello_move() {
    __shello_enter "$1" "$2"
    builtin cd -- "$3" || :
    __shello_phase=saved
}

# Does what zsh does between Enter and the command, and then marks the start of its output.
__shello_begin() {
    __shello_enter "$1" "$2"
    [[ " ${__shello_flags[*]} " != *" verbose "* ]] || builtin print -r -- "$2" >&2
    local __shello_hook
    for __shello_hook in preexec "${__shello_preexec[@]}"; do
        __shello_call "$2" "$2" "$2"
    done
    __shello_frame_chpwd
    __shello_write_restore "${__shello_flags[@]}"
    __shello_mark C
}

# Calls the function that $__shello_hook names, if there is one, with the command's $? and the like.
__shello_call() {
    [[ -n ${functions[$__shello_hook]+defined} ]] || return 0
    __shello_write_restore
    {
        builtin eval "$__shello_restore"'; "$__shello_hook" "$@"' || :
    } always {
        TRY_BLOCK_ERROR=0
    }
}

# Writes the code that brings $_, $? and $pipestatus back, and the options in $@. A group around it
# would reset them, and a command after it be traced, so a redirection's word turns tracing on.
__shello_write_restore() {
    local pipefail=${options[pipefail]}
    builtin emulate -L zsh
    local code step codes=($__shello_codes) natural=$__shello_codes[-1]
    [[ $pipefail == off ]] || natural=${${(@)codes:#0}[-1]:-0}
    (( natural == __shello_status )) || codes=($__shello_status)
    __shello_restore=
    for code in $codes; do
        step="__shello_return $code \"\$__shello_word\""
        (( ! code )) || step+=' && __shello_=' # so that it is no error to `set -e` and ZERR
        __shello_restore+="${__shello_restore:+ | }{ $step; } 2>/dev/null"
    done
    (( ! $@[(I)xtrace] )) || __shello_restore+='${${options[xtrace]::=on}:+}'
    (( ! __shello_status )) || __shello_restore+=' && __shello_='
    local others=(${@:#xtrace})
    __shello_resume="__shello_flags=(); ${others:+__shello_= \\builtin setopt $others; }$__shello_restore"
}

__shello_return() {
    return $1
}

# The arguments are $?, $_, the state of xtrace before and after it was turned off, and $pipestatus.
__shello_save() {
    [[ $3 == off ]] || __shello_flags+=(xtrace)
    __shello_note_options
    builtin emulate -L zsh
    __shello_status=$1 __shello_word=$2 __shello_codes=($@[5,-1]) __shello_phase=saved
    __shello_guard
} >/dev/null 2>&1

# zsh undoes a change to some of these when a function returns, so the caller turns them off.
__shello_note_options() {
    for 1 in "${__shello_paused[@]}"; do
        [[ ! -o $1 ]] || __shello_flags+=("$1")
    done
}

# Marks the end of the command's output. $1 is its status, in case it was cut short.
__shello_stop() {
    builtin emulate -L zsh
    if [[ $__shello_phase == command ]]; then
        __shello_status=$1 __shello_codes=($1)
        __shello_guard
    fi
    [[ $__shello_phase == idle ]] && return
    __shello_phase=hooks
    __shello_mark E
    __shello_unframe_chpwd
    __shello_history_file=${HISTFILE:-$__shello_history_file}
    __shello_export 'builtin unset HISTFILE'
    [[ -z $__shello_entry ]] || builtin print -rs -- $__shello_entry
    __shello_entry=
    __shello_hide_hooks
}

# The only precmd hook that zsh itself calls.
__shello_precmd() {
    {
        if [[ $__shello_phase == hooks ]]; then
            __shello_show_hooks
            __shello_phase=precmd
            builtin eval "__shello_run_precmd $__shello_hook_redirections"
        fi
    } always {
        [[ $__shello_phase != precmd ]] || __shello_hide_hooks
        __shello_phase=idle
        __shello_send
    }
}

__shello_run_precmd() {
    local __shello_hook
    for __shello_hook in precmd "${__shello_precmd[@]}"; do
        __shello_call
    done
}

__shello_hide_hooks() {
    builtin emulate -L zsh
    # Ctrl-C may have come before they were put back.
    if [[ $precmd_functions != __shello_precmd ]]; then
        __shello_precmd=($precmd_functions) __shello_preexec=($preexec_functions)
        __shello_addhistory=($zshaddhistory_functions) __shello_prompt=${PS1-}
    fi
    precmd_functions=(__shello_precmd) preexec_functions=() zshaddhistory_functions=()
    builtin disable -f precmd preexec zshaddhistory 2>/dev/null || :
    __shello_export 'PS1= PS2= RPS1='
    __shello_export 'builtin unset TMOUT'
}

__shello_show_hooks() {
    builtin emulate -L zsh
    preexec_functions=($__shello_preexec) zshaddhistory_functions=($__shello_addhistory)
    precmd_functions=($__shello_precmd)
    builtin enable -f precmd preexec zshaddhistory 2>/dev/null || :
    __shello_export 'PS1=$__shello_prompt'
}

# chpwd hooks run in the middle of a command, so marks leave out what they print.
__shello_frame_chpwd() {
    builtin emulate -L zsh
    (( $#chpwd_functions + $+functions[chpwd] )) || return 0
    chpwd_functions=(__shello_before_chpwd $chpwd_functions __shello_after_chpwd)
    if (( $+functions[chpwd] )) && [[ $functions[chpwd] != *'builtin autoload -X'* ]]; then
        builtin functions -c chpwd __shello_own_chpwd || return 0
        chpwd_functions[1]=(__shello_before_chpwd __shello_own_chpwd)
        builtin disable -f chpwd
    fi
} 2>/dev/null

__shello_unframe_chpwd() {
    builtin emulate -L zsh
    (( ! $#chpwd_functions )) || chpwd_functions=(${chpwd_functions:#__shello_*})
    builtin enable -f chpwd 2>/dev/null || :
}

__shello_before_chpwd() {
    (( ZSH_SUBSHELL )) || __shello_mark E
} 2>/dev/null

__shello_after_chpwd() {
    (( ZSH_SUBSHELL )) || __shello_mark C
} 2>/dev/null

# Keeps a DEBUG trap from firing for Shello's code, and its output apart from the command's.
__shello_guard() {
    builtin emulate -L zsh
    builtin setopt no_local_traps
    local words=(${(z)"$(builtin trap)"}) code=${functions[TRAPDEBUG]-}
    local at=$words[(I)DEBUG]
    (( at < 4 )) || [[ $words[at-3] != trap ]] || code=${(Q)words[at-1]}
    [[ -n $code && $code != *'(*__shello_*)'* ]] || return 0
    code='{ case "$ZSH_DEBUG_CMD${funcstack[*]}" in (*__shello_*) ;; (*) { '$code$'\n'
    code+="} >>$__shello_hook_screen 2>&1 ;; esac; } 2>/dev/null"
    if (( $+functions[TRAPDEBUG] )); then
        functions[TRAPDEBUG]=$code
    else
        builtin trap -- $code DEBUG
    fi
}

__shello_send() {
    local jobs_count=${options[checkjobs]}${options[checkrunningjobs]-on} autocd=${options[autocd]}
    builtin emulate -L zsh
    local name
    local -a exported running
    for name in ${(k)parameters[(R)*-export*]}; do
        exported+=("$name=${(P)name}")
    done
    [[ $jobs_count != onon ]] || running=(${${${(M)jobstates:#running*}##*:}%%=*})
    local -a words=(${(k)aliases} ${(k)builtins} $reswords ${(k)functions[(I)[^_]*]})
    builtin print -rN -- '' "$__shello_nonce<" $ZSH_VERSION "$PWD" "${(F)words}" >&0
    builtin alias -L >&0
    builtin print -rN -- '' "$running" "$__shello_history_file" >&0
    builtin bindkey -lL main >&0
    builtin print -rN -- '' $autocd '' $exported "$__shello_nonce>" >&0
    __shello_mark D
} 2>/dev/null
