import time

import click

from shello.conversation import Store
from shello.outputs import open_cache
from shello.settings import load_settings
from shello.text import printable

LISTED = 50
all_option = click.option("--all", "every", is_flag=True, help=f"Not only the newest {LISTED}.")
SYNONYMS = {
    **dict.fromkeys(["ls", "--list"], "list"),
    **dict.fromkeys(["find", "--search"], "search"),
    **dict.fromkeys(["rm", "remove", "--delete"], "delete"),
}


class Sessions(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Words that name no subcommand are searched for."""
        first, *rest = args[0].split("=", 1) + args[1:] if args[0].startswith("--") else args
        name = SYNONYMS.get(first, first)
        words = [name, *rest] if name in self.commands else ["search", *args]
        if ctx.params.get("every") and name != "delete":
            words.insert(1, "--all")
        return super().resolve_command(ctx, words)


@click.group(
    cls=Sessions,
    invoke_without_command=True,
    context_settings={"ignore_unknown_options": True},
    subcommand_metavar="[TEXT | COMMAND [ARGS]...]",
    short_help="List, search and delete conversations.",
)
@all_option
@click.pass_context
def command(context: click.Context, every: bool) -> None:
    """List the stored conversations, newest first, or those that hold TEXT.

    `shello --resume ID` goes on with one.
    """
    if not context.invoked_subcommand:
        _print("", every)


@command.command("list")
@all_option
def list_(every: bool) -> None:
    """List the stored conversations."""
    _print("", every)


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@all_option
def search(words: tuple[str, ...], every: bool) -> None:
    """List those whose questions, commands, digests or answers hold TEXT."""
    _print(" ".join(words), every)


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="ID...")
def delete(names: tuple[str, ...]) -> None:
    """Delete conversations, and their cached outputs."""
    store, cache = Store(), open_cache(load_settings())
    for conversation in [store.resolve(name) for name in names]:
        store.delete(conversation)
        cache.forget(conversation)
        click.echo(f"Deleted {conversation}.")


def _print(containing: str, every: bool) -> None:
    found = Store().conversations(containing, limit=-1 if every else LISTED + 1)
    for stored in found if every else found[:LISTED]:
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(stored.updated))
        print(f"{stored.id}  {used}  {printable(stored.title)}")
    if not found:
        click.echo("No conversation matches." if containing else "No conversations yet.", err=True)
    elif len(found) > LISTED and not every:
        click.echo("There are more: add --all.", err=True)
