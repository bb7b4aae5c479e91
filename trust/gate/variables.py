"""Checks which variables a command may set without changing what programs do."""

import re
from collections.abc import Sequence

from trust.gate.analysis import Call
from trust.gate.syntax import marks
from trust.gate.syntax.steps import Arithmetic

# Bash acts on these even when they are not exported.
_SHELL_OWN = re.compile(
    r"PATH|IFS|CDPATH|ENV|HOME|(OLD)?PWD|PS\d|TMPDIR|GLOB\w+|EXECIGNORE|POSIXLY_CORRECT|SHELLOPTS"
    r"|BASH\w*|S?RANDOM|SECONDS|OPTIND|LINENO|HIST\w+|MAIL\w*|PROMPT_\w+|TEXTDOMAIN\w*|LD_\w+|DYLD_\w+"
    r"|TMOUT|E?UID|PPID|FUNCNEST|EPOCH\w+|auto_resume|histchars|\w*PAGER|\w*(_proxy|_PROXY)"
)
_HARMLESS = re.compile(
    r"(LANG|LANGUAGE|LC_[A-Z]+|COLUMNS|LINES|TERM|NO_COLOR|CLICOLOR|SYSTEMD_COLORS|S_TIME_FORMAT"
    r"|AWS_(DEFAULT_)?(PROFILE|REGION|OUTPUT)|CLOUDSDK_(CORE_PROJECT|COMPUTE_(ZONE|REGION))"
    r"|DOCKER_CONTEXT|HELM_(NAMESPACE|KUBECONTEXT)|TF_WORKSPACE|ETCDCTL_API|COMPOSE_PROJECT_NAME"
    r"|PG(HOST|PORT|USER|DATABASE|SERVICE|APPNAME|CONNECT_TIMEOUT)|MYSQL_(HOST|TCP_PORT))"
    r"=[\w.@-]*"
    r"|(PGPASSWORD|MYSQL_PWD)=[ -~]*|PGSSLMODE=(require|verify-\w+)"
    r"|LOKI_ORG_ID=[\w|-]*|LOKI_ADDR=https?://[\w.:/-]+"
    r"|PGOPTIONS=( ?-c ?(statement_timeout|lock_timeout|default_transaction_read_only)=\w+)+"
    r"|TZ=[\w+-][\w/+-]*|(\w+_)?PAGER=(cat)?|KUBECONFIG=(/[\w@-][\w.@-]*)*/\.kube/[\w.-]+"
)
_SETS_UP = re.compile(
    r"(?:export|alias|unalias|unset|set|shopt|ulimit|umask|pushd|popd|hash|\w+=)(?:(?<==)|(?!\S))"
    r"""(?:[\w .,:/@%+~=-]|\$\w|\$\{\w+\}|'[^'\[]*'|"(?:[^"$`\\\[]|\$\w|\$\{\w+\})*+")*+"""
)


def only_sets_up_the_shell(command: str) -> bool:
    """Returns whether a line is only `export A=b`, `alias k=kubectl` or the like."""
    is_prefix = re.match(r"\w+=.*\s", command.strip(), re.DOTALL)
    return not is_prefix and _SETS_UP.fullmatch(command.strip()) is not None


def check_assignment(call: Call, name: str) -> None:
    """Checks `name=value` alone, which reaches programs only if the name is exported."""
    if name in call.scope.env or name in call.scope.exports:
        call.scope.export(name, (marks.ANY,))
    if _SHELL_OWN.fullmatch(name) or name in call.scope.env:
        call.ask(f"sets {name}, which can change what later commands do")


def check_export(call: Call, name: str, values: Sequence[str]) -> None:
    """Asks about a variable that is given to a program, unless it is known to be harmless."""
    for value in values:
        if not _HARMLESS.fullmatch(f"{name}={value}"):
            call.ask(
                f"sets {marks.shown(name)}, which can change what a program does",
                required_word=name,
            )
            call.may_write(value)


def check_arithmetic(call: Call, arithmetic: Arithmetic, substituted: list[str]) -> None:
    """Asks about arithmetic on anything but numbers, since bash can run commands there."""
    values = [value for name in arithmetic.names for value in call.scope.values(name)]
    if not all(map(is_numeric, values + substituted)):
        call.ask("evaluates unknown text as arithmetic, which can run commands")
    for name in arithmetic.names if arithmetic.assigns else ():
        check_assignment(call, name)
        call.scope.assign(name, (marks.COMPUTED + marks.NUMBER,))


def is_numeric(value: str) -> bool:
    digits = value.translate(marks.PLAIN).removeprefix("-")
    return not digits.strip("0123456789" + marks.NUMBER + marks.UNSET)
