"""The `shello` program: its entry point, its root options, and the subcommands in `commands/`."""

import sys

INTERRUPTED = 130


def main() -> None:
    """Runs the program.

    Nothing is imported ahead of it, so that an early Ctrl-C is as quiet as a late one.
    """
    if getattr(sys, "frozen", False) and sys.argv[1:2] == ["_child"]:
        from truncation.child_process import serve

        return serve(sys.argv[2])
    try:
        from shello.cli.signals import EXIT_SIGNALS, ignore_signals, unwind_on_signals

        if sys.getfilesystemencoding() == "ascii":
            _restart_in_utf8_mode()
        unwind_on_signals()
        try:
            if getattr(sys, "frozen", False):
                from shello.cli.pyinstaller import hide_the_launcher

                hide_the_launcher()
            from shello.cli.exit_codes import run

            sys.exit(run())
        finally:
            ignore_signals(*EXIT_SIGNALS)  # there is nothing left to stop
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _restart_in_utf8_mode() -> None:
    """Restarts Python so that commands and paths can hold any character.

    It uses a flag, as children would inherit a variable.
    """
    import os

    if not getattr(sys, "frozen", False) and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
