"""Turns what follows a slash command into arguments for click, and writes its usage line."""

import re
import shlex
from typing import TypeVar

import click

from shello.commands.declaration import BackgroundFlag, ShellLineArgument, TextArgument, TextOption
from shello.errors import UsageError

P = TypeVar("P", bound=click.Parameter)

HELP_OPTIONS = ["-h", "--help"]
MAX_OPTIONS_IN_USAGE = 3
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'])++"""
_QUOTED = r""""([^"]*)"|'([^']*)'"""


def parse(command: click.Command, name: str, line: str, obj: object = None) -> click.Context:
    """Returns the context in which to invoke the command, with `line` as its arguments."""

    def context_for(words: list[str]) -> click.Context:
        return command.make_context(name, words, obj=obj, help_option_names=HELP_OPTIONS)

    flags = []
    if (background := _param(command, BackgroundFlag)) and line.endswith("&"):
        line, flags = line.removesuffix("&").strip(), background.opts[:1]
    if text := _param(command, TextArgument):
        return context_for([*flags, *_split_around_text(command, text, line)])
    if shell_line := _param(command, ShellLineArgument):
        options, *rest = re.split(r"(?:^|\s)--(?:\s+|$)", line, maxsplit=1)
        words = [*flags, *split_words(options)]
        if options or not rest:
            context = context_for(words.copy())
            if stray := context.params[str(shell_line.name)]:
                raise click.UsageError(f"Cannot read '{stray}'. Put -- before CMD.", context)
        return context_for([*words, "--", *rest])
    return context_for([*flags, *split_words(line)])


def split_words(line: str) -> list[str]:
    """Splits as a shell would, but keeps backslashes: these words are mostly patterns."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError as error:
        raise UsageError(f"{error}.") from error


def takes_text(command: click.Command) -> bool:
    """Whether part of the command's line is taken as typed, and not split into words."""
    return bool(_param(command, TextArgument) or _param(command, ShellLineArgument))


def usage_line(context: click.Context) -> str:
    """Returns the command and its arguments in one line, such as `/show [ID] [OPTIONS]`."""
    command, options = context.command, listed_options(context.command)
    pieces = [context.command_path]
    shell_line = _param(command, ShellLineArgument)
    for param in command.params:
        if param is not shell_line:
            pieces += param.get_usage_pieces(context)
    if len(options) > MAX_OPTIONS_IN_USAGE:
        pieces.append("[OPTIONS]")
    else:
        pieces += (_option_usage(option, context) for option in options)
    if shell_line:
        pieces += shell_line.get_usage_pieces(context)
    if isinstance(command, click.Group):
        verbs = "|".join(name for name, verb in command.commands.items() if not verb.hidden)
        pieces.append(f"[{verbs} ...]")
    if _param(command, BackgroundFlag):
        pieces.append("[&]")
    return " ".join(pieces)


def listed_options(command: click.Command) -> list[click.Option]:
    """Returns the options that the command's help lists, apart from `--help`."""
    return [p for p in command.params if isinstance(p, click.Option) and not p.hidden]


def _option_usage(option: click.Option, context: click.Context) -> str:
    value = "" if option.is_flag else f" {option.make_metavar(context)}"
    return f"[{option.opts[0]}{value}]"


def _param(command: click.Command, kind: type[P]) -> P | None:
    return next((param for param in command.params if isinstance(param, kind)), None)


def _split_around_text(command: click.Command, argument: TextArgument, line: str) -> list[str]:
    """Takes options only from the two ends of the line, and so never out of the text's middle."""
    if line in HELP_OPTIONS:
        return [line]
    options = [option for option in listed_options(command) if not isinstance(option, TextOption)]
    words, text = _take_leading(options, line)
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    for _ in range(arguments.index(argument)):
        if word := re.match(rf"({_WORD})(?:\s+|$)", text):
            between, text = _take_leading(options, text[word.end() :])
            words += split_words(word[1]) + between
    if argument is not arguments[-1] and text.startswith(("'", '"')):
        return [*words, *split_words(text)]
    text, trailing = _take_trailing(options, text)
    if text_option := _param(command, TextOption):
        text, *value = re.split(rf"(?:^|\s)(?:{_names([text_option])})[ =]", text, maxsplit=1)
        text, between = _take_trailing(options, text.rstrip())
        trailing += between + [f"{text_option.opts[0]}={_unquoted(one)}" for one in value]
    if options and re.match(r"--\w", text):
        return text.split()[:1]  # a mistyped option, which click will name
    text = text if argument.keep_quotes else _unquoted(text)
    return [*words, *trailing, "--", text] if text else [*words, *trailing]


def _take_leading(options: list[click.Option], line: str) -> tuple[list[str], str]:
    found = re.match(rf"(?:{_option_pattern(options)}(?:\s+|$))+", line)
    return (split_words(found[0]), line[found.end() :]) if found else ([], line)


def _take_trailing(options: list[click.Option], line: str) -> tuple[str, list[str]]:
    words: list[str] = []
    for _ in options:
        if found := re.search(rf"\s{_option_pattern(options)}$", line):
            line, words = line[: found.start()].rstrip(), split_words(found[0]) + words
    return line, words


def _option_pattern(options: list[click.Option]) -> str:
    """Returns a regular expression for any one of the options, with its value."""
    flags = _names([option for option in options if option.is_flag])
    valued = _names([option for option in options if not option.is_flag])
    return rf"(?:(?:{valued})(?:=|\s+){_WORD}|{flags})"


def _names(options: list[click.Option]) -> str:
    return "|".join(re.escape(name) for option in options for name in option.opts) or "(?!)"


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(_QUOTED, text.strip())
    return (quoted[1] or quoted[2] or "") if quoted else text.strip()
