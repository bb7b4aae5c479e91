"""Programs that list or search many files."""

import re

from trust import paths
from trust.flags import Parsed
from trust.inquiry import Call, Stream
from trust.masking import is_secret_name
from trust.paths import Tree
from trust.syntax import marks

_NAMES_ONLY = "-l --files-with-matches --files-without-match --files -c --count -q --quiet"


def grep(call: Call, parsed: Parsed) -> Stream | None:
    given = parsed.values("-e --regexp")
    has_pattern = given or parsed.has("-f --file --files")
    patterns = given if has_pattern else parsed.operands[:1]
    files = parsed.operands[0 if has_pattern else 1 :]
    always = call.name in ("rg", "ag")
    recursive = parsed.has("-r -R --recursive") or (always and bool(files or not call.stdin.piped))
    hidden = not always or parsed.has("--hidden -u -. --unrestricted -g --glob --iglob")
    filters = parsed.values("--include -g --glob --iglob")
    names = [name for name in filters if not name.startswith("!")] or ["*"]
    for path in files or ["."] * recursive:
        if not recursive:
            call.reads(path)
        elif not parsed.has("--files"):
            for name in names:
                call.reads_tree(Tree(path, name, hidden))
    in_logs = files and all(re.search(r"\blogs?\b|syslog", path) for path in files)
    hunts = (recursive and not in_logs) or parsed.has("-o --only-matching")
    if hunts and not parsed.has(_NAMES_ONLY) and any(map(_names_secret, patterns)):
        call.exposes("searches for what looks like a secret")
    if parsed.has("-l --files-with-matches --files") and (recursive or files):
        found = [f"{path}/{marks.TREE}/{name}" for path in files or ["."] for name in names]
        return Stream(tuple(marks.COMPUTED + path for path in (found if recursive else files)))
    only_selects = all(
        re.fullmatch(r"-[viEFPwxem]|--line-buffered", flag) for flag, _ in parsed.flags
    )
    return Stream(call.stdin.lines) if only_selects and not files and not recursive else None


def _names_secret(pattern: str) -> bool:
    words = re.findall(r"[A-Za-z_][\w-]{2,80}", pattern) if " " not in pattern else []
    return any(map(is_secret_name, words)) or bool(re.search("PRIVATE KEY|BEGIN RSA|AKIA", pattern))


def ls(call: Call, parsed: Parsed) -> Stream | None:
    """With a glob, ls prints the paths that it was given."""
    if call.shell != "bash":
        places = _places(parsed) or ["."]
        if any(re.search(rf"^[/\\]{{2}}|(env|variable):|{marks.ANY}", place) for place in places):
            call.exposes("may list the environment, or reach another machine")
        return Stream(tuple(f"{marks.COMPUTED}{place}/{marks.TREE}" for place in places))
    plain = all(re.fullmatch("-[1trSd]+", flag) for flag, _ in parsed.flags)
    if (
        plain
        and parsed.operands
        and all(re.search(r"/.*\*.*\.\w+\*?$", p) for p in call.words[1:] if p[:1] != "-")
    ):
        return Stream(
            tuple(marks.COMPUTED + path for path in parsed.operands[:32])
            + (marks.ANY,) * (len(parsed.operands) > 32)
        )
    return None


def piped_files(call: Call, parsed: Parsed) -> None:
    """In PowerShell a pipe carries files, which the next command opens."""
    searches = call.name in ("select-string", "sls")
    for path in _places(parsed):
        for match in paths.matches(path.replace("\\", "/"), call.scope):
            call.reads(match)
    for line in call.stdin.lines:
        if marks.TREE in line or (call.stdin.piped and not searches):
            call.reads(line.translate(marks.PLAIN))


def _places(parsed: Parsed) -> list[str]:
    """A cmdlet's operands, and values given as `-Path:value`."""
    return parsed.operands + [flag.partition(":")[2] for flag, _ in parsed.flags if ":" in flag]


def git_grep(call: Call, parsed: Parsed) -> None:
    if any(map(_names_secret, parsed.values("-e") or parsed.operands[:1])):
        call.exposes("searches for what looks like a secret")
    for path in parsed.operands[0 if parsed.has("-e") else 1 :]:
        call.reads(path)


def git(call: Call, parsed: Parsed) -> None:
    """`git show HEAD:.env` and `git diff A B` print files, like cat."""
    for operand in parsed.operands:
        path = operand.rpartition(":")[2]
        if path and path not in (marks.NAME, marks.UNSET):
            call.reads(path)
        if "diff" in call.words and operand.startswith(("/", "../")):
            call.reads_tree(Tree(operand))
