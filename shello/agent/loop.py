"""The tool loop. It yields what happens, and never prints."""

from collections.abc import Generator
from contextlib import closing

from msgspec.structs import replace

from shello.agent import condensing
from shello.agent.citations import check_citations
from shello.agent.context import messages_of, worth_attaching
from shello.agent.limits import TurnLimits
from shello.agent.models import Models
from shello.agent.progress import Progress, Thinking
from shello.agent.prompt import system_prompt
from shello.agent.recording import Recording
from shello.agent.tools import Toolbox
from shello.agent.workspace import Workspace
from shello.conversation.events import Asked, Cited, Replied, Spent, Switched, TurnEnded
from shello.errors import ShelloError, UsageError
from shello.messages import Request
from shello.providers import ContextOverflow, Notice, Reply, TextDelta, complete
from shello.settings import Endpoint
from shello.text import clip

LONGEST_QUESTION = 12_000
SIGNS_ITS_HISTORY = ("anthropic", "bedrock")


class Agent:
    def __init__(self, workspace: Workspace, models: Models, toolbox: Toolbox):
        self.workspace = workspace
        self.models = models
        self.toolbox = toolbox

    def ask(self, question: str) -> Generator[Progress, None, None]:
        """One turn. However it ends, the log's last event says how."""
        log = self.workspace.log
        self.workspace.interrupt.clear()
        self.workspace.masker.learn(self.workspace.state.env)
        try:
            yield log.append(self.pose(self._without_bulk(question)))
            ended = yield from self._investigate()
        except ShelloError as error:
            ended = TurnEnded("failed", str(error))
        except (KeyboardInterrupt, GeneratorExit):
            log.append(TurnEnded("interrupted"))
            raise
        yield log.append(ended)

    def _investigate(self) -> Generator[Progress, None, TurnEnded]:
        log = self.workspace.log
        limits = TurnLimits(self.workspace.settings)
        while True:
            endpoint = self.models.current()
            reply = yield from self._next_reply(endpoint)
            message = reply.message
            if not (message.calls or message.text.strip()):
                log.append(Spent("nothing", endpoint.provider, endpoint.model, reply.usage))
                return TurnEnded("failed", f"{endpoint.model} gave an empty answer.")
            replied = Replied(message, endpoint.provider, endpoint.model, reply.usage)
            yield log.append(replied)
            if not message.calls:
                break
            for call in message.calls:
                yield from self.toolbox.run(call, self.workspace)
            if limit := limits.reached_after(replied):
                return TurnEnded("limit", f"Stopped: {limit}.")
        if citations := check_citations(message.text, self.workspace):
            yield log.append(Cited(citations))
        if reply.cut_short:
            return TurnEnded("limit", "The answer is incomplete: it reached the output limit.")
        return TurnEnded("answered")

    def resume(self, name: str, *, keep_model: bool) -> list[str]:
        """Takes up a stored conversation, with its model. Returns what could not be restored."""
        warnings = []
        if gone := self.workspace.resume(name):
            warnings.append(f"{gone} is gone, so the directory is {self.workspace.state.cwd}.")
        if not keep_model and (chosen := self.workspace.log.last(Switched)):
            try:
                self.models.endpoint = self.workspace.settings.endpoint(
                    chosen.provider, chosen.model
                )
            except UsageError as error:
                warnings.append(f"It used {chosen.model} on {chosen.provider}, but: {error}")
        return warnings

    def pose(self, question: str) -> Asked:
        attached = worth_attaching(self.workspace.log.events)
        return Asked(question, self.workspace.state.cwd, attached)

    def request(self, *, then: Asked | None = None) -> Request:
        """What the next request sends, if `then` is asked first."""
        events = self.workspace.log.events
        signed = self.models.endpoint and self.models.endpoint.wire in SIGNS_ITS_HISTORY
        messages = messages_of([*events, then] if then else events, replay_after_cut=not signed)
        return Request(system_prompt(self.workspace), messages, self.toolbox.specs())

    def compact(self) -> Generator[Progress, None, bool]:
        """Has the model summarise all but the last few replies. False if those are all."""
        log, endpoint = self.workspace.log, self.models.current()
        cut = condensing.cut_keeping(log, condensing.EXACT_AFTER_SUMMARY)
        if cut is None:
            return False
        request = condensing.summary_request(log, cut, endpoint.context_window)
        reply = yield from self.consult(endpoint, request, purpose="summarising")
        log.append(Spent("summary", endpoint.provider, endpoint.model, reply.usage))
        yield log.append(replace(cut, summary=clip(reply.message.text, condensing.SUMMARY_CHARS)))
        return True

    def consult(
        self, endpoint: Endpoint, request: Request, *, purpose: str = ""
    ) -> Generator[Progress, None, Reply]:
        """One request. With a `purpose` it is outside the dialogue, and its text is not shown."""
        yield Thinking(endpoint.model, purpose)
        with closing(complete(self.models.provider(endpoint), request)) as stream:
            for item in stream:
                self.workspace.interrupt.check()
                if isinstance(item, Reply):
                    return item
                if not (purpose and isinstance(item, TextDelta)):
                    yield item
        raise AssertionError("complete() ends with a reply, or raises")

    def _next_reply(self, endpoint: Endpoint) -> Generator[Progress, None, Reply]:
        log = self.workspace.log
        if cut := condensing.routine_cut(log):
            log.append(cut)
        while True:
            try:
                if condensing.nearly_fills(self.request(), endpoint.context_window):
                    yield from self.compact()
                return (yield from self.consult(endpoint, self.request()))
            except ContextOverflow:
                if not (cut := condensing.emergency_cut(log)):
                    raise
                log.append(cut)
                yield Notice("The conversation is too long for the model. Shortening it.")

    def _without_bulk(self, question: str) -> str:
        """A pasted log is an output like any other: cached, and sent as its digest."""
        if len(question) <= LONGEST_QUESTION:
            return question
        recording = Recording(self.workspace, "(pasted text)", by="pipe")
        recording.write(question.encode(errors="replace"))
        recording.finish(None)
        masked, end = self.workspace.masker.mask(question), LONGEST_QUESTION // 12
        return (
            f"{masked[:end]}\n[… all of it is in {recording.started.cache_id} …]\n{masked[-end:]}"
        )
