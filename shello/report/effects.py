"""Tells the commands that changed something from those that only read, and finds the probes.

The gate asks about whatever it cannot prove harmless. A report must not call all of that a
change, so it reads such a command's verb. This only words a report, and never allows anything.
"""

import re
from functools import cache, lru_cache
from typing import Literal

import trust
from commandline.commands import CommandWords, program_name
from commandline.tokens import tokens, unquote
from commandline.wrappers import unwrapped_commands
from shello.conversation.events import CommandStarted

Effect = Literal["read", "unknown", "change"]

_CHANGES = re.compile(  # as a program, a verb or the first word of one
    r"(add|annotate|apply|attach|chmod|chown|commit|cordon|cp|create|del|delete|deploy|destroy"
    r"|detach|disable|down|drain|enable|expire|failover|flush\w*|install|kill|killall|label|ln"
    r"|merge|modify|mv|patch|pause|pkill|promote|prune|purge|push|put|reboot|reload|remove|replace"
    r"|reset|restart|restore|resume|revert|rm|rollback|scale|set|shutdown|start|stop|taint|tee"
    r"|terminate|touch|truncate|uncordon|undo|uninstall|up|update|upgrade|write)([-_][a-z_-]+)?"
)
_READS = re.compile(
    r"(describe|get|history|inspect|list|logs|ls|read|search|show|status|top)([-_][a-z_-]+)?"
)
_SQL_WRITE = re.compile(
    r"(?i)(?:^|[\s;(=])(update\s+\S+\s+set|insert\s+into|delete\s+from|kill\s+(?:query\s+)?\d"
    r"|(?:alter|create|drop)\s+(?:unique\s+)?(?:database|index|role|schema|system|table|user|view)"
    r"|truncate\s|vacuum|reindex|set\s+global|pg_(?:terminate|cancel|reload|promote|drop)\w*\()"
)
_SQL_READ = re.compile(
    r"(?is)(?:\s*(?:select\b[^;(]*|(?:select|with)\b[^;]*\bfrom\b[^;]*"
    r"|(?:show|explain|describe)\b[^;]*)(?:;\s*|$))+"
)
_WRITING_OPTION = re.compile(r"^(sed|perl) (.* )?-\w?i|^curl .*(-X|--request) ?(PUT|PATCH|DELETE)")
_TO_A_FILE = re.compile(r"(?<![2>])>++ *+(?!&|/tmp/|/dev/(null|std))")
_FOLDER = re.compile(r"[\w./~-]*/|(?:[./]*/)?\.\.")
_PROBE = re.compile(
    r"curl (.* )?(-[a-zA-Z]*f|--fail)|(wget|ping|pg_isready|grpc.health.probe) |nc (.* )?-\w*z"
    r"|systemctl (.* )?is-active|kubectl (.* )?(rollout status|wait) "
    r"|((ba)?sh |python3? )?(\S*[/_-])?(health(check)?|smoke|probe|check)([_.-]\S*)?( |$)"
)


def effect_of(started: CommandStarted) -> Effect:
    if not started.changes:
        return "read"
    effect = _effect_of_line(started.command)
    return "change" if effect == "unknown" and started.call_id.startswith("step ") else effect


@lru_cache(maxsize=4096)
def is_probe(line: str) -> bool:
    """Returns whether a line's exit code says if a service works, as that of `curl -f` does."""
    commands = list(unwrapped_commands(line))
    return len(commands) == 1 and bool(_PROBE.match(" ".join(_words_of(commands[0]))))


@lru_cache(maxsize=4096)
def _effect_of_line(line: str) -> Effect:
    if tool := re.match(r"mcp__\S+?__(\S+)", line):
        is_read = _READS.fullmatch(tool[1])
        return "change" if _CHANGES.fullmatch(tool[1]) else "read" if is_read else "unknown"
    commands, writes = list(unwrapped_commands(line)), bool(_TO_A_FILE.search(line))
    effects = {_effect_of_command(one, writes and one.is_redirected) for one in commands}
    outside_quotes = " ".join(token.text for token in tokens(line) if token.text[0] not in "'\"")
    if _TO_A_FILE.search(outside_quotes) and not any(one.is_redirected for one in commands):
        effects.add("unknown")  # as in `(…) > file`
    if effects == {"read"} or not _gate().judge(line).changes:
        return "read"
    return "change" if "change" in effects else "unknown"


def _effect_of_command(command: CommandWords, writes_file: bool) -> Effect:
    program, *arguments = words = _words_of(command)
    texts = [*arguments, command.input_text]
    if program in ("ssh", "shello") and " " in words[-1]:  # a whole line, for other machines
        return _effect_of_line(words[-1])
    if not arguments and _FOLDER.fullmatch(command.words[0]) and not writes_file:  # by `autocd`
        return "read"
    if program in ("echo", "printf", "cat") and writes_file:
        return "change"
    is_harmless = not _gate().judge(" ".join(command.words)).changes
    if is_harmless and not (writes_file or command.substitutions):
        return "read"
    if any(map(_SQL_WRITE.search, texts)) or _WRITING_OPTION.search(" ".join(words)):
        return "unknown" if is_harmless else "change"
    is_plain = not command.substitutions
    if is_plain and any(" " in text and _SQL_READ.fullmatch(text) for text in texts):
        return "read"
    for before, word in zip(["", *words], words, strict=False):
        if _CHANGES.fullmatch(word) and not is_harmless and not _may_be_a_value(before, words):
            return "change"
        if _READS.fullmatch(word) and is_plain and not before.startswith("-"):
            return "read"
    return "unknown"


def _may_be_a_value(before: str, words: list[str]) -> bool:
    """Whether the word after `before` may be an option's, as in `-n deploy get pods`."""
    return before.startswith("-") and before != "--" and any(map(_READS.fullmatch, words))


def _words_of(command: CommandWords) -> list[str]:
    return [program_name(command.words[0]), *map(unquote, command.words[1:])]


@cache
def _gate() -> "trust.Gate":
    return trust.Gate(trust.GatePolicy())
