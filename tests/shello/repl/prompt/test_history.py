import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shello.repl.prompt.expansion import expand
from shello.repl.prompt.history import PromptHistory


def stored():
    return list(PromptHistory().starting_with(""))


def test_newest_first_and_each_once():
    history = PromptHistory()
    for line in ("git pull", "make", "git push", "git pull", "for a in 1\ndo :; done"):
        history.add(line, keep=True)
    assert list(PromptHistory().starting_with("git")) == ["git pull", "git push"]
    assert list(PromptHistory().containing("a")) == ["for a in 1\ndo :; done", "make"]


def test_a_search_in_lower_case_matches_either_case():
    history = PromptHistory()
    history.add("grep ERROR log", keep=True)
    assert list(history.containing("error")) == ["grep ERROR log"]
    history.add("echo error", keep=True)
    assert list(history.containing("error")) == ["echo error", "grep ERROR log"]
    assert list(history.containing("ERROR")) == ["grep ERROR log"]


def test_the_file_is_private_and_several_writers_lose_nothing(home):
    def write(name):
        history = PromptHistory()
        for number in range(100):
            history.add(f"{name} {number} " + "x" * 9000, keep=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    assert sorted(stored()) == sorted(
        f"{name} {number} " + "x" * 9000 for name in "abcd" for number in range(100)
    )
    assert stat.S_IMODE((home / ".shello_cli/history").stat().st_mode) == 0o600


def test_a_damaged_file_spoils_no_other_line(home):
    PromptHistory().add("first", keep=True)
    with open(home / ".shello_cli/history", "ab") as file:
        file.write(b"half \xff")
    PromptHistory().add("second", keep=True)
    assert stored() == ["second", "half \ufffd", "first"]


def test_history_lasts_for_the_run_when_it_cannot_be_written(home):
    (home / ".shello_cli").write_text("not a folder")
    history = PromptHistory()
    history.add("uptime", keep=True)
    assert list(history.starting_with("up")) == ["uptime"]


@pytest.mark.parametrize(
    ("shell", "written"),
    [
        ("zsh", b": 1700000000:0;echo \xe6\x83\xb7\xa5 '\\n'\nif a\\\nthen b; fi\n"),
        (
            "fish",
            "- cmd: echo 日 '\\\\n'\n  paths:\n    - x\n- cmd: if a\\nthen b; fi\n".encode(),
        ),
    ],
)
def test_the_shells_own_file_is_decoded(home, shell, written):
    (home / "file").write_bytes(written + b"half a li")
    history = PromptHistory()
    history.include(history.read_shell_file(str(home / "file"), shell))
    assert list(history.starting_with("")) == ["if a\nthen b; fi", "echo 日 '\\n'"]


def test_this_runs_lines_come_first_and_then_the_newer_file(home):
    PromptHistory().add("stored", keep=True)
    history, path = PromptHistory(), home / "file"
    history.add("typed", keep=False)
    for line, time, order in [("old", 1, "typed stored old"), ("new", 2**32, "typed new stored")]:
        path.write_text(f"#1700000000\n{line}\n")
        os.utime(path, (time, time))
        history.include(history.read_shell_file(str(path), "bash"))
        assert list(history.containing("")) == order.split()
    os.mkfifo(home / "pipe")
    assert not any(history.read_shell_file(str(one), "bash") for one in (path, home / "pipe"))


@pytest.mark.parametrize(
    ("typed", "expanded"),
    [
        ("sudo !!", "sudo cp a 'b c'"),
        ("ls !$/x !^", "ls 'b c'/x a"),
        ('echo "it\'s !*"', "echo \"it's a 'b c'\""),
        ("echo '!!' \\!! $!$x ${!*} # !!", None),
        ("!$EDITOR a; !${PAGER} b", None),
    ],
)
def test_expansion(typed, expanded):
    assert expand(typed, "cp a 'b c'") == (expanded or typed)


words = st.text("ab é\n", min_size=1, max_size=5)


@given(st.lists(words, max_size=8), words)
def test_searches_agree_with_a_plain_scan(lines, part):
    history = PromptHistory()
    for line in lines:
        history.add(line, keep=False)
    newest = list(dict.fromkeys(reversed(lines)))
    assert list(history.containing(part)) == [line for line in newest if part in line]
    assert list(history.starting_with(part)) == [line for line in newest if line.startswith(part)]
