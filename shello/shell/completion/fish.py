"""Asks a fish that is kept waiting, so that no Tab waits for `config.fish` to load."""

import contextlib
import os
import signal
import subprocess
import threading

from shello.processes import Child, signal_group
from shello.shell.completion.replies import ReplyChannel
from shello.shell.completion.words import distinct, escape, last_word, split_lead
from shello.shell.scripts import SCRIPTS
from shello.shell.state import ShellState
from shello.shell.user_shell import TabCandidate

_NO_SPACE_AFTER = tuple("/=@:.,-")  # as in fish


class FishCompleter:
    """Keeps one fish for completions, and starts another when the environment has changed."""

    def __init__(self, program: str, state: ShellState) -> None:
        self._program = program
        self._state = state
        self._replies = ReplyChannel()
        self._child: Child | None = None
        self._env: dict[str, str] = {}
        self._changing = threading.RLock()

    def start(self) -> Child:
        """Returns a fish that has the present environment."""
        with self._changing:
            if not self._child or self._child.poll() is not None or self._env != self._state.env:
                self._stop()
                self._env = self._state.env.copy()
                script = (SCRIPTS / "complete.fish").read_text()
                self._child = subprocess.Popen(
                    [self._program, "--interactive", "-c", script],
                    bufsize=0,
                    cwd=self._state.nearest_directory(),
                    env=self._env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            return self._child

    def complete(self, line: str) -> list[TabCandidate] | None:
        rows = self._replies.ask(lambda request: self._send(request, line))
        return None if rows is None else distinct(_candidate(row, last_word(line)) for row in rows)

    def close(self) -> None:
        self._replies.close()
        self._stop()

    def _send(self, request: str, line: str) -> bool:
        fields = self._replies.path, request, self._state.cwd, line.replace("\0", "")
        with contextlib.suppress(OSError):
            if self._replies.has_killed:
                self._stop()
            requests = self.start().stdin
            assert requests
            return bool(requests.write(os.fsencode("\0".join(fields) + "\0")))
        return False

    def _stop(self) -> None:
        with self._changing:
            if child := self._child:
                self._child = None
                with child:  # closes its input, and waits
                    if child.poll() is None:
                        signal_group(child.pid, signal.SIGKILL)


def _candidate(row: str, word: str) -> TabCandidate:
    """fish lists whole words: the part that was typed as it was typed, and the rest unquoted."""
    text, _, description = row.partition("\t")
    label = text[text.rstrip("/").rfind("/") + 1 :] if "/" in word else text
    end = "" if text.endswith(_NO_SPACE_AFTER) else " "
    if text.startswith(word) and not word.startswith(("'", '"')):
        kept, rest = word, text[len(word) :]
    else:
        kept, rest = split_lead(text)
    return TabCandidate(kept + escape(rest) + end, len(word), label, description)
