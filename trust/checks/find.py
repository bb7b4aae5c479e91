"""find, whose arguments are a small language."""

import re

from trust import paths
from trust.expansion import UNKNOWN
from trust.flags import Parsed
from trust.inquiry import Call, Stream
from trust.syntax import marks

_ALONE = re.compile(
    r"[()!,]|-(a|and|o|or|not|print0?|ls|prune|quit|empty|true|false|xdev|mount|depth|daystart"
    r"|follow|noleaf|readable|writable|executable|nouser|nogroup|ignore_readdir_race)"
)
_WITH_VALUE = re.compile(
    r"-(i?(l?name|path|wholename|regex)|regextype|x?type|size|[acmB](time|min)|[ac]?newer(\w\w)?"
    r"|(max|min)depth|user|group|[ug]id|perm|links|inum|samefile|fstype|used|printf)"
)
_WIDENING = {"-o", "-or", "!", "-not", ","}


def split_actions(call: Call) -> tuple[list[str], list[list[str]]]:
    """The call without its `-exec` parts, and each command that they run."""
    rest: list[str] = []
    commands = []
    words = iter(call.words)
    for word in words:
        if word != "-exec":
            rest += [word, next(words, "")] if _WITH_VALUE.fullmatch(word) else [word]
            continue
        command: list[str] = []
        for part in words:
            if part == ";" or (part == "+" and command[-1:] == ["{}"]):
                break
            command.append(part)
        if any(marks.ANY in part for part in command):
            call.ask("`find` is given an argument that cannot be known beforehand")
        for found in _found(rest[1:], call.words):
            several = [found] if call.words[-1] == "+" else []
            commands.append([part.replace("{}", found) for part in command] + several)
        rest.append("-print")
    return rest, [command for command in commands if command]


def find(call: Call, parsed: Parsed) -> Stream:
    args = [
        n
        for a in call.words[1:]
        for n in (paths.matches(a, call.scope) if a in call.globs else [a])
    ]
    roots, expression = _roots(args)
    words = iter(expression)
    for word in words:
        if _WITH_VALUE.fullmatch(word):
            next(words, "")
        elif not _ALONE.fullmatch(word):
            call.ask(f"`find` is not known to be read-only with `{marks.shown(word)}`", hinge=word)
    if any(root.startswith((marks.ANY, marks.UNSET)) for root in roots):
        call.ask("`find` is given an argument that cannot be known beforehand")
    if "-delete" in expression and not any(
        re.match(r"-i?(name|path|regex)|-[acm](time|min)|-size|-empty", w) for w in expression
    ):
        forms = (form for root in roots for form in paths.resolve(root, call.scope))
        if any(paths.is_vital(form, call.scope) for form in forms):
            call.critical("deletes everything in a system or home folder")
    if "-printf" in expression or "-ls" in expression:
        return Stream(UNKNOWN)
    return Stream(tuple(marks.COMPUTED + found for found in _found(args, args)))


def _roots(args: list[str]) -> tuple[list[str], list[str]]:
    start = next((n for n, word in enumerate(args) if word not in ("-H", "-L", "-P")), len(args))
    ends = (n for n in range(start, len(args)) if args[n].startswith("-") or args[n] in ("(", "!"))
    end = next(ends, len(args))
    return args[start:end] or ["."], args[end:]


def _found(args: list[str], everything: list[str]) -> list[str]:
    """A pattern for what is found under each root."""
    roots, expression = _roots(args)
    if {"-L", "-follow"} & set(everything):
        return [marks.ANY]
    before = expression[: next((n for n, w in enumerate(expression) if "-print" in w), None)]
    names = [b for a, b in zip(before, before[1:], strict=False) if a in ("-name", "-iname")]
    if _WIDENING & set(everything):
        names = ["*", *names]
    return [f"{root}/{marks.TREE}/{name}" for root in roots[:32] for name in names[:8] or ["*"]] + [
        marks.ANY
    ] * (len(roots) > 32)
