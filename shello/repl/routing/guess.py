"""Routes a line that carries no prefix."""

from collections.abc import Callable

from shello.repl.routing import lexicon, operands, programs, typos
from shello.repl.routing.finder import CommandFinder
from shello.repl.routing.missing import is_plain_command
from shello.repl.routing.passwords import is_bare_token, is_password
from shello.repl.routing.prose import ProseCheck, check_prose
from shello.repl.routing.route import Lane, Route
from shello.text import clip, replace_unprintable

_ANSWERS = lexicon.words("""
    y n yes no ok okay sure continue wait stop go skip cancel abort true false both all none next
    last first more
""")
MAX_QUOTE_LENGTH = 30


def guess(
    text: str, finder: CommandFinder, finder_after_rc: Callable[[], CommandFinder], answering: bool
) -> Route:
    """Returns the route of a line: to the shell if it reads as a command.

    `finder_after_rc` waits for the rc files, so it is called only when an alias could matter.
    """
    if answering and _is_answer(text, finder):
        return Route(Lane.MODEL, text, "it answers the model's question")
    check = check_prose(text, finder)
    is_lone = text == check.program
    may_be_alias = not check.prose and not typos.is_english(check.program.lower())
    if not check.kind and (may_be_alias or (is_lone and finder.is_file(text))):
        finder = finder_after_rc()
        check = check_prose(text, finder)
    if is_lone and not finder.kind(text) and finder.is_folder_to_enter(text):
        return Route(Lane.SHELL, text, f"{_quote(text)} is a folder")
    if text.startswith("@") and finder.is_file(text[1:]):
        return Route(Lane.MODEL, text, "it shows the model a file")
    if check.kind and text.startswith(programs.TAKE_SEARCH_WORDS):
        return Route(Lane.SHELL, text, "it searches for the words that follow")
    if is_password(text, check, finder):
        return _held_back(text, "it looks like a password")
    route = _route_for(text, check, finder)
    if route.lane is Lane.MODEL and not answering and is_bare_token(text):
        return _held_back(text, "one unknown word may be a password")
    return route


def _held_back(text: str, why: str) -> Route:
    reason = f"{why}, so it was not sent or saved; ? sends it, ! runs it"
    return Route(Lane.NOWHERE, text, reason, private=True)


def _route_for(text: str, check: ProseCheck, finder: CommandFinder) -> Route:
    if not check.kind:
        return _not_found(text, check, finder)
    if check.prose:
        return Route(Lane.MODEL, text, f"{_quote(check.prose)} reads as a sentence")
    subject = _quote(check.program) if check.program else "it"
    return Route(Lane.SHELL, text, f"{subject} is {check.kind}")


def _is_answer(text: str, finder: CommandFinder) -> bool:
    """One word may be any of the choices offered, such as `reboot` or `test`."""
    word = operands.bare_word(text)
    if not word or word in programs.NEVER_ANSWERS:
        return False
    is_alias = finder.kind(text) == "defined in your shell"
    return word in _ANSWERS or not is_alias


def _not_found(text: str, check: ProseCheck, finder: CommandFinder) -> Route:
    name = check.program
    if not name:
        return Route(Lane.MODEL, text, "it holds no command")
    before, _, after = text.partition(name)
    following = next(iter(after.split(maxsplit=1)), "")
    if "\n" not in text and (program := typos.intended_program(name, following, finder)):
        suggestion = before + program + after
        if not check_prose(suggestion, finder).prose:
            return Route(Lane.NOWHERE, text, f"{_quote(name)} is not a command", suggestion)
    if not check.prose and is_plain_command(text):
        return Route(Lane.SHELL, text, f"{_quote(name)} is used as a program, but is not installed")
    return Route(Lane.MODEL, text, f"{_quote(name)} is not a command")


def _quote(word: str) -> str:
    return f"“{replace_unprintable(clip(word, MAX_QUOTE_LENGTH))}”"
