# Answers requests for completions until its input ends. Each has four fields: where to reply, its
# id, the directory and the line.
while read --null __shello_reply; and read --null __shello_id
    and read --null __shello_cwd; and read --null __shello_line
    printf '\0%s\0%s\0' "$__shello_id<" $fish_pid >>$__shello_reply
    test "$PWD" = "$__shello_cwd"; or builtin cd $__shello_cwd
    set -l __shello_found (complete --do-complete=$__shello_line </dev/null)
    printf '%s\0' $__shello_found "$__shello_id>" >>$__shello_reply
end
