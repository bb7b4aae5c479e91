# Lists what fish can run apart from programs: a word a line, and after a tab what an alias means.
# Then come its history file and its key bindings.
echo '<words>'
builtin --names
functions --names
alias | while read --tokenize --list definition
    printf '%s\t%s\n' $definition[2] $definition[3]
end
echo '<settings>'
set --query fish_history; or set --local fish_history fish
echo "$__fish_user_data_dir/$fish_history"_history
echo "$fish_key_bindings"
