# Runs one command, and then prints the nonce, `>` and the exit code.
# When stdin ends, as it does with the connection, the command is stopped.
exec 9<&0 </dev/null 2>&1
{
    trap '' INT TERM
    read -r _ <&9
    for signal in INT TERM KILL; do
        kill -s "$signal" -- "-$$" || kill -s "$signal" "-$$"
        sleep 2
    done
} >/dev/null 2>&1 &
watcher=$!
stopping=
trap stopping=yes INT TERM
set -- sh
command -v bash >/dev/null && set -- bash --noprofile --norc -p
# The code goes down a pipe, so that `ps` and `pgrep -f` there do not find the command's own text.
printf %s "$__shello_code" | "$@" -c 'eval "$(cat)" </dev/null' "$1" 9>&1
status=$?
# Once it has begun to stop the command, the watcher goes on to what the command has left.
[ -n "$stopping" ] || kill -s KILL "$watcher"
printf '%s>%s\n' "$__shello_nonce" "$status"
