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
# A new fish knows only its file, so a plain `history` lists the typed lines before that.
set -g __shello_typed @@history
if set --query __shello_typed[1]; and functions --copy history __shello_history
    function history
        if set --query argv[1]
            __shello_history $argv
        else if isatty stdout; and command --query less
            history | less -FRX
        else
            printf '%s\n' $__shello_typed
            __shello_history
        end
    end
end
builtin cd @@cwd
and set -g __shello_command @@command
or set -g __shello_command false
