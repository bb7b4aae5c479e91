"""What the arguments of slash commands are read as."""

import shlex

import click
import pytest

from shello.commands.declaration import TextArgument, declare
from shello.commands.registry import SLASH_COMMANDS, SUBCOMMANDS
from shello.commands.slash_syntax import parse


@declare()
@click.argument("sql", cls=TextArgument)
@click.argument("inputs", nargs=-1)
@click.option("--format", type=click.Choice(["table", "csv"]))
def text_and_inputs(*_, **__):
    """A command whose text may be followed by more arguments."""


def read(line):
    name, _, rest = line.partition(" ")
    command = text_and_inputs if name == "/sql" else SLASH_COMMANDS[name].load()
    return {key: value for key, value in parse(command, name, rest).params.items() if value}


SQL = "select count(*) from log where level = 'error'"
GOAL = {"text": "it's red", "check": "make test", "rounds": 8}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/show cmd_003 -20", {"inputs": ("cmd_003",), "lines": "-20"}),
        ("/show +5,-5 3", {"inputs": ("3",), "lines": "+5,-5"}),
        ("/show 10-20", {"lines": "10-20"}),
        ("/show --lines -100 --grep -1", {"lines": "-100", "grep": "-1"}),
        (r"/show --grep=\d+\.x", {"grep": r"\d+\.x"}),
        (r'/show --grep "a\b #c"', {"grep": r"a\b #c"}),
        ("/each -H a -- echo 'x  y' | wc -- -", {"hosts": ("a",), "line": "echo 'x  y' | wc -- -"}),
        ("/each -pl app=web", {"selector": "app=web", "previous": True}),
        ('/plan --force isn\'t "safe" &', {"text": '--force isn\'t "safe" &'}),
        ("/verify './my test'", {"given": "'./my test'"}),
        ("/report my page.html", {"name": "my page.html"}),
        ("/report --draft 'my page.html'", {"name": "my page.html", "draft": True}),
        ("/execute &", {"background": True}),
        ("/goal it's red --check 'make test' --rounds 8", GOAL),
        ("/goal it's red --rounds=8 --until make test", GOAL),
        ("/goal --rounds 8 it's red --check=make test&", GOAL | {"background": True}),
        ("/watch df -h", {"command": "df -h"}),
        ("/watch --every 30s 'a | b' &", {"command": "a | b", "every": 30, "background": True}),
        ("/watch a --every 5 b --every 0.5", {"command": "a --every 5 b", "every": 0.5}),
        ("/watch 'a' && 'b'", {"command": "'a' && 'b'"}),
        (f"/sql {SQL}", {"sql": SQL}),
        (f"/sql {SQL} --format csv", {"sql": SQL, "format": "csv"}),
        ("/sql select 'a --format csv'", {"sql": "select 'a --format csv'"}),
        (
            f'/sql "{SQL}" app.log cmd_002 --format csv',
            {"sql": SQL, "inputs": ("app.log", "cmd_002"), "format": "csv"},
        ),
    ],
)
def test_a_line_is_read_as_it_was_meant(line, expected):
    assert read(line) == expected


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("/new now", "now"),
        ("/plan", "TEXT"),
        ("/show --gerp x", "--grep"),
        ("/each -H web1 web2 -- uptime", "web2"),
        ("/each -H web1 uptime", "Put --"),
        ("/goal --check make test", "TEXT"),
        ("/watch --evry 5 uptime", "--every"),
        ("/watch --every soon uptime", "soon"),
        ("/sql select 1 --format xml", "xml"),
    ],
)
def test_a_wrong_line_is_refused_with_its_cause(line, named):
    with pytest.raises(click.UsageError) as refusal:
        read(line)
    assert named in refusal.value.format_message()


def test_every_command_loads_and_its_examples_parse():
    commands = {entry.load() for entry in (*SLASH_COMMANDS.values(), *SUBCOMMANDS.values())}
    examples = [line for command in commands for line in getattr(command, "examples", ())]
    assert examples
    for line in examples:
        if line.startswith("/"):
            assert read(line) or " " not in line
        else:
            _, name, *words = shlex.split(line)
            assert SUBCOMMANDS[name].load().make_context(name, words).params
