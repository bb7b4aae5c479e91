"""Questions for `setup` and `config`, one line each, so that they work on any terminal or pipe."""

import getpass
import os
import re
import sys
from collections.abc import Callable, Mapping

import click

from shello.errors import UsageError
from shello.interrupts import interruptible_input
from shello.text import visible

MAX_SHOWN = 20


def say(text: str = "", color: str | None = None) -> None:
    click.echo(styled(visible(text), color))


def styled(text: str, color: str | None) -> str:
    return click.style(text, fg=color) if color and not os.environ.get("NO_COLOR") else text


def ask(
    question: str,
    default: str | None = None,
    check: Callable[[str], object] = str,
    *,
    hidden: bool = False,
) -> str:
    """Asks until `check` raises no ValueError. An empty answer takes the default, if any."""
    prompt = visible(f"{question} [{default}]: " if default else f"{question}: ")
    while True:
        answer = _read(prompt, hidden).strip() or default
        try:
            if answer:
                check(answer)
        except ValueError as error:
            say(f"  {error}", "yellow")
        else:
            if answer is not None:
                return answer


def confirm(question: str, *, default: bool = False) -> bool:
    answer = ask(f"{question} [{'Y/n' if default else 'y/N'}]", "", _check_yes_or_no)
    return answer.lower().startswith("y") if answer else default


def _check_yes_or_no(answer: str) -> None:
    if answer.lower() not in ("y", "yes", "n", "no"):
        raise ValueError("type y or n")


def choose(question: str, options: Mapping[str, str], default: str) -> str:
    """Takes a number or a name from `options`, which maps names to the lines that are shown."""
    by_answer = {str(number): name for number, name in enumerate(options, 1)}
    for number, name in by_answer.items():
        click.echo(f"  {number:>2}. {options[name]}")
    default_number = str(list(options).index(default) + 1)
    by_answer = {name.lower(): name for name in options} | by_answer

    def check(answer: str) -> None:
        if answer.lower() not in by_answer:
            raise ValueError(f"type a number from 1 to {len(options)}")

    return by_answer[ask(question, default_number, check).lower()]


def search(
    question: str, names: list[str], default: str | None, check: Callable[[str], object]
) -> str:
    """Picks from a list that may be long. A name that is not on it is taken as typed."""
    matches, previous = names, None
    while True:
        shown = matches[:MAX_SHOWN]
        for number, name in enumerate(shown, 1):
            say(f"  {number:>2}. {name}")
        if len(matches) > len(shown):
            say(f"      and {len(matches) - len(shown)} more: type part of a name to narrow them")
        is_narrowed = previous is not None or not default
        suggested = shown[0] if shown and shown == matches and is_narrowed else default
        answer = ask(question, suggested, check)
        if answer in names or answer in (default, previous):
            return answer
        if re.fullmatch("[0-9]{1,2}", answer) and 1 <= int(answer) <= len(shown):
            return shown[int(answer) - 1]
        words = answer.lower().split()
        matches = [name for name in names if all(word in name.lower() for word in words)]
        if not matches:
            return answer
        previous = answer  # typing it again insists on it


def _read(prompt: str, hidden: bool) -> str:
    try:
        if not sys.stdin.isatty():
            answer = input(prompt)
            click.echo()
            return answer
        return getpass.getpass(prompt) if hidden else interruptible_input(prompt)
    except EOFError:
        click.echo()
        raise UsageError(
            "The input ended, and nothing was changed. In a script, use `shello config set`, "
            "or OPENAI_API_KEY and SHELLO_MODEL."
        ) from None
