import shlex
import shutil

import click

from shello.cli.standalone import budget_option, print_digest, standalone_outputs
from shello.interrupts import Interrupt
from shello.shell import Execution, ShellState


@click.command(
    short_help="Run a command, and print its digest.",
    context_settings={"allow_interspersed_args": False},
)
@budget_option
@click.argument("words", nargs=-1, required=True, metavar="-- CMD...")
def command(budget: int | None, words: tuple[str, ...]) -> int:
    """Run CMD, print its digest, and exit with its code.

    One quoted argument is a shell line: shello run -- 'make build && make test'
    """
    is_line = len(words) == 1 and not shutil.which(words[0])
    line = words[0] if is_line else shlex.join(words)
    capture = standalone_outputs().capture(line, budget=budget)
    interrupt = Interrupt()
    with interrupt.deferred():
        with Execution(
            line if is_line else words, ShellState.inherit(), deadline=None
        ) as execution:
            for chunk in interrupt.stopping(execution):
                capture.write(chunk)
        print_digest(capture, execution.exit_code)
    return 1 if execution.exit_code is None else execution.exit_code
