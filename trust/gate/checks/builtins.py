"""Checks the shell builtins that move, set variables, or evaluate their arguments."""

import re

from trust.gate import paths
from trust.gate.analysis import Call, PipeData
from trust.gate.expansion import UNKNOWN, Values, union
from trust.gate.flags import ParsedArguments
from trust.gate.overrides import UNCHANGED
from trust.gate.syntax import marks
from trust.gate.variables import check_assignment, is_numeric
from trust.secret_names import is_secret_name

MAX_FOLDERS = 16
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\\\": "\\"}
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def cd(call: Call, parsed: ParsedArguments) -> None:
    scope = call.scope
    folder = parsed.operands[0] if parsed.operands else scope.home
    folders: Values = (folder,)
    if folder == "-":
        folders = scope.exports.get("OLDPWD", (UNCHANGED,))
        folders = tuple(scope.env.get("OLDPWD", ".") if p == UNCHANGED else p for p in folders)
    is_unknown = any(marks.ANY in p or re.match(r"\w\w+:|\\\\", p) for p in folders)
    if is_unknown or len(scope.folders) > MAX_FOLDERS:
        call.ask("moves to a folder that cannot be known beforehand", changes=False)
        scope.export("PWD", UNKNOWN)
        return
    if scope.env.get("CDPATH") and not folders[0].startswith(("/", ".")):
        call.ask("moves to a folder that CDPATH chooses", changes=False)
        scope.export("PWD", UNKNOWN)
    scope.export("OLDPWD", scope.folders)
    scope.folders = union(*(paths.resolve(folder, scope) for folder in folders))


def echo(call: Call, parsed: ParsedArguments) -> PipeData:
    args = call.words[1:]
    if call.name == "printf" and args:
        # -v and %n assign to a variable, whose subscript is evaluated.
        form = args[args[0] == "--" and len(args) > 1]
        if (
            args[0].startswith("-v")
            or marks.ANY in form
            or re.search(r"%[^a-zA-Z%]*[hlLjzt]*n", form)
        ):
            call.ask("`printf` may set a variable")
    if not call.globs and (text := _exact_output(call.name, args)) is not None:
        return PipeData(text=text, exact=True)
    return PipeData(text=" ".join(parsed.operands).replace("\\n", "\n") + "\n")


def _exact_output(name: str, args: list[str]) -> str | None:
    """Returns what echo or printf prints, unless shells differ on its escapes."""
    if name == "printf" and args[:1] == ["%s\\n"]:
        return "".join(f"{word}\n" for word in args[1:])
    if name == "printf" and (len(args) != 1 or "%" in args[0].replace("%%", "")):
        return None
    unescapes = name == "printf" or args[:1] == ["-e"]
    text = " ".join(args[name == "echo" and unescapes :])
    escapes = re.findall(r"""\\[abceEfnrtuUvx\d\\'"?]""", text)
    if text.startswith("-") or not all(unescapes and each in _ESCAPES for each in escapes):
        return None
    text = re.sub(r"\\[nt\\]", lambda escape: _ESCAPES[escape[0]], text)
    text = text.replace("%%", "%") if name == "printf" else text
    return text + "\n" * (name == "echo")


def test(call: Call, parsed: ParsedArguments) -> None:
    args = call.words[1:]
    if call.globs and call.name != "[[":
        args = call.matched(args)
    for index, word in enumerate(args):
        after = args[index + 1] if index + 1 < len(args) else ""
        may_be_v = word == "-v" or (marks.ANY in word and call.name != "[[")
        if may_be_v and (marks.ANY in after or "[" in after):
            call.ask("tests a variable whose name can run commands")
        compares = call.name == "[[" and word in _COMPARISONS
        if compares and not (is_numeric(args[index - 1]) and is_numeric(after)):
            call.ask("compares text as arithmetic, which can run commands")


def read(call: Call, parsed: ParsedArguments) -> None:
    names = parsed.operands or ["REPLY"]
    whole_lines = len(names) == 1 or call.stdin.is_listing
    for name in names:
        check_assignment(call, name)
        splits_oddly = call.part.startswith("IFS=") and not call.part.startswith("IFS= ")
        call.scope.assign(name, call.stdin.lines if whole_lines and not splits_oddly else UNKNOWN)


def printenv(call: Call, parsed: ParsedArguments) -> None:
    names = parsed.operands
    if not names or any(marks.HOLE.search(name) or is_secret_name(name) for name in names):
        call.exposes("prints secrets from the environment")
