"""Looks up names as the user's shell would: programs, aliases, functions, builtins and files."""

import glob
import os
import re
import shutil
from collections.abc import Set
from typing import TYPE_CHECKING

from commandline.tokens import unquote
from shello.repl.routing.lexicon import words

if TYPE_CHECKING:
    from shello.remote.host import RemoteHost

# Known before the shell has answered, and when it never does.
BUILTINS = words("""
    . : [ [[ alias bg bind break builtin case cd command compgen complete continue declare dirs
    disown echo enable eval exec exit export false fc fg for function getopts hash help history if
    jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return select
    set shift shopt source test time times trap true type typeset ulimit umask unalias unset until
    wait while { !
""")
MAX_NAME_LENGTH = 255
_CMDLET = re.compile(r"[A-Za-z]+-[A-Za-z]+")


class CommandFinder:
    """Looks up names for one line only, so that a program installed a moment ago is found."""

    def __init__(self, cwd: str, path: str, vocabulary: Set[str], has_autocd: bool):
        self._has_autocd = has_autocd
        self._cwd = cwd
        self._path = os.pathsep.join(os.path.join(cwd, part) for part in path.split(os.pathsep))
        self._vocabulary = vocabulary
        self._kinds: dict[str, str] = {}

    def kind(self, name: str) -> str:
        """Returns what `name` is to the shell, in words; "" if it would not be found."""
        if name not in self._kinds:
            self._kinds[name] = self._look_up(name)
        return self._kinds[name]

    def is_file(self, name: str) -> bool:
        return "\0" not in name and os.path.lexists(self._absolute(name))

    def is_folder_to_enter(self, word: str) -> bool:
        """Whether a word alone on a line means a folder. A bare name does only with `autocd`."""
        is_path = "/" in word or word in ("..", "~")
        if not (is_path or self._has_autocd) or "\0" in word:
            return False
        return os.path.isdir(self._absolute("~/" if word == "~" else unquote(word)))

    def matches_file(self, pattern: str) -> bool:
        return self.is_file(pattern) or (
            "\0" not in pattern and any(glob.iglob(os.path.expanduser(pattern), root_dir=self._cwd))
        )

    def _look_up(self, name: str) -> str:
        if len(name) > MAX_NAME_LENGTH or "\0" in name:
            return ""
        if name in BUILTINS:
            return "part of the shell"
        if name in self._vocabulary or self._is_cmdlet(name):
            return "defined in your shell"
        if "/" in name or os.sep in name:
            return "a program" if shutil.which(self._absolute(name)) else ""
        return "a program" if shutil.which(name, path=self._path) else ""

    def _is_cmdlet(self, name: str) -> bool:
        """PowerShell ignores case."""
        return bool(_CMDLET.fullmatch(name)) and (
            name.lower() in self._vocabulary or name.title() in self._vocabulary
        )

    def _absolute(self, name: str) -> str:
        return os.path.join(self._cwd, os.path.expanduser(name) if name[:2] == "~/" else name)


class HostFinder(CommandFinder):
    """Looks up names in what the shell on another host has listed."""

    def __init__(self, host: "RemoteHost"):
        super().__init__("", "", host.programs, has_autocd=False)
        self._host = host

    def is_file(self, name: str) -> bool:
        return not re.search(r"[*?[]", name) and self._host.may_have(name)

    def is_folder_to_enter(self, word: str) -> bool:
        return ("/" in word or word in ("..", "~")) and self.is_file(word)

    def matches_file(self, pattern: str) -> bool:
        return self._host.may_have(pattern)

    def _look_up(self, name: str) -> str:
        if name in BUILTINS:
            return "part of the shell"
        is_program = self.is_file(name) if "/" in name else name in self._host.programs
        return f"a program on {self._host.name}" if is_program else ""
