# Runs the user's completion rules as readline would, in a fork that Shello can kill.

# The arguments are where to reply, the request's id, COMP_LINE, the text to replace and COMP_WORDS.
__shello_complete() {
    (
        builtin set -m # for a process group of its own
        __shello_reply "$@" &
    )
}

# Sends the process id, then the rule's options, the command whose rule was loaded, and the words.
__shello_reply() {
    builtin printf '\0%s\0%s\0' "$2<" "${BASHPID:-$(exec sh -c 'echo $PPID')}" >>"$1"
    __shello_options= __shello_loaded_for= __shello_text=$4 __shello_reply_to=$1 __shello_end="$2>"
    builtin trap __shello_send_words EXIT # so that a rule that fails is not waited for
    COMP_LINE=$3 COMP_POINT=${#3} COMP_TYPE=9 COMP_KEY=9 COMPREPLY=()
    COMP_WORDS=("${@:5}") COMP_CWORD=$(($# - 5))
    builtin bind -v # starts readline, without which compgen does not unquote a path

    # The builtin refuses unless readline is completing, and some rules test for the builtin.
    function compopt {
        while [ $# -gt 1 ]; do
            case $1 in
                -o) __shello_options+=" $2" ;;
                +o) __shello_options=${__shello_options// $2/} ;;
            esac
            shift
        done
    }
    function type {
        [ "$*" = '-t compopt' ] && builtin echo builtin || builtin type "$@"
    }
    # Under readline a path is unquoted twice, so rules quote it once more.
    [[ ${COMP_WORDS[COMP_CWORD]} != *[\\\"]* ]] || function compgen {
        local __shello_path=${*: -1}
        [[ $1 != -[df] ]] || IFS= builtin read __shello_path <<<"$__shello_path"
        builtin compgen "${@:1:$#-1}" "$__shello_path"
    }

    local __shello_name=${COMP_WORDS[0]}
    if ! __shello_apply_rule "$__shello_name" && ! __shello_apply_rule "${__shello_name##*/}"; then
        __shello_apply_rule -D
        if [ $? = 124 ]; then # it has loaded a rule, and asks for another try
            __shello_loaded_for=$__shello_name
            __shello_apply_rule "$__shello_name" || __shello_apply_rule "${__shello_name##*/}"
        fi
    fi
    builtin exit
}

__shello_send_words() {
    builtin printf '%s\0' "$__shello_options" "$__shello_loaded_for" "${COMPREPLY[@]}" "$__shello_end"
} >>"$__shello_reply_to"

# Fills COMPREPLY by the rule for $1. Fails if there is none.
__shello_apply_rule() {
    local __shello_function __shello_program __shello_actions
    __shello_read_rule "$1" || return 1
    __shello_options="ruled$__shello_options"
    set -- "${COMP_WORDS[0]}" "$__shello_text" "${COMP_WORDS[COMP_CWORD - 1]}"
    case $__shello_function in
        '') ;;
        _minimal | _comp_complete_minimal) __shello_options= ;; # bash-completion has no rule
        *) "$__shello_function" "$@" || [ $? != 124 ] || { __shello_options=; return 124; } ;;
    esac
    [[ $__shello_program || ${#__shello_actions[@]} != 0 ]] || return 0
    local __shello_lines=$(
        [ ${#__shello_actions[@]} = 0 ] || builtin compgen "${__shello_actions[@]}" -- "$2"
        builtin export COMP_LINE COMP_POINT COMP_TYPE COMP_KEY
        [ -z "$__shello_program" ] || builtin eval "$__shello_program"' "$@"'
    )
    local IFS=$'\n'
    builtin set -f
    COMPREPLY+=($__shello_lines)
}

__shello_read_rule() {
    local rule
    rule=$(builtin complete -p "$1") || return 1
    builtin eval "builtin set -- ${rule#complete }"
    __shello_options= __shello_function= __shello_program= __shello_actions=()
    while [ $# -gt 1 ]; do
        case $1 in
            -o) __shello_options+=" $2" && shift ;;
            -F) __shello_function=$2 && shift ;;
            -C) __shello_program=$2 && shift ;;
            -[AGWXPS]) __shello_actions+=("$1" "$2") && shift ;;
            -[df]) __shello_actions+=("$1") __shello_options+=" filenames" ;;
            *) __shello_actions+=("$1") ;;
        esac
        shift
    done
}

# Loads the rule that a fork has just loaded without trouble, so that the next fork need not.
__shello_preload() {
    local __shello_options __shello_function __shello_program __shello_actions
    local COMP_WORDS=("$1" '') COMP_CWORD=1 COMP_LINE="$1 " COMP_POINT=$((${#1} + 1))
    ! __shello_read_rule -D || "$__shello_function" "$1" '' "$1" || :
}
