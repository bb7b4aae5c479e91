"""`errors`: lists the distinct errors of outputs and files."""

import click

import truncation
from shello.commands.declaration import complete_input, conversation_option, declare
from shello.commands.inputs import open_joined
from shello.commands.invocation import Invocation
from shello.errors import UsageError
from shello.ui.evidence import draw_errors


@declare(examples=("/errors", "/errors /var/log/nginx app.log.gz", "shello errors bundle.tgz"))
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=complete_input)
@conversation_option
def command(invocation: Invocation, inputs: tuple[str, ...], conversation: str | None) -> None:
    """List the kinds of error, the commonest first, with when each began.

    An INPUT is a cache id, a file, a directory or an archive. With none, /errors reads the latest
    output, and `shello errors` reads stdin.
    """
    output = open_joined(
        invocation,
        inputs or invocation.piped_inputs() or [invocation.latest_cache_id(with_results=False)],
        conversation,
    )
    if invocation.is_fleet_run(output):
        raise UsageError(
            f"{output.id} ran on several targets, each with an output of its own. "
            f"/show {output.id} lists their ids, and /errors ID reads one."
        )
    counts = truncation.errors_in(output, formats=invocation.settings.log_formats())
    draw_errors(invocation.screen, output, counts)
