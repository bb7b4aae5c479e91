"""Finds the targets of a fleet run, and gets one approval for all of them."""

import shlex
from collections.abc import Generator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from shello.agent.approval import Proposal, allowed_logins_in
from shello.agent.execute import READ_SECONDS, capped_timeout
from shello.agent.progress import Progress
from shello.agent.tool import ToolError, authorize_call
from shello.agent.workspace import Workspace
from shello.conversation.events import Actor
from shello.errors import ShelloError
from shello.fleet import FleetRequest, Remote, kubernetes, ssh
from shello.shell import Execution
from shello.text import clip, counted
from trust import CommandContext, Level, Target, Verdict

MAX_KUBECTL_ERROR_CHARS = 2000


class Caller(NamedTuple):
    """Who asked for the run, with the id and `is_safe` of a model's call."""

    by: Actor = "user"
    call_id: str = ""
    is_safe: bool | None = None


USER = Caller()


class AuthorizedRun(NamedTuple):
    """A request that may run, with the exact command line for each target."""

    request: FleetRequest
    remotes: list[Remote]
    verdict: Verdict
    note: str = ""  # which containers are left out


def authorize(
    request: FleetRequest, caller: Caller, workspace: Workspace
) -> Generator[Progress, None, AuthorizedRun]:
    """Lists the targets and judges each one's command. Raises if the run is not approved."""
    request.check()
    if request.hosts:
        remotes, note = ssh.host_remotes(request.hosts, request.command), ""
        verdict, caller = judge_on_hosts(remotes, request.command, caller, workspace)
    else:
        request, listed = yield from _list_pods(request, caller, workspace)
        remotes, note = kubernetes.pod_remotes(listed, request)
        verdict = combine_verdicts([_judge(remote.argv, caller, workspace) for remote in remotes])
        pods = dict.fromkeys(Target("pod", remote.name) for remote in remotes)
        verdict = replace(verdict, targets=(*verdict.targets, *pods))
    yield from require_approval(request.line(), verdict, caller, workspace, request.timeout)
    return AuthorizedRun(request, remotes, verdict, note)


def judge_on_hosts(
    remotes: Sequence[Remote], command: str, caller: Caller, workspace: Workspace
) -> tuple[Verdict, Caller]:
    """Returns one verdict for all hosts, and the caller, who cannot vouch for a new host."""
    verdict = combine_verdicts([_judge(remote.argv, caller, workspace) for remote in remotes])
    if caller.by == "model" and verdict.level is Level.ASK:
        allowed = allowed_logins_in(workspace.log)
        new_hosts = [login for login in verdict.logins if login not in allowed]
        verdict = _with_reason_to_ask(verdict, command, new_hosts, workspace)
        caller = caller._replace(is_safe=None) if new_hosts and caller.is_safe else caller
    return verdict, caller


def judge_remote_command(command: str, caller: Caller, workspace: Workspace) -> Verdict:
    """Judges a command for another machine, where this one's files and variables mean nothing."""
    known_hosts = workspace.command_context(caller.by).known_hosts
    return workspace.guard.gate.judge(command, CommandContext(known_hosts=known_hosts))


def _judge(argv: Sequence[str], caller: Caller, workspace: Workspace) -> Verdict:
    """Judges a command line as bash: no shell of this machine reads it, whichever that is."""
    return workspace.judge(shlex.join(argv), caller.by, dialect="bash")


def combine_verdicts(verdicts: Sequence[Verdict]) -> Verdict:
    """Returns the worst verdict, with all targets. No pattern for "always" is narrow enough."""
    return replace(
        max(verdicts, key=lambda verdict: (verdict.forbidden, verdict.level)),
        targets=tuple(dict.fromkeys(target for verdict in verdicts for target in verdict.targets)),
        logins=tuple(dict.fromkeys(login for verdict in verdicts for login in verdict.logins)),
        production=any(verdict.production for verdict in verdicts),
        unknown_target=any(verdict.unknown_target for verdict in verdicts),
        allow_pattern="",
    )


def _with_reason_to_ask(
    verdict: Verdict, command: str, new_hosts: list[str], workspace: Workspace
) -> Verdict:
    """Says why the model must ask, where the gate says only that it is another machine."""
    if verdict.changes or verdict.reads_credentials or verdict.forbidden or verdict.harmful:
        return verdict
    remote = judge_remote_command(command, Caller("model"), workspace)
    if remote.level > Level.AUTO:
        return replace(verdict, reason=remote.reason, part=remote.part, rule=remote.rule)
    listed = clip(", ".join(new_hosts), 300)
    reason = f"the model's first use of {counted(len(new_hosts), 'host')}: {listed}"
    return replace(verdict, reason=reason, part="", rule="new host") if new_hosts else verdict


def require_approval(
    action: str, verdict: Verdict, caller: Caller, workspace: Workspace, timeout: float = 0
) -> Generator[Progress, None, None]:
    if caller.by != "model":
        workspace.authorize_user_command(action, verdict)
        return
    cwd, deadline = workspace.state.cwd, capped_timeout(timeout)
    proposal = Proposal(action, cwd, verdict, caller.call_id, caller.is_safe, deadline=deadline)
    yield from authorize_call(proposal, workspace)


def _list_pods(
    request: FleetRequest, caller: Caller, workspace: Workspace
) -> Generator[Progress, None, tuple[FleetRequest, str]]:
    """Returns the request with its context filled in, and kubectl's JSON list of the pods."""
    lister = caller._replace(is_safe=None)
    if not request.context:
        exit_code, output = yield from _run_kubectl(kubernetes.CURRENT_CONTEXT, lister, workspace)
        # Inside a pod, kubectl has a cluster but no context.
        request = replace(request, context="" if exit_code else output.strip().rpartition("\n")[2])
    exit_code, output = yield from _run_kubectl(
        kubernetes.list_pods_argv(request), lister, workspace
    )
    if exit_code and caller.by == "model":
        quoted = workspace.as_evidence("kubectl", output)
        evidence = replace(quoted, text=quoted.text[-MAX_KUBECTL_ERROR_CHARS:])
        raise ToolError("Not run: kubectl could not list the pods.", evidence)
    if exit_code:
        reason = output.strip().rpartition("\n")[2] or "it did not answer"
        raise ShelloError(f"kubectl could not list the pods: {clip(reason, 500)}")
    return request, output


def _run_kubectl(
    argv: Sequence[str], caller: Caller, workspace: Workspace
) -> Generator[Progress, None, tuple[int, str]]:
    yield from require_approval(
        shlex.join(argv), _judge(argv, caller, workspace), caller, workspace
    )
    interrupt = workspace.interrupt
    with interrupt.deferred(), Execution(argv, workspace.state, deadline=READ_SECONDS) as kubectl:
        output = b"".join(interrupt.stopping(kubectl))
    return kubectl.exit_code or bool(kubectl.stopped), output.decode(errors="replace")
