"""The command line: one module a subcommand, loaded only when it is called."""

import sys

INTERRUPTED = 130


def main() -> None:
    """Nothing is imported ahead of it, so that an early Ctrl-C is as quiet as a late one."""
    try:
        from shello.cli.signals import ENDINGS, disregard, unwind_on_signals

        unwind_on_signals()
        try:
            if getattr(sys, "frozen", False) and sys.argv[1:] != ["_jq"]:  # jq has no launcher
                from shello.cli.bundle import hide_the_launcher

                hide_the_launcher()
            from shello.cli.ending import run

            sys.exit(run())
        finally:
            disregard(*ENDINGS)  # there is nothing left to stop
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
