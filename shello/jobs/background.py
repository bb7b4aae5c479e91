"""Runs a job in a process of its own, which outlives the terminal."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shello.agent.approval import Decision, Proposal, allowed_logins_in
from shello.agent.loop import Agent
from shello.agent.tools import standard_toolbox
from shello.agent.workspace import Workspace
from shello.conversation import Conversation, Log, Store, commands_in
from shello.conversation.events import Event, JobEnded, JobSet, JobWaiting, Switched
from shello.errors import ShelloError
from shello.jobs.announcer import Announcer
from shello.jobs.notices import crash_update
from shello.jobs.runner import run_job
from shello.jobs.status import Job, find_job
from shello.processes import PYINSTALLER_RESET, shello_command, watchdog
from shello.settings import load_settings
from shello.shell import ShellState
from trust import Mode

POLL_SECONDS = 0.2
CANCEL_SECONDS = 20
READY = "ready"


class JobStartup(Struct):
    """What a job's process needs to start.

    It goes down a pipe, because the shell's environment holds secrets and must not be stored.
    """

    conversation: str
    cwd: str
    env: dict[str, str]
    mode: Mode
    host_env: dict[str, str]


def start(workspace: Workspace, job: JobSet, *context: Event) -> str:
    """Stores a job as a new conversation, starts its process, and returns its id."""
    conversation = Conversation(workspace.store, workspace.masker.mask)
    host = workspace.host
    job = msgspec.structs.replace(job, logins=tuple(sorted(allowed_logins_in(workspace.log))))
    with closing(conversation):
        endpoint = workspace.models.endpoint
        chosen = workspace.models.is_chosen and endpoint
        for event in (
            job,
            *([host.arrival()] if host else ()),
            *context,
            *([Switched(chosen.provider, chosen.model)] if chosen else ()),
        ):
            conversation.append(event)
    if conversation.problem:
        raise ShelloError(f"A background job needs the store. {conversation.problem}")
    spawn(workspace, conversation.id, job.cwd, host.env if host else None)
    return conversation.id


def spawn(
    workspace: Workspace, conversation: str, cwd: str, host_env: dict[str, str] | None = None
) -> None:
    """Starts the process for a stored job, and returns once that holds the job's lease."""
    if not os.path.isdir(cwd):
        raise ShelloError(f"The job's directory, {cwd}, is gone.")
    mode = workspace.guard.policy.mode
    startup = JobStartup(conversation, cwd, workspace.state.env, mode, host_env or {})
    known_events = workspace.store.length(conversation)
    process = subprocess.Popen(
        shello_command("_job"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env={**workspace.settings.env, **PYINSTALLER_RESET},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    assert process.stdin
    assert process.stdout
    with process.stdin:
        json.dump(msgspec.to_builtins(startup), process.stdin)
    with process.stdout:
        if (line := process.stdout.readline().strip()) != READY:
            raise ShelloError(f"The job could not start. {line}")
    workspace.store.followers.follow(conversation, known_events)


def serve() -> None:
    """Runs a job: the entry point of its process."""
    startup = msgspec.convert(json.load(sys.stdin), JobStartup)
    state = ShellState(startup.cwd, startup.env)

    def approver(proposal: Proposal) -> Decision:
        return _wait_for_approval(proposal, workspace.log, workspace.store, announcer)

    workspace = Workspace(load_settings(Path(state.cwd)), state, approver=approver, attended=False)
    with closing(workspace):
        workspace.guard.set_mode(startup.mode)
        workspace.masker.learn(state.env)
        settings = workspace.settings  # resuming may move to another project's folder
        workspace.resume(startup.conversation)
        if workspace.host:
            workspace.host.env = startup.host_env
            workspace.masker.learn(startup.host_env)
        announcer = Announcer(startup.conversation, workspace.log.events, settings, startup.env)
        job = workspace.log.events[0]
        assert isinstance(job, JobSet)
        pause = _pause_for_unknown_outcomes(workspace.log.events)
        workspace.log.append(pause or job)  # a job that is set again has not ended
        with _announcing_a_kill(startup) if announcer.channels else nullcontext():
            try:
                print(READY, flush=True)
                for stream in (sys.stdout, sys.stderr):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                if not pause:
                    _run_announcing(job, workspace, announcer)
            finally:
                announcer.catch_up()
                if not isinstance(workspace.log.events[-1], JobEnded):
                    announcer.post(crash_update(startup.conversation, job, time.time()))


def _run_announcing(job: JobSet, workspace: Workspace, announcer: Announcer) -> None:
    with closing(run_job(job, Agent(workspace, standard_toolbox(workspace)))) as events:
        for _ in events:
            announcer.catch_up()


def _announcing_a_kill(startup: JobStartup) -> AbstractContextManager[None]:
    """Has the channels told if the job is killed outright, as silence would look like health."""
    command = shello_command("_job", "--crashed", startup.conversation)
    return watchdog('exec "$@"', *command, env={**startup.env, **PYINSTALLER_RESET})


def announce_crash(name: str) -> None:
    """Tells the channels that a job's process was killed: the entry point of its watchdog."""
    job = find_job(Store(), name)
    if job.state not in ("done", "failed", "paused", "cancelled"):
        settings = load_settings(Path(job.definition.cwd))
        update = crash_update(name, job.definition, time.time())
        Announcer(name, [job.definition], settings, os.environ).post(update)


def cancel(workspace: Workspace, job: Job) -> None:
    """Stops a job as Ctrl-C would, so that a running command is stopped in order."""
    if job.owner:
        with suppress(ProcessLookupError):  # it has just ended
            os.kill(job.owner, signal.SIGINT)
    deadline = time.monotonic() + CANCEL_SECONDS
    while workspace.store.owner(job.id) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS / 4)
    with closing(Conversation.resume(workspace.store, workspace.masker.mask, job.id)) as log:
        last = log.record[-1]
        if not (isinstance(last, JobEnded) and last.state != "paused"):
            log.append(JobEnded("cancelled", "Cancelled."))


def _pause_for_unknown_outcomes(events: list[Event]) -> JobEnded | None:
    """Returns a pause if a change has an unknown outcome.

    It does so once for each: to resume a paused job is to say that the state has been looked at.
    """
    pauses = [e.at for e in events if isinstance(e, JobEnded) and e.state == "paused"]
    unknown = [
        command.describe()
        for command in commands_in(events).values()
        if command.started.changes
        and (command.finished is None or command.finished.stopped)
        and command.started.at > max(pauses, default=0)
    ]
    if not unknown:
        return None
    advice = "It is not run again. Check what it did, then resume once more."
    return JobEnded("paused", f"{'; '.join(unknown)}\n{advice}")


def _wait_for_approval(
    proposal: Proposal, log: Log, store: Store, announcer: Announcer
) -> Decision:
    """Logs a proposal, and polls the store until `/jobs` has left the user's decision there."""
    ticket = os.urandom(8).hex()
    shown = replace(proposal, editable=False)
    log.append(JobWaiting(ticket, msgspec.to_builtins(shown)))
    if problem := log.conversation.problem:
        raise ShelloError(f"Not run: nobody can be asked for approval. {problem}")
    announcer.catch_up()
    while not (reply := store.reply(log.conversation.id, ticket)):
        time.sleep(POLL_SECONDS)
    return msgspec.json.decode(reply, type=Decision)
