# Makes an interactive zsh report to Shello. Its stdin is a socket: commands come in on it, and
# reports go out. Marks go to $__shello_screen.

zmodload zsh/parameter
setopt rcs no_eval_lineno
unset HISTFILE
__shello_serial=0 __shello_code=0 __shello_word= __shello_flags= __shello_prompt=$PS1

__shello_load() {
    PS1=$__shello_prompt
    __shello_serial=1
}

__shello_loaded() {
    [[ -r ${HISTFILE-} ]] && builtin fc -R
}

__shello_begin() {
    __shello_serial=$1
    PS1=$__shello_prompt
    builtin printf '\033]133;C;%s;0;%s\a' "$1" "$__shello_nonce" >>"$__shello_screen"
}

__shello_resume() {
    return $__shello_code
}

__shello_remember() {
    __shello_status=$1 __shello_word=$2
    [[ $3 == off ]] || __shello_flags=x
}

__shello_save() {
    builtin : "${__shello_status=$?}"
}

# After every command, as `source ~/.zshrc` may have replaced the hooks.
__shello_end() {
    __shello_save
    builtin unset HISTFILE TMOUT
    builtin setopt hist_ignore_space
    HISTORY_IGNORE='*'
    # These would be shown Shello's wrapper, and put it in a title or a history database.
    preexec_functions=() zshaddhistory_functions=()
    (( ${+functions[preexec]} )) && builtin unfunction preexec
    precmd_functions=(__shello_save "${(@)precmd_functions[@]:#__shello_*}" __shello_report)
}

__shello_report() {
    builtin emulate -L zsh
    local name
    local -a exported
    __shello_code=${__shello_status-0}
    for name in ${(k)parameters[(R)*-export*]}; do
        exported+=("$name=${(P)name}")
    done
    local -a words=(${(k)aliases} ${(k)builtins} $reswords ${(k)functions[(I)[^_]*]})
    builtin print -rN -- '' "$__shello_nonce<" $ZSH_VERSION "$PWD" "${(F)words}" >&0
    builtin alias -L >&0
    builtin print -rN -- '' $exported "$__shello_nonce>" >&0
    __shello_prompt=${PS1:-$__shello_prompt}
    PS1= PS2= RPS1=
    builtin unset __shello_status
    builtin printf '\033]133;D;%s;%s;%s\a' \
        $__shello_serial $__shello_code $__shello_nonce >>$__shello_screen
} 2>/dev/null

__shello_end
