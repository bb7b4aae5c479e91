"""What the user and the model work in: one shell state, gate, mask, cache and log."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from shello.agent.approval import Approver, Guard, hosts_known_in
from shello.conversation import Conversation, Store, StoreError
from shello.conversation.events import Asked, CommandFinished, CommandStarted
from shello.interrupts import Interrupt
from shello.outputs import CONVERSATION_VARIABLE, Outputs, open_cache, open_masker
from shello.settings import Settings, load_settings
from shello.shell import ShellState, model_shell
from trust import Mode, Situation


class Workspace:
    def __init__(
        self,
        settings: Settings,
        state: ShellState,
        *,
        approver: Approver | None,
        yolo: bool = False,
    ):
        self.settings = settings
        self.state = state
        self.guard = Guard(settings.trust_policy(), approver, Mode.YOLO if yolo else None)
        self.masker = open_masker(settings)
        self.cache = open_cache(settings)
        self.store = Store()
        self.interrupt = Interrupt()
        self._held = contextlib.ExitStack()
        self.start_over()

    def start_over(self) -> None:
        self._enter(Conversation(self.store, self.masker.mask))

    def resume(self, name: str) -> str:
        """Goes back to a conversation and its directory. Returns the directory if it is gone."""
        if self.store.resolve(name) != self.log.id:
            self._enter(Conversation.resume(self.store, self.masker.mask, name))
        for event in reversed(self.log.events):
            if isinstance(event, Asked | CommandStarted | CommandFinished):
                if not os.path.isdir(event.cwd):
                    return event.cwd
                self.state.cwd = event.cwd
                break
        return ""

    def reload_settings(self, env: Mapping[str, str] | None = None) -> None:
        self.settings = load_settings(Path(self.state.cwd), env)
        self.guard.configure(self.settings.trust_policy())
        self.outputs.policy = self.settings.digest_policy()

    def situation(self) -> Situation:
        """Where a command of the model's would run."""
        return Situation(
            cwd=self.state.cwd,
            env=self.state.env,
            shell=model_shell(self.state).dialect,
            known_hosts=hosts_known_in(self.log),
        )

    def expire_old_conversations(self) -> None:
        if not (self.settings.keep_days and self.store.path.exists()):
            return
        with contextlib.suppress(StoreError):  # a failing store is reported when it is written
            for conversation in self.store.expire(self.settings.keep_days):
                self.cache.forget(conversation)

    def close(self) -> None:
        self._held.close()

    def _enter(self, log: Conversation) -> None:
        self._held.close()
        self._held.callback(log.close)
        self._held.enter_context(self.cache.hold(log.id))
        self.log = log
        self.outputs = Outputs(log.id, self.cache, self.masker, self.settings.digest_policy())
        self.state.env[CONVERSATION_VARIABLE] = log.id
