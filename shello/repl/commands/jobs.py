"""/plan, /execute, /verify, /goal, /watch, /schedule and /jobs: the commands for long work."""

import re
import time
from contextlib import suppress

import click
import msgspec

from shello.agent.approval import Proposal
from shello.agent.tools import run_shell_command
from shello.commands.declaration import TextArgument, TextOption, background_option, declare
from shello.conversation.commands import RunningCommand, commands_in
from shello.conversation.events import (
    VERIFY_CALL_ID,
    Checked,
    CommandFinished,
    Event,
    JobSet,
    Planned,
)
from shello.errors import ShelloError, UsageError
from shello.jobs import background as background_jobs
from shello.jobs import checks, plan
from shello.jobs.goal import DEFAULT_ROUNDS
from shello.jobs.runner import run_job
from shello.jobs.schedule import judge_check
from shello.jobs.status import Job, all_jobs, find_job
from shello.jobs.timetable import describe_moment, read_timetable
from shello.jobs.updates import log_job_state
from shello.notify.channel import channels_in
from shello.repl.commands.subcommands import VerbGroup
from shello.repl.routing import Lane
from shello.repl.session import Session
from shello.text import clip, one_line
from shello.ui.history import draw_history
from shello.ui.output import LIVE_LINES
from truncation import CacheError, clean_stream, read_selection
from trust import holds_mask

MAX_LISTED = 20


def _seconds(value: str) -> float:
    if not re.fullmatch(r"\d{1,5}(\.\d+)?s?", value):
        raise ValueError(f"{value!r} is not a number of seconds.")
    return float(value.removesuffix("s"))


@declare()
@click.argument("text", cls=TextArgument)
def plan_command(session: Session, text: str) -> None:
    session.refresh_settings()
    earlier = session.workspace.log.last(Planned)
    session.follow(plan.write_plan(text, session.workspace))
    if session.workspace.log.last(Planned) is earlier:
        session.screen.warn("The model wrote no plan.")
    else:
        session.screen.note("/execute runs these steps, each through the gate.")


@declare()
@background_option
def execute_command(session: Session, background: bool) -> None:
    left = tuple(step for _, step in plan.steps_left(session.workspace.log))
    if not left:
        raise UsageError("Every step of the plan is done.")
    plan.check_same_host(session.workspace)
    job = JobSet("plan", session.workspace.state.cwd, left[0].purpose)
    if background:
        _run_in_background(session, job, plan.plan_for_background(session.workspace.log))
        session.workspace.log.append(Planned(()))  # it is the job's now, and must not run twice
    else:
        _run_in_foreground(session, job)


@declare()
@click.argument("given", cls=TextArgument, keep_quotes=True, metavar="[CMD]", default="")
def verify_command(session: Session, given: str) -> None:
    workspace = session.workspace
    command, is_users = (given, True) if given else _default_check(session)
    verdict, earlier = workspace.judge(command), workspace.log.last(CommandFinished)
    if given or (is_users and not (verdict.changes and verdict.targets)):
        session.screen.say(f"$ {command}", "bold")
        session.run(command)
    else:
        arguments = run_shell_command.CommandArguments(command)
        seconds = plan.CHECK_SECONDS
        session.follow(
            run_shell_command.run(arguments, VERIFY_CALL_ID, workspace, read_seconds=seconds)
        )
    finished = workspace.log.last(CommandFinished)
    assert finished
    if finished is not earlier and not finished.stopped:  # a private line is not logged
        workspace.log.append(Checked(command, finished.passed, "verify"))
    if finished.passed:
        session.screen.done("It passes: exit 0.")
    else:
        session.screen.error(f"It does not pass: {finished.status}.")


@declare(examples=("/goal get the build green --check 'make test' --rounds 8",))
@click.argument("text", cls=TextArgument)
@click.option(
    "--check",
    "--until",
    "check",
    cls=TextOption,
    metavar="CMD",
    help="Done when it exits with 0.  [default: as /verify]",
)
@click.option(
    "--rounds",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"At most N tries.  [default: {DEFAULT_ROUNDS}]",
)
@background_option
def goal_command(
    session: Session, text: str, check: str | None, rounds: int | None, background: bool
) -> None:
    session.refresh_settings()
    session.workspace.models.current()
    if not check:
        check, is_users = _default_check(session)
        if not is_users:
            raise UsageError("Name the check: /goal TEXT --check CMD")
    job = JobSet("goal", session.workspace.state.cwd, text, check, rounds=rounds or DEFAULT_ROUNDS)
    _run_in_background(session, job) if background else _run_in_foreground(session, job)


@declare(
    examples=(
        "/watch kubectl logs -f deploy/api",
        "/watch --every 30 curl -fsS localhost:8080/health &",
    )
)
@click.argument("command", cls=TextArgument, metavar="CMD")
@click.option("--every", type=_seconds, metavar="SECONDS", help="Run CMD again at this interval.")
@background_option
def watch_command(session: Session, command: str, every: float | None, background: bool) -> None:
    job = JobSet("watch", session.workspace.state.cwd, command=command, every=every or 0)
    _run_in_background(session, job) if background else _run_in_foreground(session, job)


@declare(
    examples=(
        "/schedule in 10m kubectl get pods",
        "/schedule every 5m for 30m curl -fsS localhost:8080/health",
        "/schedule at 04:30 Europe/Berlin did the backup finish?",
        '/schedule "0 9 * * 1-5" df -h',
    )
)
@click.argument("line", cls=TextArgument, keep_quotes=True, metavar="WHEN WHAT")
@background_option
def schedule_command(session: Session, line: str, background: bool) -> None:
    """Run a read-only command or question later, or repeatedly, as a background job.

    ! before WHAT makes it a command, and ? a question.
    """
    if session.line_is_private:
        raise UsageError("A job is stored, so its line cannot be private.")
    session.refresh_settings()
    workspace = session.workspace
    timetable, what = read_timetable(line, time.time(), workspace.state.env.get("TZ", ""))
    route = session.router.route(what)
    if route.lane is Lane.SHELL:
        command, question = session.shell.expand_aliases(route.text), ""
        judge_check(command, workspace)
    elif route.lane is Lane.MODEL:
        command, question = "", route.text
        workspace.models.current()
    else:
        why = route.reason if route.lane is Lane.NOWHERE else ""
        raise UsageError(f"Schedule a shell command or a question. {why}".strip())
    job = JobSet("schedule", workspace.state.cwd, question, command, timetable=timetable)
    _run_in_background(session, job)
    when = "now" if timetable.first <= job.at else describe_moment(timetable.first, timetable.zone)
    until = timetable.until and f" It ends by {describe_moment(timetable.until, timetable.zone)}."
    does = "runs the command" if command else "asks the model"
    session.screen.note(f"It {does}, read-only. First run: {when}.{until or ''}")


jobs_command = VerbGroup(synonyms={"approve": "resume"})


def _on_current_host(job: JobSet, session: Session) -> JobSet:
    host = session.workspace.host
    return msgspec.structs.replace(job, host_cwd=host.location) if host else job


def _run_in_foreground(session: Session, job: JobSet) -> None:
    session.refresh_settings()
    session.follow(run_job(_on_current_host(job, session), session.agent))


def _run_in_background(session: Session, job: JobSet, *context: Event) -> None:
    session.refresh_settings()
    checks.reject_masks(session.workspace.masker.mask(job.command))
    name = background_jobs.start(session.workspace, _on_current_host(job, session), *context)
    log_job_state(session.workspace, name)
    session.screen.done(f"Job {name} runs in the background. /jobs shows how it is doing.")
    for channel in channels_in(session.workspace.settings, session.workspace.state.env):
        if channel.problem:
            session.screen.warn(f"The channel {channel.name} cannot be used: {channel.problem}.")


@jobs_command.verb("list")
def _list(session: Session) -> None:
    """List the jobs."""
    jobs = all_jobs(session.workspace.store)
    rows = [
        (
            job.id,
            time.strftime("%d %b %H:%M", time.localtime(job.definition.at)),
            job.state,
            f"{one_line(job.title, 80)}\n{one_line(job.detail, 160)}".strip(),
        )
        for index, job in enumerate(jobs)
        if job.owner or index >= len(jobs) - MAX_LISTED
    ]
    if rows:
        session.screen.table(("Job", "Started", "State", "What"), rows)
    else:
        session.screen.say("No jobs. Use /schedule, or end /goal, /watch or /execute with &.")


@jobs_command.verb("show")
@click.argument("name", metavar="ID")
def _show(session: Session, name: str) -> None:
    """Show what it has done. `latest` is the newest job."""
    job = find_job(session.workspace.store, name)
    workspace = session.workspace
    open_since = workspace.store.open_since(job.id)  # before the events, which may end meanwhile
    events = [event for event in workspace.store.events(job.id) if not event.branch]
    draw_history(session.screen, events, open_since)
    for command in commands_in(events, open_since).values():
        if isinstance(command, RunningCommand):
            _draw_output_so_far(session, job, command.started.cache_id)
    session.screen.say(f"\nJob {job.id} is {job.state}. {job.detail}", "bold")


def _draw_output_so_far(session: Session, job: Job, cache_id: str) -> None:
    with suppress(CacheError):
        output = session.workspace.outputs.cache.open(job.id, cache_id)
        tail = b"".join(clean_stream(read_selection(output, lines=f"-{LIVE_LINES}")))
        for line in tail.decode(errors="replace").splitlines():
            session.screen.say(clip(line, 200), "dim")
    session.screen.note(f"So far: shello show {cache_id} --conversation {job.id}")


@jobs_command.verb("resume")
@click.argument("name", metavar="ID")
def _resume(session: Session, name: str) -> None:
    """Answer its question, or start it again from its log."""
    job = find_job(session.workspace.store, name)
    workspace = session.workspace
    if job.waiting:
        if workspace.guard.approver is None:
            raise ShelloError("Approval needs a person at a terminal.")
        decision = workspace.guard.approver(msgspec.convert(job.waiting.proposal, Proposal))
        workspace.store.followers.follow(job.id, workspace.store.length(job.id))
        workspace.store.leave_reply(job.id, job.waiting.ticket, msgspec.json.encode(decision))
    elif job.state in ("running", "done"):
        raise UsageError(f"Job {job.id} is {job.state}.")
    else:
        background_jobs.spawn(workspace, job.id, job.definition.cwd)
        mode = "read-only" if job.definition.timetable else workspace.guard.policy.mode
        session.screen.warn(
            f"It has this Shello's variables and mode ({mode}), and not those that it started with."
        )
    if find_job(workspace.store, job.id).state == "running":  # any other state comes as a notice
        session.screen.say(f"Job {job.id} is running.")


@jobs_command.verb("cancel")
@click.argument("name", metavar="ID")
def _cancel(session: Session, name: str) -> None:
    """Stop it, as Ctrl-C would."""
    job = find_job(session.workspace.store, name)
    background_jobs.cancel(session.workspace, job)
    session.notices.jobs.note_cancelled(job.id)
    session.screen.done(f"Job {job.id} is {find_job(session.workspace.store, job.id).state}.")


def _default_check(session: Session) -> tuple[str, bool]:
    """Returns the command that failed, or else the project's tests; and if it is the user's."""
    host, cwd = session.workspace.host, session.workspace.state.cwd
    if not (failure := checks.last_failure(session.workspace.log)):
        if host:
            raise UsageError(f"Nothing has failed on {host.name}. Name a command.")
        return checks.project_test_command(cwd), True
    started = failure.started
    if started.host != (host.name if host else ""):
        where = started.host or "this machine"
        raise UsageError(f"The last failure, {started.cache_id}, was on {where}. Name a command.")
    if holds_mask(started.command):
        raise UsageError(f"{started.cache_id} held a secret, which is not stored. Type it again.")
    command = (
        session.shell.expand_aliases(started.command) if started.by == "user" else started.command
    )
    directory = started.cwd.removeprefix(f"{started.host}:")
    return checks.in_directory(directory, command, host.cwd if host else cwd), started.by == "user"
