# Prepares to run one command. The event survives `exit`.
function __shello_report --on-event fish_exit
    begin
        printf '%s\0' $PWD
        for name in (set --names --export)
            printf '%s=%s\0' $name "$$name"
        end
        printf 'end\0'
    end >@@report
end
begin
@@settings
end 2>/dev/null
builtin cd @@cwd
and set -g __shello_command @@command
or set -g __shello_command false
