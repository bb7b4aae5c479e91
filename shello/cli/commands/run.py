"""`shello run`: runs a command, and prints its digest in place of its output."""

import shlex
import shutil
from contextlib import ExitStack

import click

from shello.cli.standalone import budget_option, print_digest, standalone_outputs
from shello.interrupts import Interrupt, defer_signals
from shello.outputs import STOPPED, Capture
from shello.settings import Settings, load_settings
from shello.shell import Execution, ShellState, model_shell
from shello.shell.buffering import LineBuffering, buffering_for, with_filter_functions


@click.command(
    context_settings={"allow_interspersed_args": False},
)
@budget_option
@click.argument("words", nargs=-1, required=True, metavar="-- CMD...")
def command(budget: int | None, words: tuple[str, ...]) -> int:
    """Run CMD, print its digest, and exit with its code.

    One quoted argument is a shell line: shello run -- 'make build && make test'
    """
    state = ShellState.inherit()
    is_line = len(words) == 1 and not shutil.which(words[0])
    line = words[0] if is_line else shlex.join(words)
    settings = load_settings()
    _check_never_list(line, state, settings)
    buffering = _buffering(line, state)
    argv = _in_a_shell(line, state, buffering) if is_line else words
    outputs, interrupt = standalone_outputs(settings), Interrupt()

    @defer_signals  # a signal that comes as the command starts must still get a digest
    def start(cleanup: ExitStack) -> tuple[Execution, Capture]:
        execution = Execution(argv, state, deadline=None, inherits=True, buffering=buffering)
        cleanup.enter_context(execution)
        capture = outputs.capture(line, cwd=state.cwd, budget=budget)
        cleanup.callback(_print_digest_so_far, execution, capture)
        return execution, capture

    with interrupt.deferred(), ExitStack() as cleanup:
        execution, capture = start(cleanup)
        for chunk in interrupt.stopping(execution):
            capture.write(chunk)
    return execution.exit_code or 0


def _print_digest_so_far(execution: Execution, capture: Capture) -> None:
    """Prints the digest even of a stopped command: a CI job that timed out needs it most."""
    is_whole = execution.exit_code is not None and not execution.stopped
    capture.write(next(iter(execution), b""))
    print_digest(capture, execution.exit_code, "" if is_whole else STOPPED)


def _check_never_list(line: str, state: ShellState, settings: Settings) -> None:
    if settings.document.command_trust.never:  # or the gate need not load
        from shello.agent.approval import refuse_if_never
        from trust import CommandContext, Gate

        context = CommandContext(state.cwd, state.env, model_shell(state).dialect)
        refuse_if_never(Gate(settings.trust_policy()).judge(line, context))


def _buffering(line: str, state: ShellState) -> LineBuffering:
    if "|" not in line:  # most are spared the time that the gate takes to load
        return LineBuffering.OFF
    from trust import CommandContext, Gate, GatePolicy

    context = CommandContext(state.cwd, state.env, model_shell(state).dialect)
    return buffering_for(line, Gate(GatePolicy()).judge(line, context), None)


def _in_a_shell(line: str, state: ShellState, buffering: LineBuffering) -> tuple[str, ...]:
    program = model_shell(state)
    if buffering is not LineBuffering.OFF and program.dialect == "bash":
        line = with_filter_functions(line, program, state.env, buffering)
    return program.path, "/c" if program.dialect == "cmd" else "-c", line
