"""The tool loop: asks the model, runs its calls, and repeats. It yields events and never prints."""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from shello.agent.call_model import DISCARDED, call_model, log_spent
from shello.agent.citations import check_citations
from shello.agent.context import compaction
from shello.agent.context.fitting import RequestFitter
from shello.agent.context.images import Attachments
from shello.agent.context.messages import messages_of, outputs_to_attach
from shello.agent.context.recap import MAX_RECAP_ENTRIES
from shello.agent.context.system_prompt import system_prompt
from shello.agent.escalation import TurnModel
from shello.agent.limits import TurnLimits
from shello.agent.progress import Progress
from shello.agent.recording import Recording
from shello.agent.toolbox import Toolbox
from shello.agent.workspace import Workspace
from shello.agent.written_calls import is_written_call
from shello.conversation import commands_in
from shello.conversation.events import (
    Asked,
    Cited,
    CommandFinished,
    Replied,
    Told,
    ToolReturned,
    TurnEnded,
)
from shello.errors import ShelloError
from shello.messages import AssistantMessage, Request, ToolCall
from shello.providers import ContextOverflow, ImagesRefused, Notice, ProviderError, Reply, Retrying
from shello.settings import Endpoint
from shello.text import clip

RECONSIDER = "Not run yet: this change is risky. Check the evidence, and propose it again if right."
CHECK_CITATIONS = "That answer cites lines that were not shown. Look them up, and answer again."
CALL_PROPERLY = (
    "Your reply had a tool call written as text, so nothing was run. Make it as a real tool call, "
    "or answer in prose."
)
CANNOT_CALL = (
    "It was reminded, and did so again. Choose a model that calls tools, or check the server's "
    "chat template and tool call parser."
)
GOING_ON = "The model goes on, reading only. Ctrl-C again ends the turn."
AFTER_STOP = "Not run: the user stopped the call before it."
MAX_WRITTEN_CALL_TRIES = 3
MAX_QUESTION_CHARS = 12_000
QUESTION_END_CHARS = 1000  # of a longer one, this much of each end stays in the question
ROUTINE_CUT = "The conversation is long, so older replies now reach the model as a line each."
SUMMARISED = "The model's window is nearly full, so it now reads older replies as its own summary."

Turn = Generator[Progress, None, TurnEnded]


class Agent:
    """Runs the tool loop for one conversation.

    A sub-agent has `instructions` added to its system prompt, and a model that it is `pinned` to.
    """

    def __init__(
        self,
        workspace: Workspace,
        toolbox: Toolbox,
        *,
        instructions: str = "",
        pinned: Endpoint | None = None,
    ):
        self.workspace = workspace
        self.toolbox = toolbox
        self._instructions = instructions
        self._pinned = pinned
        self._images = Attachments(workspace)

    def ask(self, question: str, *, is_pasted: bool = False) -> Turn:
        """Runs a turn for the user's question."""
        self.workspace.masker.learn(self.workspace.state.env)
        if problems := self.workspace.notes.new_problems(self.workspace.state.cwd):
            more = f" (/notes lists {len(problems) - 1:,} more)" if problems[1:] else ""
            yield Notice(f"A note is not in use: {problems[0]}{more}")
        asked = self.make_question(question, is_pasted=is_pasted)
        return (yield from self.take_turn(self._images.attach(asked)))

    def make_question(self, question: str, *, is_pasted: bool = False) -> Asked:
        """Returns the question as an event, with the recent outputs that go with it."""
        if len(question) > MAX_QUESTION_CHARS:
            question = self._cache_pasted(question)
        attached = outputs_to_attach(self.workspace.log.events)
        return replace(self.workspace.question(question), attached=attached, is_pasted=is_pasted)

    def take_turn(self, opening: Asked | Told) -> Turn:
        """Runs a turn from its opening event. However it ends, the log's last event says how."""
        log = self.workspace.log
        try:
            yield log.append(opening)
            ended = yield from self._run_steps()
        except ShelloError as error:
            ended = TurnEnded("failed", str(error))
        except (KeyboardInterrupt, SystemExit, GeneratorExit):
            log.append(TurnEnded("interrupted"))
            raise
        yield log.append(ended)
        return ended

    def _cache_pasted(self, question: str) -> str:
        """Records a long question as an output, so that its digest is sent. Returns its ends."""
        with Recording(self.workspace, "(pasted text)", by="pipe") as recording:
            recording.write(question.encode(errors="replace"))
            recording.finish(None)
        masked = self.workspace.masker.mask(question)
        head, tail = masked[:QUESTION_END_CHARS], masked[-QUESTION_END_CHARS:]
        return f"{head}\n[… all of it is in {recording.cache_id} …]\n{tail}"

    def _run_steps(self) -> Turn:
        log = self.workspace.log
        limits = TurnLimits(self.workspace.settings)
        turn_model = TurnModel(self.workspace, self._pinned)
        fitter = RequestFitter(log, lambda entries: self.request(entries, to=turn_model.endpoint))
        yield from turn_model.begin()
        while True:
            for text in self.workspace.steering.take_messages():
                asked = replace(self.make_question(text), mid_turn=True)
                yield log.append(self._images.attach(asked))
            reply = yield from self._reply_with_real_calls(turn_model, fitter)
            start, message, endpoint = len(log.events), reply.message, turn_model.endpoint
            if not (message.calls or message.text.strip()):
                log_spent(self.workspace.log, endpoint, "nothing", reply.usage)
                return TurnEnded("failed", f"{endpoint.model} gave an empty answer.")
            yield log.append(Replied(message, endpoint.provider, endpoint.model, reply.usage))
            yield from self._act_on(message, turn_model)

            limit = limits.reached_after(reply)
            if message.calls and limit:
                return TurnEnded("limit", f"Stopped: {limit}.")
            step = log.events[start:]
            escalated = yield from turn_model.after(
                step, steps=limits.steps, repeats=limits.repeats
            )
            if message.calls:
                continue
            if escalated:
                log.append(Told(CHECK_CITATIONS))
            elif reply.cut_short:
                return TurnEnded("limit", "The answer is incomplete.")
            else:
                return TurnEnded("answered")

    def _act_on(self, message: AssistantMessage, turn_model: TurnModel) -> Iterator[Progress]:
        log = self.workspace.log
        if (yield from turn_model.before(message.calls)):
            yield from (log.append(ToolReturned(call.id, RECONSIDER)) for call in message.calls)
        elif message.calls:
            yield from self._run_calls(message.calls)
        elif citations := check_citations(message.text, log, self.workspace.outputs):
            yield log.append(Cited(citations))

    def _run_calls(self, calls: Sequence[ToolCall]) -> Iterator[Progress]:
        """Runs calls in order, up to one whose command the user stops."""
        workspace, waiting = self.workspace, iter(calls)
        workspace.guard.objection = workspace.steering.objection_to_change
        try:
            for call in waiting:
                yield from self.toolbox.run(call, workspace)
        except KeyboardInterrupt:
            is_in_command = isinstance(workspace.log.events[-1], CommandFinished)
            is_first = workspace.interrupt.presses == 1
            if not (is_in_command and is_first and workspace.steering.go_on_reading()):
                raise
            workspace.reset_interrupt()
            for call in waiting:
                workspace.log.append(ToolReturned(call.id, AFTER_STOP))
            yield Notice(GOING_ON)
        finally:
            workspace.guard.objection = None

    def _reply_with_real_calls(
        self, turn_model: TurnModel, fitter: RequestFitter
    ) -> Generator[Progress, None, Reply]:
        """Gets a reply, and asks again with a reminder if it has a call written as text."""
        workspace = self.workspace
        asked = workspace.log.last(Asked)
        for attempt in range(1, MAX_WRITTEN_CALL_TRIES + 1):
            reply = yield from self._next_reply(turn_model, fitter)
            message, model = reply.message, turn_model.endpoint.model
            question = asked.text if asked else ""
            if message.calls or not is_written_call(message.text, self.toolbox.specs(), question):
                return reply
            log_spent(workspace.log, turn_model.endpoint, DISCARDED, reply.usage)
            reason = f"{model} wrote a tool call as text, so nothing was run."
            if attempt < MAX_WRITTEN_CALL_TRIES:
                workspace.log.append(Told(CALL_PROPERLY))
                yield Retrying(attempt + 1, MAX_WRITTEN_CALL_TRIES, 0, reason, "with a reminder")
        raise ProviderError(reason, CANNOT_CALL)

    def _next_reply(
        self, turn_model: TurnModel, fitter: RequestFitter
    ) -> Generator[Progress, None, Reply]:
        """Gets a reply, from another model if this one's provider is down."""
        if cut := compaction.routine_cut(self.workspace.log):
            self.workspace.log.append(cut)
            yield Notice(ROUTINE_CUT)
        while True:
            yield from self._images.prepare(turn_model.endpoint)
            try:
                return (yield from self._fitted_reply(turn_model.endpoint, fitter))
            except ImagesRefused as error:
                self._images.refused(turn_model.endpoint, error)
            except ProviderError as error:
                if not (error.retryable and (yield from turn_model.fall_back())):
                    raise

    def _fitted_reply(
        self, endpoint: Endpoint, fitter: RequestFitter
    ) -> Generator[Progress, None, Reply]:
        """Gets a reply, making the request smaller until it fits the model's window."""
        request = fitter.request()
        # In a window that is smaller than was guessed, each step would start with a summary.
        window = max(endpoint.context_window, self.workspace.models.windows.get(endpoint, 0))
        if compaction.nearly_fills(request, window):
            with contextlib.suppress(ContextOverflow):
                if (yield from self.compact(endpoint)):
                    yield Notice(SUMMARISED)
                    request = fitter.request()
        while True:
            try:
                return (yield from call_model(self.workspace, endpoint, request))
            except ContextOverflow as overflow:
                if overflow.usage:  # the server has answered, and that may be on the screen
                    yield Retrying(1, 1, 0, overflow.reason, "with a shorter request")
                if not (smaller := (yield from fitter.smaller(request, overflow))):
                    raise
                request = smaller

    def request(
        self,
        recap_entries: int = MAX_RECAP_ENTRIES,
        *,
        then: Asked | None = None,
        to: Endpoint | None = None,
    ) -> Request:
        """Returns the next request, as it would be if `then` were asked first.

        It has the images that may go `to` that model.
        """
        workspace = self.workspace
        messages = messages_of(
            [*workspace.log.events, then] if then else workspace.log.events,
            commands_in(workspace.conversation.record),
            recap_entries,
            self._images.for_model(to),
        )
        return Request(system_prompt(workspace, self._instructions), messages, self.toolbox.specs())

    def compact(self, endpoint: Endpoint) -> Generator[Progress, None, bool]:
        """Has the model summarise all but the last few replies. False if those are all."""
        log = self.workspace.log
        cut = compaction.cut_keeping(log, compaction.EXACT_AFTER_SUMMARY)
        if cut is None:
            return False
        summarise = partial(call_model, self.workspace, endpoint, purpose="summarising")
        try:
            reply = yield from summarise(
                compaction.summary_request(log, cut, endpoint.context_window)
            )
        except ContextOverflow as overflow:
            if not overflow.max_request_tokens:
                raise
            reply = yield from summarise(
                compaction.summary_request(log, cut, overflow.max_request_tokens)
            )
        yield log.append(
            replace(cut, summary=clip(reply.message.text, compaction.MAX_SUMMARY_CHARS))
        )
        return True
