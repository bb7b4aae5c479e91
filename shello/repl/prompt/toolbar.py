"""The text around the input: the header above it and the toolbar below."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from shello.paths import abbreviate_home
from shello.repl.routing import Lane, Route
from shello.text import one_line, replace_unprintable

if TYPE_CHECKING:
    from trust import Target

ARROW = "──└─⟩ "
CONTINUATION = "    · "
GREY = "ansibrightblack"
LANE_STYLES = {
    Lane.SHELL: "ansigreen bold",
    Lane.MODEL: "ansimagenta bold",
    Lane.SLASH: "ansicyan bold",
    Lane.NOWHERE: "ansiyellow bold",
}
_LANE_NAMES = {Lane.SLASH: "shello", Lane.NOWHERE: "held back"}
_MIN_DIRECTORY_WIDTH = 16
_MIN_MODEL_WIDTH = 8


class PromptStatus(NamedTuple):
    """What the header and the toolbar show of the session."""

    exit_code: int = 0
    model: str = ""
    mode: str = ""
    answering: bool = False  # the model's last message asked something
    suggested: tuple[str, ...] = ()  # the commands in its last answer
    host: str = ""  # that /on has moved to
    host_cwd: str = ""


def header(
    user: str, cwd: str, exit_code: int, targets: "Sequence[Target]", width: int, host: str = ""
) -> StyleAndTextTuples:
    """Returns the row above the input. If it is narrow, production stays and other targets go."""
    failure: StyleAndTextTuples = (
        [("", " "), ("ansired bold", f"✗ {exit_code}")] if exit_code else []
    )
    start: StyleAndTextTuples = [
        ("", "🌊 "),
        ("ansiyellow reverse bold", f" {replace_unprintable(host)} ")
        if host
        else ("ansigreen bold", replace_unprintable(user)),
        ("", " ["),
    ]
    directory = replace_unprintable(cwd if host else abbreviate_home(cwd))
    available = width - 2 - _width(start + failure)
    badges: StyleAndTextTuples = []
    for target in sorted(targets, key=lambda target: not target.production):
        name = replace_unprintable(f"{target.kind}:{target.name}")
        if target.production:
            reserved = min(get_cwidth(directory), _MIN_DIRECTORY_WIDTH)
            name = _tail(name, max(available - _width(badges) - reserved - len("  PROD  "), 0))
            badges += [("", " "), ("ansired reverse bold", f" PROD {name} ")]
        elif _width(badges) + get_cwidth(f"{directory} {name}") <= available:
            badges += [("", " "), (GREY, name)]
    directory = _tail(directory, max(available - _width(badges), _MIN_DIRECTORY_WIDTH))
    return [*start, ("ansiblue bold", directory), ("", "]"), *failure, *badges]


def toolbar(route: Route, status: PromptStatus, width: int) -> StyleAndTextTuples:
    """Returns the row under the input: where the line would go, the model and the mode."""
    left: StyleAndTextTuples = [(GREY, "a command or a question · /help")]
    if status.suggested and not route.reason:
        left = _suggestion(status.suggested, width // 2)
    elif route.reason:
        left = [(LANE_STYLES[route.lane], f"→ {_LANE_NAMES.get(route.lane, route.lane)}")]
        if route.private and route.lane is not Lane.NOWHERE:
            left.append(("ansiyellow", " (private)"))
        if route.suggestion:
            left.append(("", f" · Tab: {replace_unprintable(route.suggestion)}"))
        elif route.lane is Lane.NOWHERE:
            left.append((GREY, f" · {route.reason.partition(',')[0]}"))
        elif route.lane is not Lane.SLASH:
            other = Lane.MODEL if route.lane is Lane.SHELL else Lane.SHELL
            left.append((GREY, f" · Ctrl-T: {other}"))
    mode_style = "ansired bold" if status.mode == "yolo" else GREY
    mode: StyleAndTextTuples = [(GREY, " · "), (mode_style, status.mode)] if status.mode else []
    available = width - 1 - _width(left + mode)
    if available < _MIN_MODEL_WIDTH:
        return left
    model = _tail(replace_unprintable(status.model or "no model"), available - 2)
    return [*left, ("", " " * (available - get_cwidth(model))), (GREY, model), *mode]


def _suggestion(commands: Sequence[str], width: int) -> StyleAndTextTuples:
    more = f" (again: {len(commands) - 1} more)" if commands[1:] else ""
    command = one_line(commands[0], max(width - len(more), _MIN_MODEL_WIDTH))
    return [("ansicyan", "Ctrl-O"), (GREY, f" types: {command}{more}")]


def search_bar(query: str, is_failing: bool) -> StyleAndTextTuples:
    return [
        ("ansiyellow", "no match: " if is_failing else "history: "),
        ("bold", replace_unprintable(query)),
    ]


def _tail(text: str, width: int) -> str:
    if get_cwidth(text) <= width:
        return text
    text = text[-max(width, 1) :]
    while text and get_cwidth(text) >= width:
        text = text[1:]
    return "…" + text


def _width(fragments: StyleAndTextTuples) -> int:
    return sum(get_cwidth(fragment[1]) for fragment in fragments)
