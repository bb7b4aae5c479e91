"""Runs a client's calls: several at once, each on a thread, and all in one conversation."""

import asyncio
import contextlib
import itertools
import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import psutil

from shello.agent.approval import Decision, Proposal
from shello.agent.progress import Digested, TriageFinished
from shello.agent.tool import Tool
from shello.agent.toolbox import Toolbox
from shello.agent.tools import BUILTIN_TOOLS
from shello.agent.untrusted import result_text
from shello.agent.workspace import Workspace
from shello.conversation.events import ToolReturned
from shello.interrupts import Interrupt
from shello.mcp.server.approval_form import question_for
from shello.messages import ToolCall
from shello.processes import kill_all

MAX_PARALLEL_CALLS = 16


class CallResult(NamedTuple):
    """The text that the client's model gets."""

    text: str
    failed: bool = False


class ApprovalNeeded(Exception):
    """Raised when a call needs a person. Nothing has run, so it is made again with the answer."""

    def __init__(self, question: str):
        self.question = question


class CallRunner:
    """Runs the served tools, under the settings of the first directory: no `cd` sheds them."""

    def __init__(self, workspace: Workspace):
        self._workspace = workspace
        self._toolbox = Toolbox(workspace, (tool for tool in BUILTIN_TOOLS if tool.served_over_mcp))
        self._cwd = workspace.state.cwd
        self._numbers = itertools.count(1)
        self._threads = ThreadPoolExecutor(MAX_PARALLEL_CALLS)
        self._running: dict[Future[CallResult], Interrupt] = {}
        self._children_at_last_stop: list[psutil.Process] = []

    def tools(self) -> list[Tool]:
        return list(self._toolbox.offered().values())

    async def run(
        self, name: str, arguments: dict[str, Any], answers: dict[str, Decision] | None
    ) -> CallResult:
        """Runs one call. `answers` are by question, and None if the client cannot ask its user."""
        self._workspace.reload_settings()
        workspace = self._fork_workspace(answers)
        call = ToolCall(f"mcp_{next(self._numbers)}", name, arguments)
        future = self._threads.submit(self._run_call, call, workspace)
        self._running[future] = workspace.interrupt
        future.add_done_callback(self._running.pop)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self._stop(workspace.interrupt)
            raise

    def close(self) -> None:
        """Stops the running calls, or kills them at a signal, as Shello's own end is near."""
        try:
            self._stop(*self._running.copy().values())
            self._threads.shutdown(wait=False, cancel_futures=True)
            wait(self._running.copy())
        except (KeyboardInterrupt, SystemExit):
            kill_all(self._children_at_last_stop)
            wait(self._running.copy())
            raise

    def _stop(self, *interrupts: Interrupt) -> None:
        if fresh := [interrupt for interrupt in interrupts if not interrupt.requested]:
            # Taken first: a process that outlives its shell is no longer a descendant.
            alive = filter(psutil.Process.is_running, self._children_at_last_stop)
            self._children_at_last_stop = list({*alive, *psutil.Process().children(recursive=True)})
            for interrupt in fresh:
                interrupt.requested = True

    def _fork_workspace(self, answers: dict[str, Decision] | None) -> Workspace:
        """Returns a workspace for one call, so that no other can move it once it is judged."""

        def approver(proposal: Proposal) -> Decision:
            question = question_for(proposal, self._workspace.masker.mask)
            if not answers or question not in answers:
                raise ApprovalNeeded(question)
            return answers[question]

        guard = self._workspace.guard.with_approver(None if answers is None else approver)
        return self._workspace.fork(guard=guard, cwd=self._cwd, interrupt=Interrupt())

    def _run_call(self, call: ToolCall, workspace: Workspace) -> CallResult:
        started_in, result = workspace.state.cwd, CallResult("Stopped.", failed=True)
        with contextlib.suppress(KeyboardInterrupt):  # cancelled, so nobody reads the result
            for event in self._toolbox.run(call, workspace):
                end = event.finished if isinstance(event, Digested | TriageFinished) else None
                if ended := end or (event if isinstance(event, ToolReturned) else None):
                    text = result_text(workspace.masker.mask(ended.note), ended.evidence)
                    result = CallResult(text, failed=not end and ended.failed)
        if workspace.state.cwd != started_in:
            self._cwd = workspace.state.cwd
        elif not os.path.isdir(self._cwd):  # the call has said so, and no user can `cd` out
            self._cwd = self._workspace.state.cwd
        return result
