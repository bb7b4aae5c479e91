"""The prompt on a real terminal: what it shows, where lines go, and what it remembers."""

import os
import re

import pytest

from tests.support.prompt import CTRL_G, CTRL_R, CTRL_T, CTRL_U, DOWN, RIGHT, UP, expect, row
from tests.support.terminal import CTRL_C, CTRL_D


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


def written_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files)


def test_it_shows_who_where_how_it_ended_and_the_model(shello, model, home):
    (home / "api").mkdir()
    terminal = shello.repl(columns=60)
    terminal.run("cd ~/api; (exit 7)")
    terminal.wait_until(lambda: row(terminal, 1).endswith("test-model · ask"))
    assert [row(terminal, -1), row(terminal)] == ["🌊 sam [~/api] ✗ 7", "──└─⟩"]
    assert terminal.text.count("test-model") == 1  # the toolbar leaves no trace
    assert "──└─⟩ ".encode() in terminal.raw
    assert b"\x1b[6n" not in terminal.raw  # some terminals never say where the cursor is
    terminal.send(CTRL_D)
    assert terminal.wait_for_exit() == 0


def test_production_stays_in_sight_beside_a_long_hostile_directory(shello):
    shello.cwd /= "deep" * 20 + "\x1b]0;owned\x07\n<b>"
    shello.cwd.mkdir()
    shello.env |= {"AWS_PROFILE": "shop-prod", "NO_COLOR": "1"}
    terminal = shello.repl(columns=60)
    terminal.wait_until(lambda: "PROD" in row(terminal, -1))
    assert re.fullmatch(r"🌊 sam \[….*owned\?\?<b>\]  PROD .*shop-prod", row(terminal, -1))
    expect(terminal, "ls -l 'a'", "ls -l 'a'")
    assert terminal.screen.title == ""
    assert not re.search(rb"\x1b\[(\d+;)*(3|4|9|10)[0-8](;\d+)*m", terminal.raw)


def test_the_route_shows_while_typing_and_one_key_flips_it(shello, model):
    model.script("It would make a file.")
    terminal = shello.repl()
    terminal.send("touch made")
    terminal.wait_for("→ shell")
    terminal.send(CTRL_T)
    terminal.wait_for("→ model")
    assert "It would make a file." in terminal.run("")
    assert not (shello.cwd / "made").exists()

    terminal.send("touch the thing")
    terminal.wait_for("→ model")
    expect(terminal, CTRL_T, "!touch the thing")
    expect(terminal, CTRL_T, "touch the thing")
    terminal.run(CTRL_T)
    assert (shello.cwd / "thing").exists()


def test_an_alias_runs_even_if_typed_before_the_rc_file_has_loaded(shello, model, home):
    os.mkfifo(home / "gate")
    (home / ".bashrc").write_text("cat ~/gate; alias k='echo aliased'\n")
    terminal = shello.repl()
    terminal.enter("k get svc")
    terminal.wait_for("k get svc")
    (home / "gate").write_text("")
    terminal.wait_for("aliased get svc")
    assert not model.requests


def test_yes_answers_the_models_question(shello, model):
    model.script("Shall I go on?", "Going on.")
    terminal = shello.repl()
    terminal.run("why won't the api start")
    assert "Going on." in terminal.run("yes")
    assert model.conversation().last.text.endswith("yes")


def test_short_commands_typos_and_exit_need_no_model(shello, model):
    terminal = shello.repl()
    assert "No such file" in terminal.run("head dump")
    terminal.run("gerp -c x /dev/null")
    expect(terminal, "", "grep -c x /dev/null")
    assert terminal.run("").startswith("0\n")
    terminal.enter("exit")
    assert terminal.wait_for_exit() == 0
    assert not model.requests


def test_a_paste_is_routed_as_one_and_waits_for_enter(shello, model):
    model.script("One.", "Two.", "Three.")
    terminal = shello.repl()
    terminal.run(paste("touch a\r\ntouch b\r\nwhy does this fail\r\n"))
    terminal.run("?" + paste("touch a\ntouch b"))
    assert model.conversation().last.text.endswith("touch a\ntouch b")
    terminal.run("what is this " + paste("a line of a log\n" * 1000 + "its end"))
    assert "[paste 1: 1,001 lines" in terminal.text
    assert "its end" in model.conversation().last.text

    terminal.send(paste("touch a\ntouch b\n"))
    terminal.wait_for("→ shell")
    assert not list(shello.cwd.iterdir())
    terminal.run("")
    assert len(list(shello.cwd.iterdir())) == 2


def test_an_unfinished_command_goes_on_and_is_recalled_whole(shello):
    terminal = shello.repl()
    terminal.run("echo before")
    terminal.send("for n in 1 2\rdo echo n$n\r")
    assert "n1\nn2" in terminal.run("done")
    terminal.send(UP)
    terminal.wait_until(lambda: row(terminal).endswith("· done"))
    expect(terminal, UP, "echo before")


def test_lines_typed_in_one_burst_all_run_in_order(shello):
    terminal = shello.repl()
    terminal.send("".join(f"echo {n} >> seen\r" for n in range(5)) + "echo unsent")
    expect(terminal, "", "echo unsent")
    assert (shello.cwd / "seen").read_text().split() == list("01234")


def test_keys_typed_during_a_command_are_never_submitted(shello):
    os.mkfifo(shello.cwd / "gate")
    terminal = shello.repl()
    terminal.enter("echo $((6 * 7))s; cat gate")
    terminal.wait_for("42s")
    terminal.send("touch ahead\r")
    terminal.wait_for("touch ahead")
    (shello.cwd / "gate").write_text("")
    expect(terminal, "", "touch ahead")
    expect(terminal, CTRL_C, "")
    terminal.run("true")
    assert not (shello.cwd / "ahead").exists()


def test_history_across_runs(shello, home):
    (home / ".shello_cli").mkdir()
    old = "echo Oldest one\n" + "".join(f"echo filler {n}\n" for n in range(100_000))
    (home / ".shello_cli/history").write_text(old)
    shello.repl().run("echo newest")
    terminal = shello.repl()
    expect(terminal, UP, "echo newest")
    expect(terminal, UP, "echo filler 99999")
    expect(terminal, DOWN + DOWN, "")
    expect(terminal, "echo O", "echo Oldest one")
    assert terminal.run("").startswith("O\n")  # a suggestion is not taken unasked
    assert terminal.run("echo Ol" + RIGHT).startswith("Oldest one\n")

    expect(terminal, CTRL_R + "filler 5", "echo filler 59999")
    expect(terminal, CTRL_R, "echo filler 59998")
    expect(terminal, "x", "")
    expect(terminal, "\x7f", "echo filler 59999")
    expect(terminal, CTRL_G, "")
    assert terminal.run(CTRL_R + "NEW\x7f\x7f\x7fnew").startswith("newest\n")
    expect(terminal, "time !!\r", "time echo newest")
    expect(terminal, CTRL_U + "^new^old\r", "echo oldest")


def test_secrets_and_private_lines_are_not_kept(shello, model, home):
    model.script("Nothing.")
    terminal = shello.repl()
    terminal.run("export DB_PASSWORD=k3Jd9sLq2mXv")
    assert terminal.run(" echo hidden-one").startswith("hidden-one\n")
    assert "private" in terminal.run(" what is hidden-two")
    assert "password" in terminal.run("Winter2031!")
    expect(terminal, UP, "export DB_PASSWORD=k3Jd9sLq2mXv")
    terminal.run(CTRL_U + "what did I do")
    assert (home / ".shello_cli/history").read_text() == "what did I do\n"
    assert not re.search("k3Jd9sLq2mXv|hidden-|Winter2031", model.conversation().text)
    assert not re.search(b"hidden-|Winter2031", written_under(home))


def test_completion(shello, home):
    (shello.cwd / "my logs").mkdir()
    (shello.cwd / "my logs/app;1.log").write_text("inside\n")
    (shello.cwd / "my logs/app;2.log").touch()
    (home / ".bashrc").write_text("alias zzalias=true\n")
    terminal = shello.repl()
    terminal.run("zzalias")
    expect(terminal, "ls | sha256s\t", "ls | sha256sum")
    expect(terminal, CTRL_U + "time zza\t", "time zzalias")
    expect(terminal, CTRL_U + "/sho\t", "/show")
    expect(terminal, "\t", "/show cmd_001")
    expect(terminal, "--gr\t", "/show cmd_001 --grep")
    expect(terminal, CTRL_U + "/jobs ca\t", "/jobs cancel")
    expect(terminal, CTRL_U + "/effort b\t", "/effort balanced")
    expect(terminal, CTRL_U + "/watch tail -f my\t", r"/watch tail -f my\ logs/")
    expect(terminal, CTRL_U + "cat my\t", r"cat my\ logs/")
    expect(terminal, "\t", r"cat my\ logs/app\;")
    terminal.wait_for("app;2.log")
    expect(terminal, "\t\r", r"cat my\ logs/app\;1.log")
    assert terminal.run("").startswith("inside\n")


def test_query_completes_its_options_tables_and_columns(shello):
    record = '{"time": "2026-03-14T09:00:00Z", "msg": "paid", "tenant": "a", "%s": 3}\n'
    (shello.cwd / "one.json").write_text(record % "retries" * 5)
    (shello.cwd / "two.json").write_text(record % "region" * 5)
    terminal = shello.repl()
    terminal.run("cat one.json")
    expect(terminal, "/query --fo\t", "/query --format")
    expect(terminal, "j\t", "/query --format json")
    expect(terminal, "select max(ret\t", "/query --format json select max(retries")
    expect(terminal, ") from cm\t", "/query --format json select max(retries) from cmd_001")
    assert ":3}" in terminal.run("")
    terminal.send("/query select reg from log tw\t")
    terminal.wait_for("log two.json")
    expect(terminal, "\x1b[D" * 19 + "\t", "/query select region from log two.json")


@pytest.mark.parametrize("term", ["dumb", "unknown"])
def test_a_terminal_that_can_only_print(shello, model, term):
    model.script("Because.")
    shello.env["TERM"] = term
    terminal = shello.repl()
    assert b"\x1b" not in terminal.raw
    terminal.send("echo 'one\r")
    terminal.wait_until(lambda: row(terminal) == "    ·")
    assert terminal.run("two'").startswith("one\ntwo\n")
    assert "Because." in terminal.run("why isn't it up")
    terminal.send(CTRL_D)
    assert terminal.wait_for_exit() == 0
