"""`errors`: lists the distinct errors of outputs and files."""

import click

import truncation
from shello.commands.declaration import complete_input, conversation_option, declare
from shello.commands.inputs import open_each
from shello.commands.invocation import Invocation
from shello.errors import UsageError
from shello.ui.evidence import CommandEnding, draw_errors
from truncation import CachedOutput
from truncation.lookup.derived import joined

LAST_LINES = 5  # that are shown of a command that failed


@declare(examples=("/errors", "/errors /var/log/nginx app.log.gz", "shello errors bundle.tgz"))
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=complete_input)
@conversation_option
def command(invocation: Invocation, inputs: tuple[str, ...], conversation: str | None) -> None:
    """List the kinds of error, the commonest first, with when each began.

    An INPUT is a cache id, a file, a directory or an archive. With none, /errors reads the latest
    output, and `shello errors` reads stdin.
    """
    names = inputs or invocation.piped_inputs() or [invocation.latest_cache_id(with_results=False)]
    outputs = open_each(invocation, names, conversation)
    for output in filter(invocation.is_fleet_run, outputs):
        raise UsageError(
            f"{output.id} ran on several targets, each with an output of its own. "
            f"/show {output.id} lists their ids, and /errors ID reads one."
        )
    output = outputs[0] if len(outputs) == 1 else joined(" ".join(names), outputs)
    counts = truncation.errors_in(output, formats=invocation.settings.log_formats())
    cached = [one for one in outputs if one.key and not counts.errors]
    draw_errors(invocation.screen, output, counts, _outcome(invocation, cached, conversation))


def _outcome(
    invocation: Invocation, outputs: list[CachedOutput], conversation: str | None
) -> CommandEnding:
    if not outputs:
        return CommandEnding([], [], is_known=True)
    from shello.conversation import Store
    from shello.conversation.events import CommandFinished

    events = Store().events(invocation.conversation(conversation), CommandFinished)
    ends = {event.cache_id: event for event in events if isinstance(event, CommandFinished)}
    failed = [one for one in outputs if one.id in ends and ends[one.id].exit_code]
    tail = (
        b"".join(truncation.read_selection(failed[-1], lines=f"-{LAST_LINES}")) if failed else b""
    )
    text = b"".join(truncation.clean_stream([tail])).decode()
    return CommandEnding(
        [f"{one.id} failed with {ends[one.id].status}" for one in failed],
        [line for line in text.splitlines() if line.strip()],
        is_known=all(one.id in ends for one in outputs),
    )
