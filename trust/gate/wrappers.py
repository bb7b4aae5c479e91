"""Judges the command inside a wrapper, such as sudo, timeout, xargs, ssh or `sh -c`."""

import re
import shlex
from collections.abc import Callable

from msgspec.structs import replace

from trust.gate import flags, overrides
from trust.gate.analysis import NO_INPUT, Call, PipeData
from trust.gate.checks.find import split_actions
from trust.gate.expansion import Scope
from trust.gate.rulebook import MAX_SUBCOMMAND_WORDS, ProgramRules, WrapperRule, command_length
from trust.gate.syntax import marks
from trust.gate.variables import check_export

Judge = Callable[[Call], PipeData]

MAX_DEPTH = 8
MAX_EFFORT = 20_000
MAX_GUESSES = 6
MAX_GUESSING_DEPTH = 3
MAX_XARGS_ITEMS = 8
MAX_WORDS_BEFORE_SUBCOMMAND = 3  # the values of flags, which look like operands
_SSH_TURNS_OFF = {"remotecommand=none", "clearallforwardings=yes"}
_SSH_SAME_LOGIN = (
    r"-[46aCnqTtvx]|-o (?i:(BatchMode|ConnectTimeout|LogLevel|ServerAlive\w+)=\w+"
    r"|RemoteCommand=none|ClearAllForwardings=yes)"
)


def unwrap(call: Call, program: ProgramRules, judge: Judge) -> bool:
    """Judges the command inside, and says whether that is all there is to this call."""
    analysis = call.analysis
    if not program.wrapper and (call.name != "find" or "-exec" not in call.words):
        return False
    if analysis.depth > MAX_DEPTH or (analysis.depth > 1 and analysis.effort > MAX_EFFORT):
        call.unchecked("is wrapped too deeply to check")
        return True
    analysis.depth += 1
    if call.name in ("find", "watch"):  # they may run several commands on one input
        call.stdin = call.stdin._replace(exact=False)
    if call.name == "find":
        call.words, commands = split_actions(call)
        for words in commands:
            _run(call, words, judge, computed=True)
    operands = [word for word in call.words[1:][:MAX_SUBCOMMAND_WORDS] if not word.startswith("-")]
    starts = [operands[skip:] for skip in range(MAX_WORDS_BEFORE_SUBCOMMAND + 1)]
    wraps = any(
        _unwrap(call, rule, program, judge)
        for rule in program.wrapper
        if any(command_length(rule, words) is not None for words in starts)
    )
    analysis.depth -= 1
    return wraps


def _unwrap(call: Call, rule: WrapperRule, program: ProgramRules, judge: Judge) -> bool:
    try:
        parsed = _split(rule, program, call.words[1:])
    except flags.UnknownFlagError as error:
        if program.read and not rule.commands:  # as in `command -v`
            return False
        call.ask(f"`{call.name}` is not known to be read-only with `{marks.shown(error.flag)}`")
        saved = call.analysis.saved
        _judge_each_start(call, rule, judge)
        if rule.remote:
            call.analysis.saved = saved
        return True
    if parsed is None:
        return False
    own_operands, words = parsed.operands[: rule.skip], parsed.operands[rule.skip :]
    own = call.words[1 : len(call.words) - len(words)]
    if any(marks.HOLE.search(word) or word in call.globs for word in own) and not rule.asks:
        call.ask(f"`{call.name}` is given an argument that cannot be known beforehand")
    login = _ssh_login(call, parsed, own) if rule.remote == "ssh" else ""
    if login:
        call.analysis.logins[login] = None
    if rule.asks and login not in call.analysis.context.allowed_logins:
        call.ask(rule.asks, required_word="", changes=False)
    followed = call.analysis.follows
    call.analysis.follows |= rule.follows
    if rule.remote:
        _run_remotely(call, rule, parsed, words, judge)
    else:
        _run_inner(
            replace(call, scope=_inner_scope(call, rule, parsed)), rule, parsed, words, judge
        )
    if rule.check == "timeout" and own_operands != ["0"]:
        call.analysis.follows = followed
    return True


def _split(
    rule: WrapperRule, program: ProgramRules, args: list[str]
) -> flags.ParsedArguments | None:
    """Parses a wrapper's own flags and operands, up to its command. None if it has no command."""
    spec = f"{program.common} {rule.flags}"
    whole = flags.ParsedArguments()
    subcommand = bool(rule.commands)
    while True:
        parsed = flags.parse(spec, args, until_operand=True)
        whole.flags += parsed.flags
        args = parsed.operands
        if subcommand and command_length(rule, whole.operands) is not None:
            subcommand, whole.operands = False, []
        if not args or (not subcommand and len(whole.operands) == rule.skip):
            whole.operands += args
            return None if subcommand else whole
        whole.operands.append(args[0])
        args = args[1:]
        if len(whole.operands) > 3:
            return None


def _inner_scope(call: Call, rule: WrapperRule, parsed: flags.ParsedArguments) -> Scope:
    """Returns the scope of the wrapped command, with the environment that the wrapper gives it."""
    is_login_shell = rule.check == "shell" and parsed.has("-l -i --login")
    if not (rule.environment or is_login_shell or call.name == "env"):
        return call.scope
    scope = call.scope.child()
    if rule.environment == "user":
        _become_another_user(scope, parsed)
    elif rule.environment == "aws-profile":
        scope.export("AWS_PROFILE", (parsed.operands[0] if parsed.operands else marks.ANY,))
        scope.export("AWS_DEFAULT_PROFILE", ("",))
        scope.export("AWS_ACCESS_KEY_ID", ("",))
        for region in parsed.values("--region"):
            scope.export("AWS_REGION", (region,))
    elif call.name == "env":
        for name in parsed.values("-u --unset"):
            scope.export(name, ("",))
    else:
        scope.forget_exports()
    return scope


def _become_another_user(scope: Scope, parsed: flags.ParsedArguments) -> None:
    """Which variables are kept is up to sudoers, and the other user's files cannot be seen."""
    keeps_all = parsed.has("-E") or "" in parsed.values("--preserve-env")
    if not keeps_all:
        scope.exports = {overrides.FILTERED: (marks.ANY,)}
    scope.export("HOME", (overrides.UNCHANGED, marks.ANY) if keeps_all else (marks.ANY,))
    if parsed.has("-i -l -D --login") or "-" in parsed.operands[:1]:
        scope.export("PWD", (marks.ANY,))


def _run_remotely(
    call: Call, rule: WrapperRule, parsed: flags.ParsedArguments, words: list[str], judge: Judge
) -> None:
    analysis = call.analysis
    saved_here, analysis.saved = analysis.saved, {}
    _run_inner(replace(call, scope=Scope({}, ("",), remote=True)), rule, parsed, words, judge)
    analysis.saved = saved_here
    if rule.remote == "ssh":
        _ssh(call, parsed)


def _run_inner(
    call: Call, rule: WrapperRule, parsed: flags.ParsedArguments, words: list[str], judge: Judge
) -> None:
    if rule.check == "xargs":
        _xargs(call, parsed, words or ["echo"], judge)
    elif rule.check == "shell":
        given = parsed.values("--command") + (words[:1] if parsed.has("-c") else [])
        _judge_script(call, given[0] if given else "" if words else call.stdin.text, "bash")
    elif rule.check == "su":
        _judge_script(call, "".join(parsed.values("-c --command")[-1:]), "bash")
    elif rule.script:
        _judge_script(call, " ".join(words) or call.stdin.text, rule.script)
    else:
        while rule.check == "env" and words and "=" in words[0]:
            name, _, value = words[0].partition("=")
            check_export(call, name, [value])
            call.scope = replace(call.scope, env={**call.scope.env, name: value})
            call.scope.export(name, (value,))
            words = words[1:]
        if words:
            _run(call, words, judge)
        elif call.name == "env":
            call.exposes("prints the environment, which holds secrets")
        else:
            call.ask(f"`{call.name}` is given no command that can be checked")


def _ssh_login(call: Call, parsed: flags.ParsedArguments, own: list[str]) -> str:
    """Returns the destination with the options that bear on it, or "" if it cannot be known.

    On another machine the same name may mean another host.
    """
    is_known = not any(marks.HOLE.search(word) or word in call.globs for word in own)
    if call.scope.remote or not (is_known and parsed.operands):
        return ""
    options = (f"{flag} {value}".strip() for flag, value in parsed.flags)
    bearing = [option for option in options if not re.fullmatch(_SSH_SAME_LOGIN, option)]
    return shlex.join([*bearing, parsed.operands[0]])


def _ssh(call: Call, parsed: flags.ParsedArguments) -> None:
    options = " ".join({option.lower() for option in parsed.values("-o")} - _SSH_TURNS_OFF)
    if parsed.has("-F -E -I -L -R -D") or re.search("command|provider|forward", options):
        call.ask("`ssh` is told to run, write or forward something on this machine")


def _xargs(call: Call, parsed: flags.ParsedArguments, words: list[str], judge: Judge) -> None:
    placeholders = [value or "{}" for value in parsed.values("-I -i --replace")]
    appends = len(placeholders) != 1 or parsed.has("-n -L --max-args")
    odd_split = parsed.values("-d --delimiter") not in ([], ["\\n"], ["\n"])
    lines = (
        [marks.ANY]
        if odd_split
        else [*call.stdin.lines, *call.stdin.text.split()[:MAX_XARGS_ITEMS]]
    )
    for line in lines:
        item = line.translate(marks.PLAIN)
        args = [
            word.replace(placeholders[-1], item) if placeholders else word for word in words[1:]
        ]
        globs = call.globs | ({item} if marks.WILDCARD.search(line) else set())
        inner = replace(call, stdin=PipeData(), globs=globs)
        appended = [item, item] if appends else []  # two, as there may be several
        _run(inner, [words[0], *args, *appended], judge, computed=True)


def _run(call: Call, words: list[str], judge: Judge, computed: bool = False) -> None:
    scope = call.scope.child() if computed else call.scope
    call.analysis.effort += len(words) if computed else 0
    judge(replace(call, words=words, scope=scope, computed=call.computed or computed))


def check_plain_sh(call: Call, script: str) -> None:
    """Asks about a script for sh that has syntax which only bash reads as the gate does."""
    if re.search(r"&>|\$'|\[\[|(?<!\$)\(\(", script):
        call.ask("hands bash syntax to sh, which reads it differently")


def _judge_script(call: Call, script: str, shell: str) -> None:
    if not script.strip() or marks.HOLE.search(script):
        call.ask("runs code that cannot be seen", required_word="")
        call.analysis.saved = overrides.after_unseen_code(call.analysis.saved)
    if call.name == "watch":
        check_plain_sh(call, script)
    stdin = NO_INPUT if script == call.stdin.text else call.stdin
    call.analysis.judge_script(
        call.analysis, marks.HOLE.sub("$_", script), shell, call.scope.child(), stdin
    )


def _judge_each_start(call: Call, rule: WrapperRule, judge: Judge) -> None:
    """Judges each word as the command's start, which an unknown flag leaves open."""
    call = replace(call, scope=call.scope.child())
    call.scope.forget_exports()
    starts = [n for n, word in enumerate(call.words) if n and not word.startswith("-")]
    for start in starts[: MAX_GUESSES if call.analysis.depth < MAX_GUESSING_DEPTH else 1]:
        if " " in call.words[start]:
            _judge_script(call, call.words[start], rule.script or "bash")
        else:
            _run(call, call.words[start:], judge)
