# Starts an interactive shell whose input is one line, over and over, which takes the next request.
# So Ctrl-C ends a command as at any prompt, and keys that no command read are never run.
# Requests come in on 9, marks go out on 8, and commands read 7.
unset __shello_start
exec 9<&0 8>&1 2>&1
if [ -t 0 ]; then exec 7<&0; else exec 7</dev/null; fi
set -- sh -i
command -v bash >/dev/null && set -- bash --norc --noprofile --noediting -i
export __shello_step
{
    trap '' INT QUIT TSTP
    # 32 bytes, so that a shell which drops a block of its input at Ctrl-C drops whole lines.
    while printf '%-31s\n' '\eval "$__shello_step"'; do :; done
} 2>/dev/null 7<&- 8>&- 9<&- | HISTFILE=/dev/null PS1= "$@"
