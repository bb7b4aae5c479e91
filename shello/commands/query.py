"""`query`: answers SQL over the records of outputs and files."""

from contextlib import closing

import click

from shello.commands.declaration import TextArgument, complete_input, conversation_option, declare
from shello.commands.invocation import Invocation
from shello.paths import QUERY_PREFIX
from truncation.sql.runner import take_process


@declare(
    examples=(
        "/query select status, count(*) from log group by 1",
        "/query select time, source, text from log where text like '%9f2c%' proxy.log app.log",
        "shello query 'select path, max(duration_ms) from log group by 1' access.log.gz",
    )
)
@click.argument("sql", cls=TextArgument)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=complete_input)
@click.option("--format", "form", type=click.Choice(["table", "json", "csv"]), default="table")
@conversation_option
def command(
    invocation: Invocation, sql: str, inputs: tuple[str, ...], form: str, conversation: str | None
) -> None:
    """Run SQL over log records. `describe log` lists the columns.

    The table `log` is all the INPUTs together: cache ids, files, directories or archives. With
    none, it is the latest output, or for `shello query` stdin. Each cached output is a table too,
    by its id, and so is each file, by its name up to the first dot.
    """
    if not sql.strip():
        raise click.UsageError("Give a query, such as: select level, count(*) from log group by 1")
    with closing(take_process()) as process:  # it starts up while all the rest loads
        from shello.commands.query_result import print_result
        from shello.commands.query_tables import split_inputs, tables_for
        from shello.queries.query import Query

        if invocation.is_interactive and not inputs:
            sql, inputs = split_inputs(invocation, sql)
        tables, names = tables_for(invocation, sql, inputs, conversation)
        used = [one for many in tables.values() for one in many]
        with (
            Query(sql, tables, invocation.settings, process, table_names=names) as query,
            invocation.keep_result(
                QUERY_PREFIX + " ".join([sql, *inputs]), used, query.partial
            ) as sink,
        ):
            print_result(invocation, query, form, sink)
    if invocation.is_interactive:
        query.prepare_next()
