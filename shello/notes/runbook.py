"""A runbook that can be run: a note with `parameters`, whose `sh` blocks are its steps."""

import json
import re
import shlex
import textwrap
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from commandline.commands import program_name
from commandline.tokens import tokens
from commandline.wrappers import WRAPPERS
from shello.errors import UsageError
from shello.text import escaped, printable

NAME = r"[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*"  # of a runbook, or of a parameter
_BLOCK = r"(?ms)^[ \t]*(`{3,})[ \t]*(\w*)[^\n`]*\n(.*?)^[ \t]*\1`*[ \t]*$"
_SHELL_BLOCKS = ("sh", "bash", "shell")
_PLACEHOLDER = r"\{\{(?P<name>[\w-]+)\}\}"
_WHOLE_ARGUMENT = rf"""(?P<flag>--[\w-]+=)?(?P<quote>["']?){_PLACEHOLDER}(?P=quote)"""
# No shell or query language gives these a meaning, within quotes or outside.
_PLAIN = r"[\w./][\w./:@+=-]*"
# These take the quotes off an argument and read it again, as the wrappers that run text do.
_READ_AGAIN = ("xargs", "parallel", "trap", "alias", "let", "declare", "typeset", "[[")
_BEFORE_PROGRAM_OR_FLAG = r"(^|[|;&(\n]|\bsudo)\s*$|\s--?$"


class RunbookStep(NamedTuple):
    purpose: str
    command: str


def steps_in(body: str) -> list[RunbookStep]:
    """Returns each shell block, with the line above it."""
    steps, end = [], 0
    for block in re.finditer(_BLOCK, body):
        above = body[end : block.start()].strip().rpartition("\n")[2]
        if block[2] in _SHELL_BLOCKS and (command := textwrap.dedent(block[3]).strip()):
            steps.append(RunbookStep(re.sub(r"^[\s#*-]*(\d+\.\s+)?", "", above), command))
        end = block.end()
    return steps


def runbook_text(
    name: str, description: str, parameters: Mapping[str, str], steps: Sequence[RunbookStep]
) -> str:
    """Returns a runbook's file, with a placeholder for each parameter's value in the steps."""
    written = "".join(step.command for step in steps)
    names = {value: key for key, value in parameters.items() if f"{{{{{key}}}}}" not in written}
    body = ""
    for number, (purpose, command) in enumerate(steps, 1):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", command))])
        body += (
            f"\n{number}. {purpose}\n\n{fence}sh\n{_with_placeholders(command, names)}\n{fence}\n"
        )
    used = [
        f"\n  {key}: {json.dumps(value, ensure_ascii=False)}"
        for value, key in names.items()
        if f"{{{{{key}}}}}" in body
    ]
    front = f"name: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}"
    return printable(f"---\n{front}\nparameters:{''.join(used) or ' {}'}\n---\n{body}")


def _with_placeholders(command: str, names: Mapping[str, str]) -> str:
    def placeholder(found: re.Match[str]) -> str:
        is_argument = not re.search(_BEFORE_PROGRAM_OR_FLAG, command[: found.start()])
        return f"{{{{{names[found[0]]}}}}}" if is_argument else found[0]

    values = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{values})(?!\w)", placeholder, command) if names else command


def filled(command: str, values: Mapping[str, str], dialect: str) -> str:
    """Returns the command with its arguments, which stay text. Raises UsageError if one cannot.

    A plain value may stand anywhere. Any other is quoted, and so must be a whole argument that no
    second shell will read.
    """
    for name, value in values.items():
        if value[:1] in ("", "-") or not value.isprintable():
            problem = "is empty, starts like an option, or holds a control character"
            raise UsageError(f"Not run: {name} ('{escaped(value)}') {problem}.")

    def plain(found: re.Match[str]) -> str:
        if (name := found["name"]) not in values:
            return found[0]  # as in a Go template
        if not re.fullmatch(_PLAIN, values[name]):
            raise UsageError(
                f"Not run: in `{command}`, {name} could be read as code. "
                "There it takes only letters, digits and ./:@+=-_"
            )
        return values[name]

    command = re.sub(r"\{\{ *([\w-]+) *\}\}", lambda m: _tight(m, values), command)
    words = [token for token in tokens(command) if token.kind == "word"]
    text, end = "", 0
    if dialect == "bash" and not any(_reads_again(word.text) for word in words):
        for word in words:
            if (whole := re.fullmatch(_WHOLE_ARGUMENT, word.text)) and whole["name"] in values:
                text += re.sub(_PLACEHOLDER, plain, command[end : word.start])
                text += (whole["flag"] or "") + shlex.quote(values[whole["name"]])
                end = word.start + len(word.text)
    return text + re.sub(_PLACEHOLDER, plain, command[end:])


def _tight(placeholder: re.Match[str], names: Container[str]) -> str:
    """Returns `{{ name }}` as one word."""
    return f"{{{{{placeholder[1]}}}}}" if placeholder[1] in names else placeholder[0]


def _reads_again(word: str) -> bool:
    wrapper = WRAPPERS.get(program_name(word))
    return word in _READ_AGAIN or bool(wrapper and (wrapper.joins_words or wrapper.script_flags))
