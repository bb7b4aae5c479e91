"""Typed commands in a live bash or zsh: what lasts from one to the next."""

import pytest

from tests.support.shells import cached, use_shell
from tests.support.terminal import CTRL_C, CTRL_D

pytestmark = pytest.mark.parametrize("name", ["bash", "zsh"])


def test_state_lasts_as_in_the_users_own_shell(shello, name, tmp_path, home):
    history = home / "history"
    history.write_text("".join(f"echo old{n}\n" for n in range(900)))
    rc = f"""
        [ -z "$PS1" ] && return
        alias k='echo kubectl'
        HISTFILE={history} HISTSIZE=1000 SAVEHIST=1000
        hook() {{ echo >>~/hook-ran; }}
        PROMPT_COMMAND='hook; history -a;' precmd_functions=(hook) PS1='mine> '
        [ -z "$ZSH_VERSION" ] || setopt inc_append_history correct_all no_hist_ignore_space
        [ -z "$BASH_VERSION" ] || {{ set -o vi; bind 'set bell-style none'; }}
    """
    rc_file = use_shell(shello, name, rc)
    (tmp_path / "env.sh").write_text("export STAGE='blue\n!é'; stage() { echo \"is $STAGE\"; }")
    terminal = shello.repl()

    assert terminal.run("k get ns").startswith("kubectl get ns\n")
    terminal.run("source env.sh")
    assert "is blue\n!é" in terminal.run("stage")
    terminal.run("mkdir sub")
    assert f"{tmp_path}/sub" in terminal.run("cd $_ && pwd")
    assert str(tmp_path) in terminal.run("cd - >/dev/null; pwd").split()
    terminal.run("!(exit 7)")
    assert "code 7" in terminal.run("echo code $?")
    listed = terminal.run("history")
    assert "old899" in listed and "shello_" not in listed

    (home / "hook-ran").unlink()
    assert "mine>" not in terminal.run(f"source {rc_file}")
    assert terminal.run("k get po").startswith("kubectl get po\n")
    assert (home / "hook-ran").read_text() == "\n\n"
    terminal.send(CTRL_D)
    assert terminal.wait_for_exit() == 0
    assert history.read_text() == "".join(f"echo old{n}\n" for n in range(900))


def test_lines_that_would_break_a_wrapper_do_not(shello, name):
    use_shell(shello, name)
    terminal = shello.repl()
    terminal.run("kept=yes")
    assert "error" in terminal.run("!echo )")
    for line in ("break", "continue", "set -u", "IFS=:", "set -o noclobber", "set -o vi", "set -a"):
        terminal.run(f"!{line}")
    for line in ("set -e", "false && true", "true", "set +e"):
        terminal.run(f"!{line}")
    terminal.run("set -x")
    traced = terminal.run("echo traced")
    assert "echo traced" in traced
    assert "shello_" not in traced + terminal.run("set +x")
    terminal.run(r"printf '\033]133;D;9;0;0123456789abcdef\007'; sleep 0.1; echo after the mark")
    assert "after the mark" in terminal.text.splitlines()
    terminal.run("!PATH=/nowhere; exec >/dev/null")
    assert "kept=yes" in terminal.run("echo kept=$kept >&2")


def test_an_open_line_asks_for_more(shello, name):
    use_shell(shello, name)
    terminal = shello.repl()
    terminal.send("for i in 1 2; do\recho round $i\r")
    assert "round 1\nround 2" in terminal.run("done")
    terminal.send("cat <<EOF\rit's $((6 * 7))\r")
    assert "it's 42" in terminal.run("EOF")


def test_a_shell_that_ends_is_replaced(shello, name, tmp_path):
    use_shell(shello, name, "export STAGE=from-rc; cd /")
    terminal = shello.repl()
    assert str(tmp_path) in terminal.run("pwd")
    terminal.run("cd /usr; export STAGE=typed")
    for ending in ("sleep 99 & kill -KILL $$", "set -e; false", "exec true"):
        assert "are gone" in " ".join(terminal.run(f"!{ending}").split())
        assert "typed in /usr" in terminal.run("echo $STAGE in $PWD")
    terminal.enter("!PS1='inner> ' exec env PS1=inner-$((6*7)) sh")
    terminal.wait_for("inner-42")
    assert "ended" in terminal.run("exit")
    assert "typed in /usr" in terminal.run("echo $STAGE in $PWD")


def test_an_rc_file_may_ask_and_take_its_time(shello, name):
    use_shell(shello, name, "printf 'Update? '; read answer; alias said='echo said $answer'")
    terminal = shello.repl()
    terminal.enter("!said")
    terminal.wait_for("Update?")
    assert "said no" in terminal.run("no")
    assert cached(shello, 1) == b"said no\n"


def test_ctrl_c_skips_a_stuck_rc_file(shello, name):
    rc = "alias k='echo kept'; PROMPT_COMMAND= precmd_functions=()"
    use_shell(shello, name, f"{rc}; sh -c 'echo in-$((6*7)); exec sleep 99'")
    terminal = shello.repl()
    terminal.enter("!touch not-run")
    terminal.wait_for("in-42")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "was not run" in terminal.text
    assert "kept" in terminal.run("k")
    assert not (shello.cwd / "not-run").exists()


@pytest.mark.parametrize("ending", ["exec sh", "exit"])
def test_an_rc_file_that_leaves_is_skipped(shello, name, ending):
    use_shell(shello, name, ending)
    output = shello.repl().run("echo $((6 * 7))")
    assert "42" in output.splitlines()
    assert "without them" in " ".join(output.split())
