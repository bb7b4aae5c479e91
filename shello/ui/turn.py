"""Draws the agent's events as they come."""

import math
import time
from collections.abc import Generator
from contextlib import closing
from functools import singledispatchmethod

from rich.console import RenderableType
from rich.spinner import Spinner

from shello.agent.progress import (
    Announcement,
    Charted,
    CouncilStatement,
    Digested,
    FleetFinished,
    FleetProgress,
    LookingUp,
    Printed,
    Progress,
    SubagentUpdate,
    Thinking,
    TriageFinished,
)
from shello.conversation.events import (
    Asked,
    Cited,
    CommandStarted,
    Edited,
    JobEnded,
    Judged,
    Planned,
    Replied,
    Routed,
    ToolReturned,
    TurnEnded,
)
from shello.outputs import Outputs
from shello.providers import Notice, Retrying, TextDelta
from shello.text import counted, one_line, visible
from shello.ui import output
from shello.ui.answer import AnswerStream, draw_markdown
from shello.ui.edits import draw_edit
from shello.ui.findings import draw_findings
from shello.ui.fleet import FleetProgressBar, draw_comparison
from shello.ui.jobs import draw_job_ending, draw_plan
from shello.ui.screen import Screen, plain
from shello.ui.triage import draw_triage

REFUSALS = {
    "denied": "Denied",
    "refused": "Refused",
    "unattended": "Refused for want of approval",
}


class TurnView:
    """Draws the events of one turn. Without `answers`, the caller prints the final answer."""

    def __init__(self, screen: Screen, outputs: Outputs, *, answers: bool = True):
        self._screen = screen
        self._outputs = outputs
        self._answers = answers
        self._answer: AnswerStream | None = None
        self._tail = output.OutputTail()
        self._bar = FleetProgressBar(screen)
        self._speaker = ""
        self._refused_call = ""
        self._was_in_dialog = False

    def follow(self, events: Generator[Progress, None, object]) -> None:
        with closing(events):
            try:
                for event in events:
                    self.show(event)
            finally:
                self._end_answer()

    @singledispatchmethod
    def show(self, event: object) -> None:
        """Draws one event. Those with no method below are for the log alone."""

    @show.register
    def _thinking(self, event: Thinking) -> None:
        if self._answers and not event.purpose and event.model != self._speaker:
            self._speaker = event.model
            self._screen.say(f"\n🐚 Shello ({event.model})", "bold cyan")
        doing = "thinking · type to steer" if self._screen.takes_typing else "thinking"
        self._screen.animate(Spinner("dots", plain(event.purpose or doing, "dim"), style="cyan"))

    @show.register
    def _asked(self, event: Asked) -> None:
        if event.mid_turn:
            output.draw_question(self._screen, event.text)
            self._screen.say()

    @show.register
    def _text(self, event: TextDelta) -> None:
        if not (self._answers and self._screen.is_live):
            return
        if event.restarts and self._answer:
            self._end_answer()
            self._screen.note("The text above was the model's reasoning. Its answer follows.\n")
        if self._answer is None:
            self._answer = AnswerStream()
            self._screen.animate(self._answer)
        for block in self._answer.feed(event.text):
            draw_markdown(self._screen, block)
            self._screen.say()

    @show.register
    def _replied(self, event: Replied) -> None:
        streamed, text = self._answer is not None, event.message.text.strip()
        self._end_answer()
        if text and not streamed and (self._answers or event.message.calls):
            self._draw_whole(text)

    @show.register
    def _retrying(self, event: Retrying) -> None:
        void = " The text above is not an answer." if self._answer else ""
        self._end_answer()
        retrying = f"Retrying: try {event.attempt} of {event.limit} in {event.wait:.1f} s"
        next_step = f"Trying again {event.change}" if event.change else retrying
        self._screen.warn(f"{event.reason.rstrip('.')}. {next_step}.{void}")
        self._screen.animate(_Countdown(event.wait))

    @show.register
    def _notice(self, event: Notice) -> None:
        self._screen.warn(event.text)

    @show.register
    def _routed(self, event: Routed) -> None:
        self._end_answer()
        self._screen.say(f"↪ {event.model} takes over: {event.why}", "magenta")

    @show.register
    def _announced(self, event: Announcement) -> None:
        self._screen.stop_animation()
        self._screen.say(f"▶ {event.text}", "bold")
        output.draw_numbered(self._screen, event.lines.items())

    @show.register
    def _planned(self, event: Planned) -> None:
        draw_plan(self._screen, event)

    @show.register
    def _job_ended(self, event: JobEnded) -> None:
        self._screen.stop_animation()
        draw_job_ending(self._screen, event)

    @show.register
    def _aside(self, event: SubagentUpdate) -> None:
        self._screen.note(f"  {event.branch}: {visible(one_line(event.text, 160))}")

    @show.register
    def _opinion(self, event: CouncilStatement) -> None:
        self._screen.say(f"\n{event.speaker}", "bold cyan")
        self._draw_whole(event.text)

    @show.register
    def _edited(self, event: Edited) -> None:
        self._screen.stop_animation()
        draw_edit(self._screen, event, with_diff=not self._was_in_dialog)
        self._screen.note("/undo reverses it.\n")

    @show.register
    def _judged(self, event: Judged) -> None:
        self._was_in_dialog = event.outcome == "approved"
        if refusal := REFUSALS.get(event.outcome):
            self._refused_call = event.call_id
            critical = " CRITICAL." if event.level == "critical" else ""
            action = visible(one_line(event.action, 300))
            self._screen.say(f"✗ {refusal}: {action}", "yellow")
            self._screen.warn(f" {critical} {event.reason}")

    @show.register
    def _started(self, event: CommandStarted) -> None:
        self._screen.stop_animation()
        output.draw_command(self._screen, event.command, event.cwd)
        self._tail = output.OutputTail()
        self._screen.animate(self._tail)

    @show.register
    def _printed(self, event: Printed) -> None:
        self._tail.add(event.data)

    @show.register
    def _digested(self, event: Digested) -> None:
        self._screen.stop_animation()
        finished, digest = event.finished, event.digest
        output.draw_folded(self._screen, self._tail, event, self._outputs)
        facts = f"{finished.status} · {counted(digest.total_lines, 'line')} · {finished.cache_id}"
        self._screen.say(facts, "red" if finished.failed else "dim")
        if finished.note:
            self._screen.warn(finished.note)
        if digest.cut:
            output.draw_summary_box(self._screen, digest, finished.cache_id)
        draw_findings(self._screen, finished)
        self._screen.say()

    @show.register
    def _advanced(self, event: FleetProgress) -> None:
        self._bar.show(event)

    @show.register
    def _compared(self, event: FleetFinished) -> None:
        self._screen.stop_animation()
        self._bar = FleetProgressBar(self._screen)
        draw_comparison(self._screen, event.finished)

    @show.register
    def _triaged(self, event: TriageFinished) -> None:
        self._screen.stop_animation()
        self._bar = FleetProgressBar(self._screen)
        draw_triage(self._screen, event.finished.evidence.text)
        self._screen.say()

    @show.register
    def _charted(self, event: Charted) -> None:
        self._screen.say("\n".join(event.lines).strip("\n") + "\n")

    @show.register
    def _looking_up(self, event: LookingUp) -> None:
        query = "".join(f" --{name} {one_line(value, 80)}" for name, value in event.query.items())
        self._screen.note(f"🔍 get_cached_output {event.cache_id}{query}\n")
        if event.is_for_user:
            output.draw_lookup(self._screen, self._outputs, event.cache_id, event.query)

    @show.register
    def _returned(self, event: ToolReturned) -> None:
        self._screen.stop_animation()
        if event.failed and event.call_id != self._refused_call:
            self._screen.warn(f"✗ {one_line(event.note, 400)}")
            if event.evidence:
                self._screen.note("  " + one_line(event.evidence.text.rpartition("\n")[2], 400))

    @show.register
    def _cited(self, event: Cited) -> None:
        if self._answers:
            output.draw_citations(self._screen, event.citations)

    @show.register
    def _ended(self, event: TurnEnded) -> None:
        self._end_answer()
        if event.detail:
            self._screen.error(event.detail)
        if self._answers and self._screen.is_live:
            self._screen.say()

    def _draw_whole(self, markdown: str) -> None:
        if self._screen.is_live:
            draw_markdown(self._screen, markdown)
        else:
            self._screen.say(markdown)

    def _end_answer(self) -> None:
        self._screen.stop_animation()
        answer, self._answer = self._answer, None
        for index, block in enumerate(answer.finish() if answer else ()):
            if index:
                self._screen.say()
            draw_markdown(self._screen, block)


class _Countdown:
    """The seconds until a retry. It stays up during the try, as no event marks its start."""

    def __init__(self, seconds: float):
        self._deadline = time.monotonic() + seconds
        self._spinner = Spinner("dots", style="yellow")

    def __rich__(self) -> RenderableType:
        left = math.ceil(self._deadline - time.monotonic())
        text = f"trying again in {left} s (Ctrl-C gives up)" if left > 0 else "thinking"
        self._spinner.update(text=plain(text, "dim"))
        return self._spinner
