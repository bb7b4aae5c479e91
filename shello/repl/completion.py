"""What Tab offers: the shell's own completions, or else programs, paths, variables and cache ids,
and slash commands with their options."""

import os
import re
from collections.abc import Iterable, Iterator

from shello.commands.registry import SLASH_COMMANDS
from shello.remote.listing import names_in
from shello.repl.routing.finder import BUILTINS
from shello.repl.session import Session
from shello.repl.slash import complete_slash_command
from shello.shell.completion.words import (
    SPECIAL,
    escape,
    last_command,
    last_word,
    resolve,
    split_lead,
)
from shello.shell.user_shell import TabCandidate

_TAKE_COMMAND = frozenset({"sudo", "time", "watch", "xargs", "which", "man"})
_TAKE_FOLDER = frozenset({"cd", "pushd", "rmdir"})
_BEFORE_TARGET = re.compile(r"[<>]$")
_BEFORE_TABLE = re.compile(r"(?i)\b(?:from|join|describe|summarize) +$")
_BEFORE_COLUMN = re.compile(
    r"(?i)(?:\b(?:select|distinct|where|by|having|on|and|or|not|when|then|else) +|[(,=<>+|] *"
    r"| [-*/] +(?<!select \* )|\b(?:log|cmd_\d+|[a-z])\.)$"
)
_SQL_NAME = re.compile(r'(?:(?<![^\s(,])"[\w.-]*|\w*)$')


class Completer:
    """Finds the completions for the word before the cursor."""

    def __init__(self, session: Session):
        self._session = session
        self._state = session.workspace.state
        self._shell = session.shell
        self._host = session.workspace.host

    def between(self, line: str, after: str) -> list[TabCandidate]:
        """`line` ends at the cursor, and `after` follows it."""
        line = re.sub(r"^\s*!(?! )", "", line)
        word = last_word(line, "|&;()<>=")
        before = line.removesuffix(word)
        if not before and word.startswith("/") and (found := list(self._slash_commands(word))):
            return found
        if word.startswith("$") and "/" not in word:
            return _offer(word, [f"${name}" for name in list((self._host or self._state).env)])
        if before.lstrip().partition(" ")[0] in SLASH_COMMANDS:
            return self._slash_arguments(before, word, after)
        if word.startswith("@") and (found := list(self._paths(word[1:], only_folders=False))):
            return found  # an image for a question
        command = last_command(before).split()
        if command and not _BEFORE_TARGET.search(command[-1]) and not line.startswith("?"):
            offered = self._shell.complete(line)
            if offered is not None:
                return offered or self._ids(word)
        if (
            _TAKE_COMMAND.issuperset(command)
            and not word.startswith((".", "~"))
            and "/" not in word
        ):
            found = _offer(word, self._commands(word)) if word else []
            return found or (list(self._paths(word, only_folders=True)) if word else [])
        return [*self._ids(word), *self._paths(word, not _TAKE_FOLDER.isdisjoint(command[:1]))]

    def _ids(self, word: str) -> list[TabCandidate]:
        return _offer(word, self._session.cache_ids() if word.startswith("cmd") else [])

    def _slash_arguments(self, before: str, word: str, after: str) -> list[TabCandidate]:
        name, _, arguments = before.lstrip().partition(" ")
        if name == "/query" and (found := self._sql_names(arguments + word, after)):
            return found
        items = complete_slash_command(before, word, self._session)
        if all(item.type == "plain" for item in items):
            return [TabCandidate(f"{i.value} ", len(word), i.value, i.help or "") for i in items]
        if command := re.split(r"(?:^| )-- ", arguments + word, maxsplit=1)[1:]:
            return self.between(command[0], after)
        return [*self._ids(word), *self._paths(word, only_folders=False)]

    def _sql_names(self, sql: str, after: str) -> list[TabCandidate]:
        from shello.repl.query_columns import columns_for

        word = next(_SQL_NAME.finditer(sql))[0]
        before = sql.removesuffix(word)
        if _BEFORE_TABLE.search(before):
            return _offer(word, ["log", *self._session.cache_ids()])
        if not _BEFORE_COLUMN.search(before):
            return []
        columns = columns_for(before + after, self._session)
        start = word.lstrip('"').lower()
        return [
            TabCandidate(name, len(word), name, kind)
            for name, kind in columns.items()
            if name.lstrip('"').lower().startswith(start)
        ]

    def _slash_commands(self, word: str) -> Iterator[TabCandidate]:
        for name, entry in SLASH_COMMANDS.items():
            if name.startswith(word):
                yield TabCandidate(name + " ", len(word), name, entry.summary)
        for name, note in self._session.runbooks().items():
            if f"/{name}".startswith(word) and f"/{name}" not in SLASH_COMMANDS:
                yield TabCandidate(f"/{name} ", len(word), f"/{name}", note.description)

    def _commands(self, prefix: str) -> list[str]:
        names = set(BUILTINS | self._shell.vocabulary())
        path = self._state.env.get("PATH", os.defpath)
        for folder in () if self._host else path.split(os.pathsep):
            for entry in _entries(os.path.join(self._state.cwd, folder), prefix):
                if os.access(entry, os.X_OK) and not SPECIAL.search(entry.name):
                    names.add(entry.name)
        return sorted(name for name in names if name.isprintable())

    def _paths(self, word: str, only_folders: bool) -> Iterator[TabCandidate]:
        lead, folder, prefix = self._split(word)
        if self._host:
            labels = names_in(self._host, lead, folder, prefix)
        else:
            entries = _entries(resolve(lead, folder, self._state), prefix)
            labels = [entry.name + "/" * os.path.isdir(entry) for entry in entries]
        for label in labels:
            name, is_folder = label.removesuffix("/"), label.endswith("/")
            is_hidden = name.startswith(".") and not prefix
            if name.isprintable() and not is_hidden and (is_folder or not only_folders):
                text = lead + self._quote(folder + name) + ("/" if is_folder else " ")
                yield TabCandidate(text, len(word), label)

    def _split(self, word: str) -> tuple[str, str, str]:
        """Returns a leading `~/` or `$NAME/`, the folders after it, and the start of a name."""
        lead, rest = split_lead(word)
        if self._shell.dialect == "bash":
            rest = re.sub(r"""\\(.)|["']""", r"\1", rest)
        else:
            rest = rest.replace("\\", "/").replace('"', "").replace("'", "")
        folder, slash, prefix = rest.rpartition("/")
        return lead, folder + slash, prefix

    def _quote(self, path: str) -> str:
        if self._shell.dialect == "bash" or not SPECIAL.search(path):
            return escape(path)
        return f'"{path}"' if self._shell.dialect == "cmd" else "'" + path.replace("'", "''") + "'"


def _offer(word: str, names: Iterable[str]) -> list[TabCandidate]:
    return [TabCandidate(name + " ", len(word), name) for name in names if name.startswith(word)]


def _entries(folder: str, prefix: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            found = [entry for entry in entries if entry.name.startswith(prefix)]
    except (OSError, ValueError):
        return []
    return sorted(found, key=lambda entry: entry.name)
