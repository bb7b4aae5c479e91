"""The root command, which starts the REPL, asks one question, or calls a subcommand."""

import sys
from importlib import import_module

import click

from shello import __version__
from shello.cli.signals import ignore_signals
from shello.commands.registry import SUBCOMMANDS

# A frozen binary has no Python to start, so its helper processes are hidden subcommands.
INTERNAL = ("_job", "_send", "_stop")


class LazyGroup(click.Group):
    """The subcommands of the registry, each imported only when it is called."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Takes a first argument with a space in it as a question, and not as a command's name."""
        options = (param for param in self.params if isinstance(param, click.Option))
        valued = {name for option in options if not option.is_flag for name in option.opts}
        for index, word in enumerate(args):
            if index and args[index - 1] in valued:
                continue
            if len(word.split()) > 1 and not word.startswith((*valued,)):
                before = [one for one in args[:index] if one != "--"]
                args = [*before, "--opening", word, *args[index + 1 :]]
                break
            if not word.startswith("-"):
                break
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in INTERNAL:
            command: click.Command = import_module(f"shello.cli.commands.{cmd_name}").command
            return command
        if not (entry := SUBCOMMANDS.get(cmd_name)):
            return None
        if entry.is_slash_command:
            from shello.cli.invocation import CliInvocation

            ctx.obj = CliInvocation(ctx)  # here, as Tab completion needs it and runs no callback
        command = entry.load()
        command.short_help = f"{entry.summary}."
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, f"{entry.summary}.") for name, entry in SUBCOMMANDS.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in (*SUBCOMMANDS, *INTERNAL) or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        if args == ["help"]:
            click.echo(ctx.get_help())
            ctx.exit()
        import difflib

        close = difflib.get_close_matches(args[0], SUBCOMMANDS, n=1, cutoff=0.75)
        hint = f"Did you mean '{close[0]}'?" if close else 'To ask a question: shello -p "TEXT"'
        raise click.UsageError(f"No such command {args[0]!r}. {hint}", ctx)


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("-p", "--prompt", "question", metavar="TEXT", help="Ask one question, then exit.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    help="How -p prints its answer.  [default: text]",
)
@click.option(
    "--yolo", is_flag=True, help="Run the model's commands without asking, unless critical."
)
@click.option("--resume", metavar="ID|latest", help="Go on with a stored conversation.")
@click.option("--model", metavar="NAME", help="Use this model of the current provider.")
@click.option("--opening", hidden=True)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def shello(
    context: click.Context,
    question: str | None,
    output_format: str | None,
    yolo: bool,
    resume: str | None,
    model: str | None,
    opening: str | None,
) -> int | None:
    """The shell that on-call engineers debug production in.

    Type a command and it runs. Ask a question, and a model investigates. `shello "TEXT"` starts
    with that question, such as a pasted alert.
    """
    if opening and (question is not None or context.invoked_subcommand):
        raise click.UsageError("Give one question, in quotes.")
    if context.invoked_subcommand:
        if question is not None or output_format or yolo or resume or model:
            raise click.UsageError(f"Those options do not go with '{context.invoked_subcommand}'.")
        return None
    if question is not None:
        from shello.cli.ask import answer

        return answer(
            question, as_json=output_format == "json", yolo=yolo, resume=resume, model=model
        )
    if output_format:
        raise click.UsageError("--format goes with -p.")
    from shello.repl.loop import start

    if sys.stdin.isatty():
        ignore_signals(
            "SIGTSTP", "SIGQUIT"
        )  # as any shell does: Ctrl-Z and Ctrl-\ are for commands
    return start(yolo=yolo, resume=resume, model=model, opening=opening or "")
