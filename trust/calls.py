"""Judges one program and its arguments by the rules, and then by the user's own patterns."""

import re
from collections.abc import Iterator

from trust import checks, flags, paths
from trust.allowlist import apply_patterns
from trust.checks.network import reaches
from trust.expansion import UNKNOWN, Values
from trust.inquiry import Call, Stream
from trust.rulebook import Hazard, Program, Read, command_length, rules_for
from trust.syntax import marks
from trust.targets import targets_of
from trust.wrappers import unwrap

_SYSTEM_PROGRAM = re.compile(r"((/usr(/local)?|/opt/homebrew|/snap)?/s?bin/)?[^/\\]+")
_MOST_PATHS = 500


def judge_call(call: Call) -> Stream:
    spelling = call.words
    if spelling[:2] in (["docker", "compose"], ["podman", "compose"]):
        call.words = ["docker-compose", *spelling[2:]]  # a program of its own, with its own flags
    inquiry, name = call.inquiry, call.name
    first = len(inquiry.findings)
    call.rule = name
    program = rules_for("mkfs" if name.startswith("mkfs.") else name, call.shell)
    if program.family in ("powershell", "cmd"):
        call.words = [part for word in call.words for part in word.lower().split(",") if part]
    if not _SYSTEM_PROGRAM.fullmatch(call.words[0]) or call.words[0] in call.globs - {"[", "[["}:
        call.ask(f"runs the program at {marks.shown(call.words[0])}", hinge="")
    output = Stream()
    wraps = unwrap(call, program, judge_call)
    if not wraps:
        output = _judge_read(call, program)
    for hazard in _hazards(call, program, program.secret):
        call.exposes(hazard.why)
    changes = any(finding.changes for finding in inquiry.findings[first:])
    if changes and not wraps:
        for hazard in _hazards(call, program, program.danger):
            call.critical(hazard.why)
        _check_own_files(call)
    folder = call.scope.folders[-1]
    found = (
        ()
        if call.scope.remote
        else targets_of(name, call.words[1:], call.scope.env, folder, inquiry.policy)
    )
    targets = dict.fromkeys(found)
    inquiry.targets |= targets
    production = changes and any(target.production for target in targets)
    inquiry.production |= production
    call.words = spelling
    apply_patterns(call, program, first, wraps)
    return output


def _judge_read(call: Call, program: Program) -> Stream:
    """The first rule that fits decides. If none does, the first one's objection is the reason."""
    if call.words[1:] in (["--version"], ["--help"]) and program.read and call.shell == "bash":
        return Stream()
    objection = None
    for rule in program.read:
        try:
            parsed = _fit(rule, program, call)
        except _MisfitError as misfit:
            objection = objection or misfit
            continue
        if parsed is not None:
            return _follow_read(rule, parsed, call)
    name = marks.shown(call.name)
    if objection:
        call.ask(f"`{name}` {objection.reason}", hinge=objection.word)
    else:
        words = marks.shown(" ".join([name, *_leading(program, call.words[1:])[:2]]))
        call.ask(f"`{words if program.read else name}` is not known to be read-only", hinge="")
    return Stream()


class _MisfitError(Exception):
    def __init__(self, reason: str, word: str = "") -> None:
        self.reason = reason
        self.word = word


def _leading(program: Program, args: list[str]) -> list[str]:
    """The words that may spell a subcommand: those before the first flag that is not common."""
    words: list[str] = []
    try:
        while args and len(words) < 8:
            args = flags.parse(program.common, args[:64], until_operand=True).operands
            words += args[:1]
            args = args[1:]
    except flags.UnknownFlagError:
        pass
    return words


def _fit(rule: Read, program: Program, call: Call) -> flags.Parsed | None:
    args = call.words[1:]
    length = command_length(rule, _leading(program, args)) if rule.commands else 0
    if length is None:
        return None
    inert = rule.flags == "*" and not (rule.unsafe or rule.only or rule.needs or rule.commands)
    if call.globs and not (inert and rule.operands == "text" and not rule.check):
        args = [n for a in args for n in (paths.matches(a, call.scope) if a in call.globs else [a])]
    # A cmdlet never takes a value for the name of a parameter.
    if not inert and program.family != "powershell" and any(a.startswith(marks.ANY) for a in args):
        _check_unknown_values(rule, program, args)
    parsed = _parse(rule, program, args)
    if rule.flags != "*" or length:
        del parsed.operands[:length]
    if rule.needs and not parsed.has(rule.needs):
        return None
    operands = " ".join(parsed.operands)
    too_many = rule.most is not None and len(parsed.operands) > rule.most
    if too_many or (rule.only and not re.fullmatch(rule.only, operands)):
        raise _MisfitError(f"may change something when given `{marks.shown(operands)}`")
    return parsed


def _check_unknown_values(rule: Read, program: Program, args: list[str]) -> None:
    """Unknown text is harmless as the value of a flag, and nowhere else."""
    if any(word.startswith(marks.ANY) for word in _parse(rule, program, args).operands):
        raise _MisfitError("is given an argument that cannot be known beforehand", marks.ANY)


def _parse(rule: Read, program: Program, args: list[str]) -> flags.Parsed:
    try:
        if rule.flags != "*":
            return flags.parse(f"{program.common} {rule.flags}", args)
        for name in (re.split("[=:]", word)[0] for word in args if word.startswith("-")):
            if rule.unsafe and _is_unsafe(name, rule.unsafe.split()):
                raise flags.UnknownFlagError(name)
        return flags.parse_any(
            flags.parse(program.common, args, until_operand=True).operands
            if program.common and rule.commands
            else args
        )
    except flags.UnknownFlagError as error:
        reason = f"is not known to be read-only with `{marks.shown(error.flag)}`"
        raise _MisfitError(reason, error.flag.split()[0]) from None


def _is_unsafe(name: str, unsafe: list[str]) -> bool:
    letters = "" if name.startswith("--") else name[1:]
    return bool(marks.HOLE.search(name)) or any(
        flag[1] in letters if len(flag) == 2 else len(name) > 2 and flag.startswith(name)
        for flag in unsafe
    )


def _follow_read(rule: Read, parsed: flags.Parsed, call: Call) -> Stream:
    operands = parsed.operands[rule.skip :]
    for path in dict.fromkeys(parsed.files + (operands if rule.operands == "files" else [])):
        call.reads(path)
    for operand in operands:
        if rule.operands == "trees":
            call.reads_tree(paths.Tree(operand))
        elif rule.operands == "hosts":
            reaches(call, operand)
    if not parsed.has(rule.ends):
        counts = [word for word in parsed.operands if word.isdigit()]
        endless = rule.follows == "always" or (rule.follows == "interval" and len(counts) == 1)
        call.inquiry.follows |= endless or any(v != "false" for v in parsed.values(rule.follows))
    output = checks.READS[rule.check](call, parsed) if rule.check else None
    return output or Stream(_printed(rule, operands, call))


def _printed(rule: Read, operands: list[str], call: Call) -> Values:
    if not rule.prints or not re.fullmatch(rule.prints_if or "(?s).*", " ".join(call.words[1:])):
        return UNKNOWN
    if rule.prints in ("names", "numbers"):
        return (marks.COMPUTED + (marks.NAME if rule.prints == "names" else marks.NUMBER),)
    has_files = rule.operands == "files" and any(not word.isdigit() for word in operands)
    cuts_paths = rule.prints == "fields" and any(len(line) > 2 for line in call.stdin.lines)
    return UNKNOWN if has_files or cuts_paths else call.stdin.lines


def _hazards(call: Call, program: Program, hazards: list[Hazard]) -> Iterator[Hazard]:
    args = call.words[1:]
    text = " ".join([*args, call.stdin.text]).strip()
    operands = [word for word in args if not word.startswith("-")]
    for hazard in hazards:
        # Any flag may hide the subcommand here, so try it from each of the first few operands.
        starts = (operands[skip:] for skip in range(5 if args[:1] != operands[:1] else 1))
        if (
            any(command_length(hazard, words) is not None for words in starts)
            and all(re.search(pattern, text) for pattern in hazard.when)
            and not (hazard.unless and re.search(hazard.unless, text))
            and (not hazard.hits or _hits(call, hazard.hits, operands))
        ):
            yield hazard


def _hits(call: Call, what: str, operands: list[str]) -> bool:
    if call.name in ("dd", "cp", "rsync"):
        outputs = [word[3:] for word in operands if word.startswith("of=")]
        operands = outputs if call.name == "dd" else operands[-1:]
    elif call.name == "mv":
        operands = operands[:-1]
    # An unknown word is no proof, though `$UNSET/` is: its empty form is judged too.
    words = (word.replace(f"/{marks.TREE}/*", "/*") for word in dict.fromkeys(operands))
    known = (word for word in words if word and not marks.HOLE.search(word))
    forms = (form for word in known for form in paths.resolve(word, call.scope))
    return any(paths.is_disk(f) if what == "disk" else paths.is_vital(f, call.scope) for f in forms)


def _check_own_files(call: Call) -> None:
    """Any argument of a command that is not understood may be a path, or hold one."""
    if call.scope.remote or not call.inquiry.policy.protected:
        return
    if call.inquiry.own.named_in(" ".join([*call.words, call.stdin.text])):
        call.forbid("touches Shello's own files", changes=True)
    if call.name == "shello" or "-m shello" in " ".join(call.words[:4]):
        checks.own_program(call)
    for word in list(dict.fromkeys([".", *call.words[1:]]))[:_MOST_PATHS]:
        for path in paths.matches(word, call.scope)[:_MOST_PATHS] if word in call.globs else [word]:
            call.may_write(path.rpartition("=")[2])
