"""The command line: one module a subcommand, loaded only when it is called."""

import io
import os
import signal
import sys
from typing import NoReturn

import click

from shello.cli.root import shello
from shello.errors import ShelloError
from shello.text import printable

INTERRUPTED = 130


def main() -> NoReturn:
    _prepare_streams()
    _unwind_on_signals()
    if getattr(sys, "frozen", False):
        from shello.cli.bundle import hide_the_launcher

        hide_the_launcher()
    try:
        # On Windows, click would expand the `*` and `%NAME%` in a pattern or a command.
        code = shello.main(prog_name="shello", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = INTERRUPTED
    except ShelloError as error:
        code = _fail(str(error), error.exit_code)
    except OSError as error:
        # What could not be written must not be tried again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = _fail(": ".join(str(part) for part in (error.filename, error.strerror) if part), 1)
    sys.exit(code or 0)


def _fail(message: str, code: int) -> int:
    click.echo(f"shello: {printable(message)}", err=True)
    return code


def _prepare_streams() -> None:
    """A closed stream reads as empty, and a character that a stream lacks is degraded."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe the old code page, which lacks most characters.
            stream.reconfigure(encoding="utf-8" if os.name == "nt" else None, errors="replace")


def _unwind_on_signals() -> None:
    """Leave by an exception, so that children are stopped and the terminal is restored."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, lambda received, _: sys.exit(128 + received))
