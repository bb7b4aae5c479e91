# Reads or replaces one file, for an edit. A failure's last line says why.
case $__shello_path in '~/'*) __shello_path=~/${__shello_path#??} ;; esac
path=$__shello_path

fail() {
    echo "$1"
    exit 1
}

# GNU's and BusyBox's format, and then BSD's.
status_of() {
    stat -c "$2" -- "$1" 2>/dev/null || stat -f "$3" -- "$1"
}

file_locate() {
    folder=$(cd -P -- "$(dirname -- "$path")" 2>/dev/null && pwd) || fail 'its folder does not exist'
    if [ -L "$path" ]; then
        readlink -f -- "$path" || fail 'it is a link that leads nowhere'
    else
        printf '%s/%s\n' "${folder%/}" "${path##*/}"
    fi
}

# Prints nothing if there is no file. Else a line with the seconds since it changed, and its content.
file_read() {
    [ ! -L "$path" ] || fail 'it has become a link'
    [ -e "$path" ] || return 0
    [ -f "$path" ] || fail 'it is not a regular file'
    set -- $(status_of "$path" '%s %h %Z' '%z %l %c')
    [ $# = 3 ] || fail 'the host has no stat'
    [ "$1" -le "$__shello_limit" ] || fail "it is over the limit of $__shello_limit bytes on a host"
    [ "$2" = 1 ] || fail 'it has other hard links, which would keep the old text'
    [ -w "$path" ] || fail 'it is read-only for this user'
    now=$(date +%s 2>/dev/null) || fail 'the host has no date'
    echo $((now - $3)) && cat -- "$path"
}

file_write() (
    new=$(mktemp "${path%/*}/.shello.XXXXXX") || exit
    trap 'rm -f -- "$new"' EXIT
    trap exit INT TERM
    if [ -e "$path" ]; then
        cp -a -- "$path" "$new" || exit
    else
        chmod =rw "$new" || exit
    fi
    printf %b "$__shello_content" >"$new" || exit
    if [ -e "$path" ]; then
        [ "$(status_of "$new" '%u %g %a' '%u %g %p')" = "$(status_of "$path" '%u %g %a' '%u %g %p')" ] ||
            fail 'its owner and mode could not be kept'
    fi
    mv -f -- "$new" "$path"
)

file_remove() {
    rm -- "$path"
}
