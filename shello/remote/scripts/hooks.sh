# Makes an interactive bash, dash or ash take Shello's requests, and report after each.
# The marks are those of shello/shell/terminal/stream.py. Serial 0 is the start-up files.
unset __shello_step
__shello_serial=0 __shello_status=0 __shello_running=yes __shello_unread=
__shello_sent_variables= __shello_sent_programs=
__shello_step='{ __shello_next "$?" && :; } 2>/dev/null
\command eval "$__shello_command" <&7 7<&- 8>&- 9<&-
{ __shello_end "$?"; } 2>/dev/null'

__shello_mark() {
    printf '\033]133;%s;%s;%s;%s\007' "$1" "$__shello_serial" "$__shello_status" "$__shello_nonce" >&8
}

__shello_field() {
    printf '%s%s=%s' "$__shello_nonce" "$1" "${2-}"
}

__shello_end() {
    [ -z "$__shello_running" ] || __shello_status=$1
    __shello_running= PS1=
    __shello_mark E
}

# Ctrl-C skips the end of a step, so the next one makes up for it.
__shello_next() {
    __shello_end "$1"
    __shello_report >&8 || :
    __shello_mark D
    __shello_read
    [ -z "${BASH-}" ] || [ -z "$__shello_entry" ] || history -s -- "$__shello_entry"
    __shello_running=yes
    __shello_mark C
    return "$__shello_status"
}

# The long lists are sent only when they have changed.
__shello_report() {
    __shello_field cwd "$PWD"
    __shello_field unread "$__shello_unread"
    __shello_field system "$__shello_system"
    __shello_field aliases
    alias
    __shello_field files
    command ls -f | command head -n 1000
    __shello_now=$(export -p)
    if [ "$__shello_now" != "$__shello_sent_variables" ]; then
        __shello_field variables
        command -p env -0 || command -p cat /proc/self/environ
        __shello_sent_variables=$__shello_now
    fi
    __shello_now=$([ -z "${BASH-}" ] || compgen -abk -A function; IFS=:; command ls -f $PATH)
    if [ "$__shello_now" != "$__shello_sent_programs" ]; then
        __shello_field programs "$__shello_now"
        __shello_sent_programs=$__shello_now
    fi
    __shello_field end
}

# A request is some lines with the nonce. Any other text is keys that the last command left unread.
__shello_read() {
    __shello_unread= __shello_code= __shello_ends=
    while :; do
        if ! IFS= read -r __shello_line <&9; then
            # Ctrl-D ends one read, and a lost connection ends all.
            __shello_ends=$__shello_ends.
            [ ${#__shello_ends} -lt 200 ] || { kill -s HUP $$; exit; }
            continue
        fi
        case $__shello_line in
        *"$__shello_nonce<") __shello_unread=$__shello_unread${__shello_line%"$__shello_nonce<"} __shello_code= ;;
        "$__shello_nonce+"*) __shello_code=$__shello_code${__shello_line#*+} ;;
        "$__shello_nonce>"*) [ -z "$__shello_code" ] || [ "${__shello_line#*>}" -le "$__shello_serial" ] || break ;;
        *) __shello_unread="$__shello_unread$__shello_line
" ;;
        esac
    done
    eval "$(printf %b "$__shello_code")"
    __shello_serial=${__shello_line#*>}
}

__shello_system="${BASH:+ba}sh $(uname -sm 2>/dev/null)"
PS1='$ ' PS2= # start-up files take an empty PS1 to mean a script
[ -z "${BASH-}" ] || { set +o history +H; history -c; bind() { :; }; }
__shello_mark C
case $__shello_rc_files in
login)
    [ ! -r /etc/profile ] || . /etc/profile
    for __shello_file in ${BASH:+.bash_profile} ${BASH:+.bash_login} .profile; do
        [ ! -r ~/"$__shello_file" ] || { . ~/"$__shello_file"; break; }
    done
    ;;
interactive) [ -z "${BASH-}" ] || [ ! -r ~/.bashrc ] || . ~/.bashrc ;;
esac <&7 7<&- 8>&- 9<&-
# The host's history is read, and never written.
[ -z "${BASH-}" ] || { set +o history; history -r ~/.bash_history; export -n HISTFILE; }
command unset HISTFILE 2>/dev/null
__shello_end 0
