# Runs one command. The trap survives `exit`.
__shello_report() {
    { printf '%s\0' "$PWD" && command -p env -0 && printf 'end\0'; } >@@report
}
trap __shello_report EXIT
@@settings
eval @@command
