"""Runs a job, the same way in the foreground and in the background."""

from collections.abc import Generator

from shello.agent.approval import NotApproved
from shello.agent.loop import Agent
from shello.agent.progress import Progress
from shello.conversation.events import JobEnded, JobSet
from shello.errors import ShelloError
from shello.interrupts import prefer_signal
from shello.jobs.goal import run_goal
from shello.jobs.plan import run_plan
from shello.jobs.schedule import run_schedule
from shello.jobs.watch import run_watch


def run_job(job: JobSet, agent: Agent) -> Generator[Progress, None, None]:
    """Runs a goal, a watch, a schedule or a plan. However it ends, the log says how."""
    log = agent.workspace.log
    try:
        with prefer_signal():
            match job.kind:
                case "goal":
                    ended = yield from run_goal(job, agent)
                case "watch":
                    ended = yield from run_watch(job, agent)
                case "schedule":
                    ended = yield from run_schedule(job, agent.workspace)
                case "plan":
                    ended = yield from run_plan(agent.workspace)
    except NotApproved as refusal:  # raised again, as a script's exit code tells it from a failure
        log.append(JobEnded("failed", str(refusal)))
        raise
    except ShelloError as error:
        ended = JobEnded("failed", str(error))
    except (KeyboardInterrupt, GeneratorExit):
        log.append(JobEnded("cancelled", "Cancelled."))
        raise
    yield log.append(ended)
