"""/goal: has the model work until a check exits with 0, whatever the model says."""

import os
from collections.abc import Generator

from shello.agent.loop import Agent
from shello.agent.progress import Announcement, Progress
from shello.conversation.events import Checked, JobEnded, JobSet, TurnEnded
from shello.jobs.checks import authorize_job_command, run_check
from shello.text import counted

DEFAULT_ROUNDS = 5


def run_goal(job: JobSet, agent: Agent) -> Generator[Progress, None, JobEnded]:
    """Alternates the check and a turn of the model's, up to the job's limit of rounds."""
    workspace = agent.workspace
    verdict = authorize_job_command(job.command, workspace)
    while True:
        if not os.path.isdir(job.cwd):
            return JobEnded("failed", f"The goal's directory, {job.cwd}, is gone.")
        workspace.return_to(job)  # the model may have moved, and the check must not
        checked = yield from run_check(job.command, verdict, workspace)
        workspace.log.append(Checked(job.command, checked.passed, "goal"))
        rounds = sum(ended.at > job.at for ended in workspace.log.of(TurnEnded))
        if checked.passed:
            return JobEnded("done", f"The check passes, after {counted(rounds, 'round')}.")
        if rounds >= job.rounds:
            limit = counted(job.rounds, "round")
            return JobEnded("failed", f"The check still fails after the limit of {limit}.")
        yield Announcement(f"Round {rounds + 1} of {job.rounds}")
        ended = yield from agent.ask(  # in one line, so that the hosts in it count as named
            f"The goal: {job.text}. It is reached when `{job.command}` exits 0, which it does not "
            "yet. Fix the cause, and leave the check itself alone."
        )
        if ended.ending == "failed":
            return JobEnded("failed", "The model could not go on.")
