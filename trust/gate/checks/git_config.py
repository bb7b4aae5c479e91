"""Checks a repository's own configuration, which can make `git status` run a program."""

import itertools
import os
import re
from collections.abc import Iterator

from trust.gate.analysis import Call
from trust.gate.targets import files

MAX_MOVES = 8

# By section and key. The user's global configuration is their own, and is not looked at.
_RUNS_A_PROGRAM = re.compile(
    r"core\.fsmonitor|diff\.(external|command|textconv)|filter\.(clean|smudge|process)"
    r"|gpg\.program|include(if)?\.path"
)
_RUNS_ONE_TO_CONNECT = re.compile(
    r"core\.(sshcommand|gitproxy|askpass)|remote\.uploadpack|credential\.helper"
)
_HARMLESS_VALUE = re.compile(
    r"(?i)true|false|git-lfs [\w-]+( --skip)?( -- %f)?|store|cache|osxkeychain|manager(-core)?"
    r'|["\\]*git-crypt["\\]* (clean|smudge|diff)'
    r"|ssh( -i [\w~/.-]+| -o IdentitiesOnly=yes| -F /dev/null)*|"
)
_ENTRY = re.compile(
    r'(?m)^[ \t]*(?:\[([\w-]+)(?:"(?:\\.|[^"\\\n])*"|[^]"\n])*\][ \t]*)?(?:([\w-]+)[ \t]*=(.*))?'
)


def check_git_config(call: Call) -> None:
    if call.scope.remote:
        return
    moves = [value for flag, value in itertools.pairwise(call.words) if flag == "-C"][:MAX_MOVES]
    connects = "ls-remote" in call.words or {"remote", "show"} <= set(call.words)
    for start in filter(None, call.scope.folders):
        # After the subcommand -C means something else, so the last of these may be no folder.
        folders = list(itertools.accumulate(moves, os.path.join, initial=start))
        folder = next(filter(os.path.isdir, reversed(folders)), start)
        try:
            setting = next(_program_settings(folder, connects), "")
        except files.UnknownTargetError:
            setting = "a file that cannot be read"
        if setting:
            reason = f"this repository can make git run a program, through {setting}"
            call.ask(reason, required_word="", changes=False)


def _program_settings(folder: str, connects: bool) -> Iterator[str]:
    for git_dir in _git_dirs(folder):
        for name in ("config", "config.worktree"):
            settings = files.load(f"{git_dir}/{name}", _settings_with_programs) or ()
            yield from (s for s in settings if connects or _RUNS_A_PROGRAM.fullmatch(s))
        if os.path.exists(f"{git_dir}/hooks/post-index-change"):
            yield "the hook post-index-change"


def _git_dirs(folder: str) -> list[str]:
    """Returns the repository's own folder, the main one of a worktree, and its submodules'."""
    for above in files.parents(os.path.realpath(folder)):
        git_dir = f"{above}/.git"
        if os.path.isfile(git_dir):
            pointer = files.load(git_dir, str.strip) or ""
            git_dir = os.path.join(above, pointer.removeprefix("gitdir:").strip())
        elif not os.path.isdir(git_dir):
            if not (os.path.isfile(f"{above}/HEAD") and os.path.isdir(f"{above}/refs")):
                continue
            git_dir = above  # a bare repository, which a clone can hold as plain files
        common = files.load(f"{git_dir}/commondir", str.strip)
        return [git_dir, *([os.path.join(git_dir, common)] if common else []), *_modules(git_dir)]
    return []


def _modules(git_dir: str) -> list[str]:
    found: list[str] = []
    for folder, subfolders, names in os.walk(f"{git_dir}/modules"):
        if "config" in names:
            found.append(folder)
            subfolders[:] = [name for name in subfolders if name == "modules"]
    return found


def _settings_with_programs(config: str) -> list[str]:
    section, found = "", []
    for heading, key, value in _ENTRY.findall(config):
        section = heading or section
        setting = f"{section}.{key}".lower()
        runs = _RUNS_A_PROGRAM.fullmatch(setting) or _RUNS_ONE_TO_CONNECT.fullmatch(setting)
        if runs and not _HARMLESS_VALUE.fullmatch(value.strip()):
            found.append(setting)
    return found
