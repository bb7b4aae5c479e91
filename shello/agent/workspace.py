"""The state that the user and the model share: shell, settings, guard, cache and log."""

import contextlib
import copy
import os
from itertools import islice
from pathlib import Path

from shello.agent.approval import Approver, Guard, Proposal, allowed_logins_in, known_hosts_in
from shello.agent.models import Models
from shello.agent.steering import Steering
from shello.conversation import Conversation, Log, Store, StoreError, commands_in
from shello.conversation.events import (
    Actor,
    Asked,
    CommandFinished,
    CommandStarted,
    Evidence,
    JobSet,
    Moved,
    Switched,
)
from shello.environment import user_at_host
from shello.errors import ShelloError, UsageError
from shello.interrupts import Interrupt
from shello.mcp.client import Servers
from shello.notes import NoteLibrary
from shello.outputs import Outputs, open_cache, open_masker
from shello.paths import CONVERSATION_VARIABLE
from shello.remote.execution import RemoteExecution
from shello.remote.host import RemoteHost
from shello.settings import Settings, load_settings
from shello.shell import Execution, ShellState, model_shell
from shello.shell.buffering import LineBuffering
from trust import CommandContext, Level, Mode, Verdict, current_targets

MAX_COMMANDS_LOOKED_UP = 50  # of one line, among the lessons


class Workspace:
    """Owns what commands and model calls need, and the current conversation.

    `state` is always this machine's. While there is a `host`, shell commands run there instead.
    """

    def __init__(
        self,
        settings: Settings,
        state: ShellState,
        *,
        approver: Approver | None,
        attended: bool = True,
        yolo: bool = False,
        model: str | None = None,
    ):
        self.settings = settings
        self.state = state
        self.host: RemoteHost | None = None
        self.models = Models(settings, model)
        mode = Mode.YOLO if yolo else None
        self.guard = Guard(
            settings.trust_policy(), approver, mode, attended=attended, lessons=self._lessons_about
        )
        self.servers = Servers(settings)
        self.masker = open_masker(settings)
        self._cache = open_cache(settings)
        self.store = Store()
        self.notes = NoteLibrary()
        self.interrupt = Interrupt()
        self.steering = Steering()
        self._cleanup = contextlib.ExitStack()
        self.new_conversation()

    @property
    def conversation(self) -> Conversation:
        return self.log.conversation

    @property
    def hidden_tools(self) -> frozenset[str]:
        return frozenset(self.settings.hidden_tools)

    @property
    def location(self) -> str:
        """The directory that commands run in, with its host if that is another machine."""
        return self.host.location if self.host else self.state.cwd

    def new_conversation(self) -> None:
        self._switch_to(Conversation(self.store, self.masker.mask))
        if self.host:
            self.move_to(self.host)

    def move_to(self, host: RemoteHost | None) -> None:
        """Runs commands on that host from now on, or with None, on this machine."""
        self._use_host(host)
        self.log.append(host.arrival() if host else Moved(None, self.location))

    def at_home(self) -> "Workspace":
        """Returns a workspace on this machine, for work that reaches its own targets."""
        home = copy.copy(self) if self.host else self
        home.host = None
        return home

    def return_to(self, job: JobSet) -> None:
        """Goes back to the directory that a job was started in."""
        self.state.cwd = job.cwd
        if self.host:
            self.host.return_to(job.host_cwd)

    def start_command(
        self,
        command: str,
        *,
        deadline: float | None,
        moves: bool = True,
        buffering: LineBuffering = LineBuffering.OFF,
    ) -> Execution | RemoteExecution:
        """Starts a shell command, on the host if there is one. It asks no gate."""
        if host := self.host:
            return RemoteExecution(
                command, host, deadline=deadline, moves=moves, buffering=buffering
            )
        return Execution(command, self.state, deadline=deadline, moves=moves, buffering=buffering)

    def resume(self, name: str) -> list[str]:
        """Resumes a conversation with its host, directory and model, and returns any warnings."""
        if self.store.resolve(name) != self.conversation.id:
            self._switch_to(Conversation.resume(self.store, self.masker.mask, name))
        warnings = []
        with_cwd = (Asked, CommandStarted, CommandFinished, Moved)
        locations = [e.cwd for e in reversed(self.log.events) if isinstance(e, with_cwd)]
        self._resume_host(locations)
        cwd = next(filter(os.path.isabs, locations), "")
        if os.path.isdir(cwd):
            self.state.cwd = cwd
            self.reload_settings()
        elif cwd:
            warnings.append(f"{cwd} is gone, so the directory is {self.state.cwd}.")
        if (chosen := self.log.last(Switched)) and not self.models.is_chosen:
            try:
                self.models.choose(chosen.provider, chosen.model)
            except UsageError as error:
                warnings.append(f"It used {chosen.model} on {chosen.provider}, but: {error}")
        return warnings

    def fork(
        self,
        *,
        guard: Guard | None = None,
        branch: str = "",
        cwd: str = "",
        interrupt: Interrupt | None = None,
    ) -> "Workspace":
        """Returns a workspace that shares everything with this one but what is given.

        With a `branch` it logs a dialogue of its own. With that or a `cwd`, it has its own
        directory and variables. Only the original is closed.
        """
        fork = copy.copy(self)
        fork.guard = guard or self.guard
        fork.interrupt = interrupt or self.interrupt
        if branch:
            fork.log, fork.steering = Log(self.conversation, branch), Steering()
        if branch or cwd:
            fork.state = ShellState(self.state.cwd, dict(self.state.env))
            fork.state.cwd = cwd or self.state.cwd  # as a move, which direnv's variables follow
            fork.host = copy.copy(self.host)
        return fork

    def reset_interrupt(self) -> None:
        """Lets new work run after Ctrl-C. Forks that were given up keep the old request."""
        self.interrupt = Interrupt()

    def reload_settings(self) -> None:
        """Loads the settings again, after `shello setup`, an edit or a `cd` into a project."""
        # Once a model is connected, an `export` meant for some other program cannot move it.
        env = self.settings.env if self.models.endpoint else dict(self.state.env)
        self.settings = load_settings(self._settings_folder(), env)
        self.models.configure(self.settings)
        self.guard.configure(self.settings.trust_policy())
        self.outputs.policy = self.settings.digest_policy()
        self.servers.configure(self.settings)

    def reload_rules(self) -> None:
        """Loads only the gate's rules again. A broken file must not stop a typed command."""
        with contextlib.suppress(ShelloError):
            settings = load_settings(self._settings_folder(), self.settings.env)
            self.guard.configure(settings.trust_policy())

    def as_evidence(self, source: str, text: str) -> Evidence:
        """Masks text from another model or a server, and wraps it as untrusted evidence."""
        return Evidence(source, self.masker.mask(text))

    def command_context(self, by: Actor = "model", dialect: str = "") -> CommandContext:
        """Returns where a command would run: by default, in the model's shell.

        Only a model is held to the hosts that the user has named.
        """
        self.state.run_directory_hooks()
        host = self.host
        return CommandContext(
            cwd=(host or self.state).cwd,
            env=(host or self.state).env,
            machine=host.targets(self.guard.gate) if host else (),
            lacks_bash=bool(host and by == "model" and not host.system.startswith("bash")),
            shell=dialect or model_shell(self.state).dialect,
            known_hosts=known_hosts_in(self.log) if by == "model" else None,
            allowed_logins=allowed_logins_in(self.log),
        )

    def question(self, text: str) -> Asked:
        """Returns a question as an event, with where it is asked: what the prompt shows."""
        if self.host:
            login, targets = "", self.host.shown_targets(self.guard.gate)
        else:
            login = user_at_host()
            targets = current_targets(self.command_context("user"), self.guard.policy)
        named = tuple(f"{one} (production)" if one.production else str(one) for one in targets)
        return Asked(text, self.location, login=login, targets=named)

    def judge(self, command: str, by: Actor = "model", dialect: str = "") -> Verdict:
        """Returns the gate's verdict on a command, without asking anyone."""
        return self.guard.gate.judge(command, self.command_context(by, dialect))

    def authorize_user_command(
        self, command: str, verdict: Verdict | None = None, *, private: bool = False
    ) -> Verdict:
        """Asks before a command of the user's own if it is critical. Raises NotApproved.

        Without a `verdict` it is judged for the model's shell. A `private` one is not logged.
        """
        verdict = verdict or self.judge(command, by="user")
        proposal = Proposal(command, self.location, verdict)
        self.guard.authorize_user(proposal, None if private else self.log)
        return verdict

    def expire_old_conversations(self) -> None:
        if not (self.settings.keep_days and self.store.path.exists()):
            return
        with contextlib.suppress(StoreError):  # a failing store is reported when it is written
            for conversation in self.store.expire(self.settings.keep_days):
                self._cache.forget(conversation)

    def close(self) -> None:
        self.models.close()
        self.servers.close()
        self._use_host(None)
        self._cleanup.close()

    def _lessons_about(self, proposal: Proposal) -> tuple[str, ...]:
        """Returns what lessons say of the commands in a proposal that are more than reads."""
        notes = self.notes.at(self.state.cwd).by_name.values()
        if not (lessons := [note for note in notes if note.kind == "lesson"]):
            return ()
        from commandline.wrappers import unwrapped_commands
        from shello.notes.mentions import mentions_of

        parts = unwrapped_commands(f"{proposal.verdict.part}\n{proposal.action}")
        commands = [
            part.words
            for part in islice(parts, MAX_COMMANDS_LOOKED_UP)
            if self.guard.gate.judge(" ".join(part.words)).level > Level.AUTO
        ]
        return tuple(mention.describe() for mention in mentions_of(commands, lessons))

    def _use_host(self, host: RemoteHost | None) -> None:
        if self.host and self.host is not host:
            self.host.connection.close()
        self.host = host

    def _resume_host(self, locations: list[str]) -> None:
        """Goes to the host that the log ends on, and to the first of `locations` that is there."""
        address = moved.host if (moved := self.log.last(Moved)) else None
        if address != (self.host.address if self.host else None):
            self._use_host(RemoteHost.at(address, self.state) if address else None)
        if self.host and moved:
            self.host.system = self.host.system or moved.system
            any(map(self.host.return_to, locations))

    def _settings_folder(self) -> Path:
        """Returns the folder whose project settings apply.

        A model cannot shed a project's rules by leaving it. The user's own `cd` does.
        """
        here, project = Path(self.state.cwd), self.settings.project_dir
        if project is None or here.is_relative_to(project):
            return here
        moves = [
            (started.by, finished.cwd)
            for started, finished in commands_in(self.log.events).values()
            if finished and finished.cwd != started.cwd and not started.host
        ]
        return project if moves[-1:] == [("model", self.state.cwd)] else here

    def _switch_to(self, conversation: Conversation) -> None:
        self._cleanup.close()
        self._cleanup.callback(conversation.close)
        self._cleanup.enter_context(self._cache.hold(conversation.id))
        self.log = Log(conversation)
        policy = self.settings.digest_policy()
        self.outputs = Outputs(
            conversation.id, self._cache, self.masker, policy, self.settings.log_formats()
        )
        self.state.env[CONVERSATION_VARIABLE] = conversation.id
