"""`source`: sends a query to a configured source."""

from typing import Any

import click

from shello.commands.declaration import TextArgument, declare
from shello.commands.invocation import Invocation


def _complete_name(ctx: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    return [name for name in ctx.obj.settings.document.sources if name.startswith(prefix)]


@declare(
    examples=(
        "/source metrics sum by (pod) (rate(http_requests_total[5m])) --since 3h",
        "/source metrics --list values job",
        "shello source metrics 'up == 0' --instant",
        "shello source metrics up --since 03:10 --until 03:40 --format raw",
    )
)
@click.argument("name", required=False, shell_complete=_complete_name)
@click.argument("query", cls=TextArgument, required=False, shell_complete=lambda *_: [])
@click.option("--list", metavar="KIND", help="List names, such as metrics. QUERY narrows them.")
@click.option("--index", "--log-group", metavar="NAMES", help="Where to search, with commas.")
@click.option("--since", metavar="TIME", help="Such as 30m or 03:10.  [default: 1h]")
@click.option("--until", metavar="TIME", help="[default: now]")
@click.option("--step", metavar="TIME", help="Between the points of a series.")
@click.option("--instant", is_flag=True, help="Only each series' value at the end.")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="The most series or records."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "raw"]),
    default="text",
    help="json prints the digest and its findings, and raw the whole reply, unmasked.",
)
def command(invocation: Invocation, form: str, **given: Any) -> None:
    """Send QUERY to the source NAME, in the service's own language. It only reads.

    The reply is cached, as an output. With no NAME, list the sources.
    """
    from shello.commands.source_result import list_sources, print_reply
    from shello.sources.request import SourceRequest

    if empty := next((key for key, value in given.items() if value == "" and key != "query"), None):
        raise click.UsageError(f"The {empty} is empty.")  # as a script's unset variable would be
    if given["name"]:
        print_reply(invocation, SourceRequest(**{k: v for k, v in given.items() if v}), form)
    else:
        list_sources(invocation)
