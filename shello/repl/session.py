"""`Session`: the state of a running REPL, and what it does with each routed line."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence

from msgspec.structs import replace

from shello.agent.approval import NotApproved
from shello.agent.loop import Agent
from shello.agent.models import HOW_TO_CONNECT
from shello.agent.outcome import Outcome
from shello.agent.progress import Digested, Progress
from shello.agent.recording import Recording
from shello.agent.tools import standard_toolbox
from shello.agent.workspace import Workspace
from shello.conversation.events import Asked, CommandStarted, Replied, TurnEnded
from shello.errors import ShelloError, UsageError, describe_os_error
from shello.interrupts import prefer_signal
from shello.jobs.updates import log_job_states
from shello.notes import Note
from shello.paths import private_dir
from shello.repl.hosts import HostSwitch
from shello.repl.notices import Notices
from shello.repl.options import ReplOptions
from shello.repl.routing import Lane, Route, Router
from shello.repl.script import Script
from shello.settings import Settings
from shello.shell import RunOptions, RunResult, ShellState, UserShell
from shello.text import encodable
from shello.ui import Screen, output
from shello.ui.dialog import ApprovalDialog, read_line
from shello.ui.findings import draw_findings, draw_outline
from shello.ui.history import (
    draw_history,
    draw_last_failure,
    warn_of_lost_variables,
    warn_of_unknown_outcomes,
)
from shello.ui.keyboard import Keyboard
from shello.ui.turn import TurnView
from shello.ui.typed_text import TypedText

RC_FILES_SECONDS = 3
QUESTION_TAIL_CHARS = 300  # a question mark this near the end of a reply asks the user
PROMPT_ROWS = 3
MAX_CHOICE_DIGITS = 4
PRIVATE_ENTRY = "# a private command"  # for the shell's history and hooks


class Session:
    """Runs each line in the shell, the agent or a slash command, and draws what happens."""

    def __init__(
        self,
        settings: Settings,
        state: ShellState,
        shell: UserShell,
        router: Router,
        options: ReplOptions,
        run_slash_command: Callable[[str, "Session"], None],
    ):
        self._run_slash_command = run_slash_command
        self.router = router
        self._own_shell = shell
        self.options = options
        self.screen = Screen()
        self.keyboard = Keyboard(self.screen)
        self.script = Script()
        self.line_is_private = False  # of the slash command that is running
        approver = ApprovalDialog(self.screen, self.keyboard) if options.interactive else None
        self.workspace = Workspace(
            settings, state, approver=approver, yolo=options.yolo, model=options.model
        )
        self.keyboard.typed = TypedText(self.workspace.steering.messages, self._as_question)
        self.hosts = HostSwitch(
            self.workspace, router, self.screen, interactive=options.interactive
        )
        self.agent = Agent(self.workspace, standard_toolbox(self.workspace, shows_lookups=True))
        self.exit_code = 0
        self._ended_in_command = self._warned_of_jobs = self._is_pasted = False
        self.typeahead = ""
        self.asked_for_password = False  # the last command did
        self.outcome = Outcome()
        self.notices = Notices(
            self.workspace,
            self.screen,
            lambda: shell.vocabulary(RC_FILES_SECONDS),
            interactive=options.interactive,
        )
        self._warned: set[str] = set()

    @property
    def shell(self) -> UserShell:
        """The shell that typed commands go to: the user's own, or theirs on a host."""
        return self.hosts.shell or self._own_shell

    def handle(self, route: Route) -> None:
        """Carries out one line, and shows any failure as a message."""
        if route.text != "/quit":
            self._ended_in_command = self._warned_of_jobs = False
        self.typeahead, self.asked_for_password = "", False
        self.workspace.reset_interrupt()
        try:
            with prefer_signal():
                self._dispatch(route)
                self.workspace.state.run_directory_hooks()  # for the prompt's targets
        except ShelloError as error:
            self.outcome.refused |= isinstance(error, NotApproved)
            self.screen.error(str(error))
        except KeyboardInterrupt:
            if not self.options.interactive:
                raise
            self.screen.warn("\nInterrupted.")
        except (EOFError, BrokenPipeError):
            raise
        except OSError as error:  # if it is the screen that fails, saying so ends Shello
            self.outcome.failed = True
            self.screen.error(describe_os_error(error))
        except Exception as error:  # noqa: BLE001 - a bug must not cost the user their shell
            self.outcome.failed = True
            self.screen.error(_report_bug(error, self.workspace.masker.mask))
        self.typeahead = self.keyboard.typed.take() + self.typeahead
        self.warn_once(self.workspace.conversation.problem)
        self.show_notices()

    def has_notices(self) -> bool:
        return self.hosts.has_unreported_loss or self.notices.are_waiting()

    def show_notices(self) -> None:
        self.hosts.report_loss()
        self.notices.show()

    def open_with(self, question: str) -> None:
        """Asks the question of `shello TEXT`. It may be an alert's text, so it is never routed."""
        self._is_pasted = True
        try:
            output.draw_question(self.screen, question)
            self.handle(Route(Lane.MODEL, encodable(question), "it was given as an argument"))
        finally:
            self._is_pasted = False

    def run(self, command: str, *, private: bool = False) -> None:
        """Runs a typed command in the user's shell. Unless `private`, it is recorded."""
        workspace = self.workspace
        self.hosts.connect()
        workspace.reload_rules()
        context = workspace.command_context("user", self.shell.dialect)
        context = replace(context, functions=self.shell.vocabulary())
        expanded = self.shell.expand_aliases(command)
        verdict = workspace.guard.gate.judge(expanded, context)
        workspace.authorize_user_command(expanded, verdict, private=private)

        if private:
            self._run_typed(command, lambda _: None, RunOptions(PRIVATE_ENTRY))
            return
        with Recording(workspace, command, by="user", verdict=verdict) as recording:
            options = RunOptions(workspace.masker.mask(command), only_reads=not verdict.changes)
            typed = self._run_typed(command, recording.write, options)
            end = recording.finish(typed.exit_code, partial=typed.partial)
        self._draw_summary(end)
        if not typed.was_interactive:
            self._draw_findings(end)
        self.warn_once(recording.problem, recording.problem.partition(": ")[2])

    def ask(self, question: str) -> None:
        """Puts a question to the model, or says how to connect one."""
        self.refresh_settings()
        if self.workspace.models.endpoint:
            with contextlib.suppress(ShelloError):  # the cache can still answer many a question
                self.hosts.connect()
            log_job_states(self.workspace)
            self._converse(question)
            return
        if cache_id := draw_last_failure(self.screen, self.workspace.log.events):
            self.screen.note(f"/errors {cache_id} and /show {cache_id} --grep RE need no model.")
        self.screen.warn(HOW_TO_CONNECT)

    def follow(self, events: Generator[Progress, None, object]) -> None:
        """Runs the work that yields `events`, and draws them."""
        with self.keyboard.listening() if self.options.interactive else contextlib.nullcontext():
            TurnView(self.screen, self.workspace.outputs).follow(self.outcome.watch(events))

    def resume(self, name: str) -> None:
        warnings = self.workspace.resume(name)
        events = self.workspace.log.events
        self.screen.note(f"── Resuming conversation {self.workspace.conversation.id} ──")
        draw_history(self.screen, events)
        warn_of_unknown_outcomes(self.screen, self.workspace.conversation.record)
        warn_of_lost_variables(self.screen, events)
        for warning in warnings:
            self.screen.warn(warning)
        self.hosts.follow_workspace()

    def refresh_settings(self) -> None:
        """Reads the settings again, once the shell's rc files have loaded."""
        self._own_shell.vocabulary(RC_FILES_SECONDS)  # commands need what they export
        self.workspace.reload_settings()
        self.warn_of_project()

    def warn_of_project(self) -> None:
        """Warns once if the project's settings file has not been accepted."""
        if request := self.workspace.settings.unaccepted:
            self.warn_once(request.warning())

    def warn_once(self, warning: str, cause: str = "") -> None:
        if warning and (cause or warning) not in self._warned:
            self._warned.add(cause or warning)
            self.screen.warn(warning)

    def choose(self, noun: str, options: Sequence[str], current: str = "") -> str:
        """Returns the option that the user picks by number or by name, or "" if they cancel."""
        for number, option in enumerate(options, 1):
            mark = f"[{'✓' if option == current else ' '}] " if current else ""
            self.screen.say(f"  {number}. {mark}{option}")
        reply = self.read_reply(f"\nSelect {noun} (or 'c' to cancel): ")
        if reply.isdecimal() and len(reply) <= MAX_CHOICE_DIGITS:
            if not 1 <= int(reply) <= len(options):
                raise UsageError(f"Choose a number from 1 to {len(options)}.")
            return options[int(reply) - 1]
        return "" if reply.lower() == "c" else reply

    def read_reply(self, prompt: str) -> str:
        return read_line(prompt) if self.options.interactive else self.script.next_line().strip()

    @property
    def answering(self) -> bool:
        """Whether the last thing that happened was the model asking the user something."""
        for event in reversed(self.workspace.log.events):
            if isinstance(event, Replied):
                return any(mark in event.message.text[-QUESTION_TAIL_CHARS:] for mark in "?？")
            if isinstance(event, Asked | CommandStarted):
                break
        return False

    @property
    def script_exit_code(self) -> int:
        """The code of a failed command at the script's end, or else Shello's own."""
        return (self._ended_in_command and self.exit_code) or self.outcome.exit_code

    def may_leave(self) -> bool:
        """Warns of jobs that leaving would end, as the shell does. Leaving twice in a row works."""
        jobs = "" if self._warned_of_jobs else self._own_shell.unfinished_jobs()
        if jobs:
            self._warned_of_jobs = True
            self.screen.warn(f"There are {jobs} jobs. `jobs` lists them; exit again to end them.")
        return not jobs

    def runbooks(self) -> dict[str, Note]:
        return self.workspace.notes.runbooks(self.workspace.state.cwd)

    def cache_ids(self) -> list[str]:
        return self.workspace.outputs.ids()

    def close(self) -> None:
        self.hosts.close()
        self.workspace.close()

    def _dispatch(self, route: Route) -> None:
        match route.lane:
            case Lane.SHELL | Lane.SLASH if "\0" in route.text:
                raise UsageError("Not run: the line holds a NUL byte, which no command can take.")
            case Lane.SHELL:
                self.run(route.text, private=route.private)
                self._ended_in_command = True
            case Lane.MODEL:
                self.ask(route.text)
            case Lane.SLASH:
                self.line_is_private = route.private
                with self._ending_script_on_failure(route.text):
                    self._run_slash_command(route.text, self)
            case Lane.NOWHERE if route.reason:
                self.screen.warn(route.reason)
                self.typeahead = route.suggestion

    @contextlib.contextmanager
    def _ending_script_on_failure(self, line: str) -> Iterator[None]:
        """Ends a script whose /on fails, since the lines after it are meant for another machine."""
        try:
            yield
        except ShelloError as error:
            if self.options.interactive or line.split()[0] != "/on":
                raise
            self.script.is_abandoned = self.outcome.failed = True
            raise ShelloError(f"{error}\nThe rest of the script was not run.") from error

    def _converse(self, question: str) -> None:
        """Runs a turn, and one more for each message that was typed too late for the last."""
        steering, log = self.workspace.steering, self.workspace.log
        if not self.options.interactive:
            self.follow(self.agent.ask(question, is_pasted=self._is_pasted))
            return
        while question:
            with steering.outlasting_one_interrupt():
                self.follow(self.agent.ask(question, is_pasted=self._is_pasted))
            self._is_pasted = False
            is_answered = (ended := log.last(TurnEnded)) and ended.ending == "answered"
            if question := "\n".join(steering.take_messages() if is_answered else ()):
                output.draw_question(self.screen, question)

    def _as_question(self, line: str) -> str:
        route = self.router.route(line, patient=False)
        return route.text if route.lane is Lane.MODEL else ""

    def _run_typed(
        self, command: str, sink: Callable[[bytes], None], options: RunOptions
    ) -> RunResult:
        typed = self.shell.run(command, sink, options)
        self.asked_for_password = typed.asked_for_password
        self.exit_code, self.typeahead = typed.exit_code, typed.typeahead
        self.workspace.masker.learn((self.workspace.host or self.workspace.state).env)
        if typed.line_open:
            self.screen.say()
        if typed.notice:
            self.screen.warn(typed.notice)
        return typed

    def _draw_summary(self, end: Digested) -> None:
        finished, digest = end.finished, end.digest
        if digest.cut:
            output.draw_summary_line(self.screen, digest, finished.cache_id)
        if finished.failed and digest.total_lines > self.screen.console.height - PROMPT_ROWS:
            lines = self.workspace.outputs.unmasked_lines(finished.cache_id, digest.key_lines)
            if lines:
                self.screen.error(f"{finished.status}. What matters in {finished.cache_id}:")
                output.draw_numbered(self.screen, lines.items())
        if finished.lessons:
            self.screen.warn(finished.note)

    def _draw_findings(self, end: Digested) -> None:
        columns, rows = self.screen.console.size
        rows_taken = max(end.digest.total_lines, end.digest.total_bytes // columns)
        if end.digest.kind == "json" and rows_taken > rows - PROMPT_ROWS:
            draw_outline(self.screen, self.workspace.outputs, end.finished.cache_id)
        draw_findings(self.screen, end.finished)


def _report_bug(error: Exception, mask: Callable[[str], str]) -> str:
    """Saves the traceback of a fault in Shello, and returns what to tell the user."""
    import traceback

    message = f"That failed through a bug in Shello ({error!r:.200}). Your shell is intact."
    try:
        path = private_dir() / "last-bug.txt"
        path.write_text(mask("".join(traceback.format_exception(error))), "utf-8", "replace")
    except OSError:
        return message
    return f"{message} The details are in {path}."
