"""`@declare`, and the kinds of parameter that commands need beyond click's own."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from shello.errors import ShelloError, UsageError
from truncation import CacheError, QueryError
from truncation.lookup.ranges import QueryStopped
from truncation.text.inputs import InputError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class DeclaredCommand(click.Command):
    """A click command with examples, which reports the cache's errors as messages."""

    def __init__(self, *args: Any, examples: Sequence[str] = (), **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.examples = examples

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CacheError, InputError, QueryStopped) as error:
            raise ShelloError(str(error)) from error
        except QueryError as error:
            raise UsageError(str(error)) from error

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Lists the examples of the form that was asked about: `/NAME` or `shello NAME`."""
        if examples := [line for line in self.examples if line.startswith(ctx.command_path)]:
            with formatter.section("Examples"):
                formatter.write("".join(f"  {line}\n" for line in examples))


def declare(
    name: str | None = None, cls: type[DeclaredCommand] = DeclaredCommand, **attributes: Any
) -> Callable[[Callable[..., int | None]], DeclaredCommand]:
    """Makes a command of a handler, as `click.command` does. It also takes `examples`.

    The handler's first argument is an `Invocation`, or the `Session` if it is a slash command
    only. A number that it returns is the subcommand's exit code.
    """
    return lambda handler: click.command(name, cls, **attributes)(click.pass_obj(handler))


class TextArgument(click.Argument):
    """An argument that, in a slash command, takes the rest of the line as it was typed.

    The command's options may stand before or after it. Quotes around the whole are dropped,
    unless `keep_quotes`. If more arguments follow it, the user quotes this one to give them.
    """

    def __init__(self, *args: Any, keep_quotes: bool = False, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.keep_quotes = keep_quotes


class TextOption(click.Option):
    """An option whose value, in a slash command, runs to the end of a `TextArgument`'s line."""


class ShellLineArgument(click.Argument):
    """The command after `--`, as one shell line.

    A slash command passes it on as it was typed. To a subcommand, one word is a line, and several
    are a program and its arguments.
    """

    def __init__(self, *args: Any, **kwargs: Any):
        kwargs |= {"nargs": -1, "callback": lambda _, __, words: as_shell_line(words)}
        super().__init__(*args, **kwargs)


class BackgroundFlag(click.Option):
    """A flag that a slash command's final `&` sets."""

    def __init__(self, *args: Any, **kwargs: Any):
        kwargs |= {"is_flag": True, "hidden": True}
        super().__init__(*args, **kwargs)


background_option = click.option("--background", cls=BackgroundFlag)
conversation_option = click.option(
    "--conversation", metavar="ID", help="[default: this one, or the one used last]"
)


def as_shell_line(words: Sequence[str]) -> str:
    """Returns one word as it is, and quotes several again, as the caller's shell has split them."""
    import shlex  # here, as `shello show` should not wait for it

    return words[0] if len(words) == 1 else shlex.join(words)


def complete_cache_id(ctx: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    """A `shell_complete` for a parameter that names a cached output."""
    return [cache_id for cache_id in ctx.obj.cache_ids() if cache_id.startswith(prefix)]


def complete_input(
    ctx: click.Context, param: click.Parameter, prefix: str
) -> "list[CompletionItem]":
    """A `shell_complete` for a parameter that names a cached output or a file."""
    from click.shell_completion import CompletionItem

    cache_ids = complete_cache_id(ctx, param, prefix)
    return [*map(CompletionItem, cache_ids)] or [CompletionItem(prefix, type="file")]
