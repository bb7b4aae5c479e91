"""`diff`: shows what changed between two outputs or files."""

import click

from shello.commands.declaration import complete_input, conversation_option, declare
from shello.commands.inputs import open_each
from shello.commands.invocation import Invocation
from shello.errors import UsageError


@declare(examples=("/diff", "/diff cmd_002 cmd_005", "shello diff yesterday.log.gz today.log"))
@click.argument("a", required=False, shell_complete=complete_input)
@click.argument("b", required=False, shell_complete=complete_input)
@conversation_option
def command(invocation: Invocation, a: str | None, b: str | None, conversation: str | None) -> None:
    """Show what changed from A to B: each a cache id, a file, a directory or an archive.

    /diff A compares A with the latest output, and /diff alone the last command with its run before.
    """
    from shello.ui.difference import draw_differences
    from truncation.lookup.differences import difference_between, pair_files

    names = [a, b or invocation.latest_cache_id()] if a else _last_two_runs(invocation)
    before, after = (open_each(invocation, [name], conversation) for name in names)
    formats = invocation.settings.log_formats()
    differences = [
        (pair, difference_between(pair.before, pair.after, formats))
        if pair.before and pair.after
        else (pair, None)
        for pair in pair_files(before, after, (names[0], names[1]))
    ]
    draw_differences(invocation.screen, names, differences)


def _last_two_runs(invocation: Invocation) -> list[str]:
    """Of the last command that has printed anything. That it now prints nothing is a change."""
    commands = invocation.history()
    printing = {command.started.command for command in commands if not command.is_empty}
    runs = [command.started for command in commands if command.started.command in printing]
    same = [started.cache_id for started in runs if started.command == runs[-1].command]
    if len(same) < 2:
        raise UsageError("The last command has run only once. Name two outputs: /diff A B")
    return same[-2:]
