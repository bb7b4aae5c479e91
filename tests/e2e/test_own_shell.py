"""Tab, history and keys follow the user's own bash, zsh or fish."""

import os
import subprocess

import pytest

from tests.support.prompt import CTRL_R, CTRL_U, ESCAPE, UP, expect, row
from tests.support.shells import COMPLETION_RULES, pids_in, use_shell, wait_until_gone
from tests.support.terminal import CTRL_D

HANG = "sh -c 'echo $$ >~/pid; exec sleep 600'"
RC = {
    "bash": f"""
        complete -W 'alpha beta' deploy
        _hang() {{ {HANG}; }}; complete -F _hang hang
        shopt -s autocd; set -o vi
    """,
    "zsh": f"""
        zstyle ':completion:*' menu select
        _deploy() {{ compadd alpha beta }}; compdef _deploy deploy
        _hang() {{ {HANG} }}; compdef _hang hang
        HISTFILE=~/.zsh_history; setopt autocd; bindkey -v
    """,
    "fish": f"""
        complete -c deploy -f -a 'alpha beta'
        function _hang; {HANG}; end; complete -c hang -a '(_hang)'
        fish_vi_key_bindings
    """,
}
HISTORY = {
    "bash": (".bash_history", b"#1700000000\necho from-the-file\n"),
    "zsh": (".zsh_history", b": 1700000000:0;echo from-the-file\n"),
    "fish": (".local/share/fish/fish_history", b"- cmd: echo from-the-file\n  when: 1700000000\n"),
}


def start(shello, home, name):
    if name == "bash" and not os.path.exists(COMPLETION_RULES[name].split()[1]):
        pytest.skip("bash-completion is not installed")
    # Without this folder, fish starts to read every manual page.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    use_shell(shello, name, f"{COMPLETION_RULES[name]}\nalias gco='git checkout'\n{RC[name]}")
    return shello.repl()


@pytest.mark.parametrize("name", RC)
def test_tab_history_and_keys(shello, model, home, name):
    history, old = home / HISTORY[name][0], HISTORY[name][1]
    history.parent.mkdir(parents=True, exist_ok=True)
    history.write_bytes(old)
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host quartz-4\nHost quartz-5\n")
    (shello.cwd / "my logs").mkdir()
    (shello.cwd / "my logs/app;1.log").touch()
    repository = "git init -q -b fix/pool; git -c user.name=s -c user.email=s@x commit -qm x"
    subprocess.run(f"{repository} --allow-empty", shell=True, cwd=shello.cwd, env=shello.env)
    shello.env["EDITOR"] = "sed -i s/one/two/"
    terminal = start(shello, home, name)

    expect(terminal, "echo fr", "echo from-the-file")
    terminal.run(CTRL_U + "sh -c 'exit 7'")
    expect(terminal, "true | git cherry-pi\t", "true | git cherry-pick")
    expect(terminal, CTRL_U + "gco fi\t", "gco fix/pool")
    expect(terminal, CTRL_U + "ssh qua\t", "ssh quartz-")
    terminal.wait_for("quartz-5")
    expect(terminal, CTRL_U + "cat my\t", r"cat my\ logs/")
    expect(terminal, "\t", r"cat my\ logs/app\;1.log")
    terminal.send(CTRL_U + "hang x\t")
    hung = pids_in(home / "pid")
    terminal.wait_for("completing…")
    expect(terminal, "yz", "hang xyz")
    expect(terminal, CTRL_U + "deploy b\t", "deploy beta")
    wait_until_gone(hung)
    if name != "fish":
        assert terminal.run(CTRL_U + "echo $? $_ $!.").startswith("7 exit 7 ")
        rule = "complete -W gamma later" if name == "bash" else "compdef '_values x gamma' later"
        terminal.run(f"!{rule}")
        expect(terminal, "later g\t", "later gamma")

    expect(terminal, CTRL_U + "echo one 'a b'\x18\x05", "echo two 'a b'")
    assert terminal.run("").startswith("two a b\n")
    expect(terminal, "ls !$.bak\r", "ls 'a b'.bak")
    terminal.send(ESCAPE)
    terminal.wait_until(lambda: row(terminal, 1).startswith("(vi)"))
    expect(terminal, "kwdw", "echo 'a b'")
    terminal.run("Senv DB_PASSWORD=k3Jd9sLq2mXv true")
    listed = terminal.run("history | cat")
    assert "from-the-file" in listed and "echo two" in listed and "k3Jd9" not in listed
    assert history.read_bytes() == old

    history.write_bytes(old + old.replace(b"from-the-file", b"in-another-window"))
    terminal.run("true")
    terminal.wait_until(lambda: not terminal.pump(0.3))
    expect(terminal, UP, "true")
    assert terminal.run(CTRL_R + "another").startswith("in-another-window\n")

    terminal.run(r"my\ logs/")
    assert row(terminal, -1).endswith("my logs]")
    terminal.run("..")
    assert "my logs" not in row(terminal, -1)
    missing = terminal.run("zzctl list -A")
    assert "command not found" in missing.lower() or "Unknown command" in missing
    assert "✗ 127" in row(terminal, -1) and not model.requests
    terminal.send(CTRL_D)
    assert terminal.wait_for_exit() == 0
