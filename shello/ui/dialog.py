"""The approval dialog."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import Future

from prompt_toolkit import PromptSession
from prompt_toolkit.output import create_output
from rich import box
from rich.columns import Columns
from rich.console import Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from shello.agent.approval import Decision, Proposal
from shello.agent.approval_facts import approval_facts, approval_warnings, is_high_risk
from shello.interrupts import ignore_sigint
from shello.text import visible
from shello.ui.edits import diff_lines
from shello.ui.keyboard import Keyboard
from shello.ui.screen import Screen
from trust import Level

MAX_COMMAND_CHARS_IN_PANEL = 2000
STYLES = {"none": "", "warning": "yellow", "danger": "bold red"}


class ApprovalDialog:
    """An `Approver` that shows the proposal in a panel, and reads one key."""

    def __init__(self, screen: Screen, keyboard: Keyboard | None = None):
        self._screen = screen
        self._keyboard = keyboard or Keyboard(screen)

    def __call__(self, proposal: Proposal) -> Decision:
        self._screen.stop_animation()
        choices = _choices(proposal)
        panel = _panel(proposal, choices)
        if len(proposal.action) > MAX_COMMAND_CHARS_IN_PANEL:  # laying it out would take seconds
            self._screen.say(visible(proposal.action), "bold")
        key = self._keyboard.ask(lambda: self._screen.draw(panel), choices, "d")
        if key == "r":
            return Decision("deny", read_line("Tell the model why: "))
        if key == "e":
            edited = read_line("$ ", proposal.action)
            return Decision("edit", edited) if edited else Decision("deny")
        if key == "k":
            self._screen.done(f"Allowed from now on: {proposal.verdict.allow_pattern}")
            return Decision("always")
        return Decision("approve" if key == "a" else "deny")


def read_line(prompt: str, default: str = "", until: Future[None] | None = None) -> str:
    """Returns a line that the user types, or "" on Ctrl-D or once `until` is done."""
    session: PromptSession[str] = PromptSession(output=create_output(always_prefer_tty=True))

    async def leave_when_done() -> None:
        while until and not until.done():
            await asyncio.sleep(0.1)
        if until and not session.app.is_done:
            session.app.exit(result="")

    def start() -> None:
        session.app.create_background_task(leave_when_done())

    try:
        with ignore_sigint():
            line = session.prompt(prompt, default=default, handle_sigint=False, pre_run=start)
            return line.strip()
    except EOFError:
        return ""


def _choices(proposal: Proposal) -> dict[str, str]:
    verdict = proposal.verdict
    choices = {"a": "Approve", "d": "Deny"}
    if proposal.call_id:
        choices["r"] = "Deny with a reason"
    if proposal.editable:
        choices["e"] = "Edit"
    if verdict.allow_pattern and verdict.level is Level.ASK and not is_high_risk(proposal):
        choices["k"] = f"Always allow: {visible(verdict.allow_pattern)}"
    return choices


def _panel(proposal: Proposal, choices: dict[str, str]) -> Panel:
    """Returns the panel, with the facts last, where a long command cannot scroll them away."""
    facts = Table.grid(padding=(0, 1))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, value in _facts(proposal):
        facts.add_row(f"{label}:", value)
    labels = [
        Text.assemble((f"[{key.upper()}]", "bold"), f" {label}") for key, label in choices.items()
    ]
    keys = Columns(labels, padding=(0, 3))  # a narrow terminal parts no key from its label
    return Panel(
        Group(*diff_lines(proposal.preview), facts, *_warnings(proposal), "", keys),
        title=Text("⚠ COMMAND APPROVAL REQUIRED", "bold"),
        title_align="left",
        border_style="red" if is_high_risk(proposal) else "yellow",
        box=box.SQUARE,
    )


def _facts(proposal: Proposal) -> Iterator[tuple[str, Text]]:
    if len(proposal.action) > MAX_COMMAND_CHARS_IN_PANEL:
        yield "Command", Text(f"all {len(proposal.action):,} characters above", "bold")
    else:
        yield "Command", Text(visible(proposal.action), "bold")
    for label, pieces in approval_facts(proposal):
        yield label, Text.assemble(*((visible(text), STYLES[how]) for text, how in pieces))


def _warnings(proposal: Proposal) -> Iterator[Text]:
    for kind, text in approval_warnings(proposal):
        match kind:
            case "CRITICAL":
                yield Text(f"\n⚠ CRITICAL: {text}", "bold red")
            case "PRODUCTION":
                yield Text.assemble("\n", (" PRODUCTION ", "bold white on red"), f" {text}")
            case "UNSAFE":
                yield Text(f"\n⚠ {text}", "yellow")
