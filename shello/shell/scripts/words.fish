# Lists what fish can run apart from programs: a word a line, and after a tab what an alias means.
echo '<words>'
builtin --names
functions --names
alias | while read --tokenize --list definition
    printf '%s\t%s\n' $definition[2] $definition[3]
end
