"""The read-eval loop. Only what the first prompt needs is loaded before it is drawn."""

import contextlib
import functools
import gc
import importlib
import io
import signal
import sys
import threading
from typing import TYPE_CHECKING

from shello.agent.models import Models
from shello.commands.registry import SLASH_COMMANDS
from shello.repl.options import ReplOptions
from shello.repl.routing import Lane, Route, Router
from shello.settings import load_settings
from shello.shell import ShellState, open_user_shell

if TYPE_CHECKING:
    from shello.repl.prompt import Prompt, PromptStatus
    from shello.repl.session import Session
    from shello.shell.user_shell import TabCandidate
    from trust import Target

GREETING = """\
🐚 Shello
💡 Type a command, or describe what you'd like to do. /help lists the rest.

── Starting new conversation ──
"""


class Repl:
    """Reads lines from the terminal or a script, and hands each to the session."""

    def __init__(self, options: ReplOptions):
        self._options = options
        self._settings = load_settings()
        self._endpoint = Models(self._settings, options.model).endpoint
        self._policy = self._settings.trust_policy(options.yolo)
        self._state = ShellState.inherit()
        self._shell = open_user_shell(self._state, interactive=options.interactive)
        self._router = Router(
            self._state,
            self._shell.vocabulary,
            SLASH_COMMANDS,
            lambda: self._shell.preferences().autocd,
            self._is_runbook,
        )
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(self._shell.close)

    def run(self) -> int:
        with self._cleanup:
            if self._options.resume:
                self._session.resume(self._options.resume)
            elif self._options.interactive:
                print(GREETING, flush=True)
            if self._settings.unaccepted:
                self._session.warn_of_project()
            with contextlib.suppress(EOFError):
                if self._options.opening:
                    gc.enable()
                    self._session.open_with(self._options.opening)
                self._read_terminal() if self._options.interactive else self._read_script()
            return 0 if self._options.interactive else self._session.script_exit_code

    @functools.cached_property
    def _session(self) -> "Session":
        from shello.repl.session import Session
        from shello.repl.slash import run_slash_command

        session = Session(
            self._settings, self._state, self._shell, self._router, self._options, run_slash_command
        )
        self._cleanup.callback(session.close)
        return session

    def _is_runbook(self, name: str) -> bool:
        return name in self._session.runbooks()

    def _read_terminal(self) -> None:
        from shello.repl.prompt import Prompt, PromptStatus

        prompt = Prompt(
            state=self._state,
            shell=self._shell,
            router=self._router,
            complete=self._complete,
            targets=self._targets,
            mask=lambda text: self._session.workspace.masker.mask(text),
            on_ready=self._warm_up,
            has_notices=lambda: self._session.has_notices(),
            show_notices=lambda: self._session.show_notices(),
        )
        model = self._endpoint.label if self._endpoint else ""
        status, typeahead = PromptStatus(model=model, mode=self._policy.mode), ""
        if self._options.resume or self._options.opening:
            status, typeahead = self._status(), self._session.typeahead
        # Ctrl-C is let through only inside the `try`, so that holding it down cannot end Shello.
        caught, unwind = False, signal.getsignal(signal.SIGINT)
        if callable(unwind):
            signal.signal(signal.SIGINT, lambda number, frame: caught and unwind(number, frame))
        while True:
            try:
                caught = True
                self._show_idle_output()
                route = self._read_line(prompt, status, typeahead)
                self._session.handle(route)
                if self._session.asked_for_password:  # keys that came with the Enter may be it
                    prompt.discard_typeahead()
                status, typeahead = self._status(), self._session.typeahead
            except KeyboardInterrupt:
                typeahead = ""
            except EOFError:
                typeahead = ""
                if self._session.may_leave():
                    raise
            finally:
                caught = False

    def _read_line(self, prompt: "Prompt", status: "PromptStatus", typeahead: str) -> Route:
        try:
            return prompt.read(status, typeahead)
        except EOFError:
            if not status.host:
                raise
            return Route(Lane.SLASH, "/on", "Ctrl-D leaves a host, as it does ssh")

    def _read_script(self) -> None:
        """Handles each line of stdin as if it were typed."""
        session = self._session
        if isinstance(sys.stdin, io.TextIOWrapper):  # a file's name need not be UTF-8
            sys.stdin.reconfigure(errors="surrogateescape")
        while text := session.script.next_line():
            route = self._router.route(text.rstrip("\r\n"), answering=session.answering)
            while route.lane is Lane.SHELL and not self._shell.is_complete(route.text):
                if not (more := session.script.next_line()):
                    break
                route = route._replace(text=route.text + "\n" + more.rstrip("\r\n"))
            if text.strip():
                session.handle(route)

    def _complete(self, line: str, after: str) -> "list[TabCandidate]":
        from shello.repl.completion import Completer

        return Completer(self._session).between(line, after)

    def _show_idle_output(self) -> None:
        remote = self._session.shell.idle_output() if self._router.host else b""
        if text := self._shell.idle_output() + remote:
            sys.stdout.buffer.write(text.removesuffix(b"\n") + b"\n")
            sys.stdout.flush()

    def _status(self) -> "PromptStatus":
        from shello.repl.prompt import PromptStatus
        from shello.ui.suggestions import suggested_commands

        session = self._session
        endpoint, policy = session.workspace.models.endpoint, session.workspace.guard.policy
        host = session.workspace.host
        return PromptStatus(
            host=host.name if host else "",
            host_cwd=host.cwd if host else "",
            exit_code=session.exit_code,
            model=endpoint.label if endpoint else "",
            mode=policy.mode if policy.enabled else "trust off",
            answering=session.answering,
            suggested=suggested_commands(session.workspace.log.events, self._is_command),
        )

    def _is_command(self, text: str) -> bool:
        route = self._router.route(text, patient=False)
        return route.lane is Lane.SHELL or text.partition(" ")[0] in SLASH_COMMANDS

    def _targets(self) -> "tuple[Target, ...]":
        from trust import CommandContext, current_targets

        if host := self._router.host:
            return host.shown_targets(self._session.workspace.guard.gate)
        return current_targets(
            CommandContext(cwd=self._state.cwd, env=self._state.env), self._policy
        )

    def _warm_up(self) -> None:
        session = self._session
        gc.freeze()
        gc.enable()

        def in_background() -> None:
            session.workspace.guard.gate.judge("ls")
            importlib.import_module("shello.repl.completion")  # for the first Tab
            session.workspace.expire_old_conversations()
            session.workspace.models.warm()

        threading.Thread(target=in_background, daemon=True).start()


def start(*, yolo: bool, resume: str | None, model: str | None, opening: str = "") -> int:
    """Runs the REPL until it ends, and returns the exit code."""
    interactive = sys.stdin.isatty()
    if interactive:
        gc.disable()  # until the first prompt is up: what loads before it lives to the end
    return Repl(ReplOptions(interactive, yolo, resume, model, opening)).run()
