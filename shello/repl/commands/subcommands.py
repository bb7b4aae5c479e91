"""Slash commands whose first word says what to do, as in `/jobs cancel ID`."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from shello.commands.declaration import declare


class VerbGroup(click.Group):
    """A group of verbs, of which `list` is the default. `synonyms` work, and are not listed."""

    def __init__(self, synonyms: Mapping[str, str], callback: Callable[..., None] | None = None):
        super().__init__(callback=callback, no_args_is_help=False)
        self._synonyms = synonyms

    def verb(self, name: str, **attributes: Any) -> Callable[[Callable[..., None]], None]:
        """Declares a handler as one of the verbs."""
        return lambda handler: self.add_command(declare(name, **attributes)(handler))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args or ctx.resilient_parsing else ["list"])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, self._synonyms.get(cmd_name, cmd_name))
