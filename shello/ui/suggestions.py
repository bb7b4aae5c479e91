"""Finds the commands that the model's last answer suggests."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from shello.conversation.events import Asked, CommandStarted, Event, Replied
from shello.text import visible
from shello.ui.answer import PARSER
from trust import holds_mask

MAX_SUGGESTIONS = 9
MAX_CANDIDATES = 40
MAX_COMMAND_CHARS = 4000
SHELL_LANGUAGES = ("sh", "bash", "zsh", "fish", "shell", "powershell", "pwsh", "cmd", "bat")
TRANSCRIPT_LANGUAGES = ("", "console", "shell-session", "terminal")  # these may hold output
_PROMPTED = r"(?m)^\$ ((?:.*\\\n)*.*)"
_SPANS_LINES = r"(?m)(?:[|&{(]|\bdo|\bthen) *$|<<|^(?:done|fi|esac|end)\b"
_ONE_COMMAND = r"(?:.*\\\n)*.+"


def suggested_commands(
    events: Sequence[Event], is_command: Callable[[str], bool]
) -> tuple[str, ...]:
    """Returns those in code blocks, then those in the text, with control characters escaped.

    What the user has run since is left out, and so is the mention of one that the model has run.
    """
    answer, run_since, run_before = "", set[str](), set[str]()
    for event in reversed(events):
        match event:
            case Asked():
                break
            case CommandStarted():
                (run_before if answer else run_since).add(event.command)
            case Replied(message=message) if not (answer or message.calls):
                answer = message.text
    candidates = [
        (command, is_certain)
        for command, is_certain in _candidates(answer, run_before)
        if len(command) <= MAX_COMMAND_CHARS and command not in run_since
    ]
    commands = dict.fromkeys(
        visible(command)
        for command, is_certain in candidates[:MAX_CANDIDATES]
        if not holds_mask(command) and (is_certain or is_command(command))
    )
    return tuple(commands)[:MAX_SUGGESTIONS]


def _candidates(answer: str, already_run: set[str]) -> Iterator[tuple[str, bool]]:
    """Yields each piece of code that may be a command, and whether it is marked as one."""
    tokens = PARSER.parse(answer)
    for block in (token for token in tokens if token.type in ("fence", "code_block")):
        language = block.info.strip().partition(" ")[0].lower()
        code = textwrap.dedent(block.content).strip()
        if language not in SHELL_LANGUAGES + TRANSCRIPT_LANGUAGES:
            continue
        if prompted := re.findall(_PROMPTED, code):
            yield from ((one.strip(), True) for one in prompted if one not in already_run)
        else:
            yield from ((one, language in SHELL_LANGUAGES) for one in _commands_in(code))
    for part in (part for token in tokens for part in token.children or ()):
        code = part.content.strip()
        # One word is mostly a name, even where a program has it too.
        if part.type == "code_inline" and " " in code and code not in already_run:
            yield code, False


def _commands_in(code: str) -> list[str]:
    """Splits a block into its commands, unless a part of it would mean something else alone."""
    lines = [line.strip() for line in re.findall(_ONE_COMMAND, code)]
    commands = [line for line in lines if line and not line.startswith("#")]
    has_open_quote = any(line.count("'") % 2 or line.count('"') % 2 for line in commands)
    if commands[1:] and (has_open_quote or re.search(_SPANS_LINES, code)):
        return [re.sub(r"\A(?:#.*\n+)+", "", code)]
    return commands
