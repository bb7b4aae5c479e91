"""`shello -p`: the answer goes to stdout, and all else to stderr."""

import json
import os
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import closing

import msgspec

from shello.agent.approval import Approver
from shello.agent.loop import Agent
from shello.agent.outcome import Outcome
from shello.agent.progress import Progress
from shello.agent.recording import Recording
from shello.agent.tools import standard_toolbox
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.conversation.cost import cost_of
from shello.conversation.events import (
    Citation,
    Cited,
    CommandFinished,
    Event,
    Judged,
    Replied,
    TurnEnded,
)
from shello.errors import UsageError
from shello.providers import Notice
from shello.settings import load_settings
from shello.shell import ShellState
from shello.text import printable
from shello.ui import Screen
from shello.ui.history import draw_digest, draw_last_failure, warn_of_unknown_outcomes
from shello.ui.output import draw_citations
from shello.ui.turn import TurnView

CHUNK_BYTES = 1 << 20
STDIN_REMINDER_SECONDS = 2


def answer(
    question: str, *, as_json: bool, yolo: bool, resume: str | None, model: str | None
) -> int:
    """Asks the model one question, prints its answer, and returns the exit code."""
    if not question.strip():
        raise UsageError("-p needs a question.")
    settings = load_settings()
    screen = Screen(stderr=True)
    workspace = Workspace(
        settings, ShellState.inherit(), approver=terminal_approver(screen), yolo=yolo, model=model
    )
    with closing(workspace):
        agent = Agent(workspace, standard_toolbox(workspace))
        if settings.unaccepted:
            screen.warn(settings.unaccepted.warning())
        if resume:
            for warning in workspace.resume(resume):
                screen.warn(warning)
            warn_of_unknown_outcomes(screen, workspace.conversation.record)
        start = len(workspace.conversation.record)
        piped = _record_stdin(workspace, screen)
        if workspace.models.endpoint is None:
            _show_without_model(workspace, screen, piped)
        workspace.models.current()

        outcome = Outcome()
        warnings: list[str] = []
        TurnView(screen, workspace.outputs, answers=False).follow(
            _collecting_warnings(outcome.watch(agent.ask(question)), warnings)
        )
        turn = workspace.conversation.record[start:]
        if as_json:
            _print_json(turn, workspace.conversation.id, warnings)
        else:
            _print_text(turn, screen)
        if workspace.conversation.problem:
            screen.warn(workspace.conversation.problem)
        workspace.expire_old_conversations()
        return outcome.exit_code


def terminal_approver(screen: Screen) -> Approver | None:
    """Returns the approval dialog, or None if nobody is at a terminal to answer it."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    from shello.ui.dialog import ApprovalDialog

    return ApprovalDialog(screen)


def _collecting_warnings(
    events: Generator[Progress, None, None], warnings: list[str]
) -> Generator[Progress, None, None]:
    """Adds each notice to `warnings`, since a script that reads JSON does not read stderr."""
    with closing(events):
        for event in events:
            if isinstance(event, Notice):
                warnings.append(event.text)
            yield event


def _record_stdin(workspace: Workspace, screen: Screen) -> CommandFinished | None:
    if sys.stdin.isatty():
        return None
    reminder = threading.Timer(
        STDIN_REMINDER_SECONDS,
        screen.note,
        ["Reading stdin to its end. If there is none, add </dev/null."],
    )
    reminder.daemon = True
    reminder.start()
    chunk = os.read(sys.stdin.fileno(), CHUNK_BYTES)
    reminder.cancel()
    if not chunk:
        return None
    threading.Thread(target=workspace.models.warm, daemon=True).start()
    with Recording(workspace, "(piped input)", by="pipe") as recording:
        while chunk:
            recording.write(chunk)
            chunk = os.read(sys.stdin.fileno(), CHUNK_BYTES)  # a buffer would lose it at a signal
        end = recording.finish(None)
    if end.finished.lessons:
        screen.warn(end.finished.note)
    return end.finished


def _show_without_model(
    workspace: Workspace, screen: Screen, piped: CommandFinished | None
) -> None:
    """Prints the digest that a model would have been given."""
    if piped:
        draw_digest(screen, piped)
    if cache_id := piped.cache_id if piped else draw_last_failure(screen, workspace.log.events):
        show = f"shello show {cache_id} --conversation {workspace.conversation.id}"
        screen.say(f"Whole output: {show}", "dim")


def _final_answer(turn: Sequence[Event]) -> str:
    messages = [event.message for event in turn if isinstance(event, Replied) and not event.branch]
    return messages[-1].text.strip() if messages and not messages[-1].calls else ""


def _citations(turn: Sequence[Event]) -> tuple[Citation, ...]:
    """Returns the citations of the final answer."""
    last = [event for event in turn if isinstance(event, Replied | Cited)][-1:]
    return last[0].citations if last and isinstance(last[0], Cited) else ()


def _print_text(turn: Sequence[Event], screen: Screen) -> None:
    if text := _final_answer(turn):
        print(printable(text), flush=True)
    if citations := _citations(turn):
        draw_citations(screen, citations)


def _print_json(turn: Sequence[Event], conversation: str, warnings: list[str]) -> None:
    ended = next(event for event in reversed(turn) if isinstance(event, TurnEnded))
    result = {
        "answer": _final_answer(turn),
        "commands": [
            {
                "command": started.command,
                "exit_code": finished.exit_code if finished else None,
                "cache_id": started.cache_id,
                "stopped": bool(finished and finished.stopped),
            }
            for started, finished in commands_in(turn).values()
            if started.by == "model"
        ],
        "refused": [
            {"command": event.action, "verdict": event.level, "reason": event.reason}
            for event in turn
            if isinstance(event, Judged) and not event.went_ahead
        ],
        "citations": _citations(turn),
        "usage": cost_of(turn).usage,
        "conversation": conversation,
        "warnings": warnings,
        "error": ended.detail or None,
    }
    print(json.dumps(msgspec.to_builtins(result)))
