"""`source`: sends a query to a configured source."""

import os
from typing import Any

import click

from shello.commands.declaration import declare
from shello.commands.invocation import Invocation


@declare(examples=("shello source metrics 'sum by (job) (up)' --since 3h",))
@click.argument("name")
@click.argument("query", required=False)
@click.option("--list", metavar="KIND", help="List metrics, labels, indices or the like.")
@click.option("--index", "--log-group", metavar="NAMES", help="Where to search, with commas.")
@click.option("--since", metavar="TIME", help="Such as 30m or 03:10.  [default: 1h]")
@click.option("--until", metavar="TIME", help="[default: now]")
@click.option("--step", metavar="TIME", help="Between the points of a series.")
@click.option("--instant", is_flag=True, help="Only the values at the end.")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="The most series or records."
)
def command(invocation: Invocation, **given: Any) -> None:
    """Send QUERY to the source NAME, in the service's own language. It only reads."""
    from shello.sources.request import SourceRequest, ask_source

    request = SourceRequest(**{name: value for name, value in given.items() if value})
    reply = ask_source(request, invocation.settings, os.environ)
    with invocation.keep_result(request.line(), (), reply.partial) as sink:
        sink.write(reply.data)
    invocation.write([reply.data])
    invocation.warn(reply.summary + (f". Partial: {reply.partial}" if reply.partial else ""))
