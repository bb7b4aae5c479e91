"""Tab in the real shells, with completion installed as `shello completion --help` says."""

import sys

import pytest

from tests.support.shells import use_shell
from tests.support.terminal import Terminal

RC = {
    "bash": "PS1='ready> '\n",
    "zsh": "PS1='ready> '; autoload -U compinit; compinit -u\n",
    "fish": "function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0\n",
}


@pytest.mark.parametrize("name", RC)
def test_tab_completes_subcommands_options_choices_and_files(shello, home, tmp_path, name):
    if (sys.platform, name) == ("darwin", "bash"):
        pytest.skip("completion needs bash 4.4, and macOS has 3.2")
    target = use_shell(shello, name, RC[name])
    if name == "fish":
        target = target.parent / "completions/shello.fish"
        target.parent.mkdir()
        (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or it makes them
    with target.open("a") as file:
        file.write(shello.run("completion", name).stdout)
    (tmp_path / "service.log").touch()

    terminal = Terminal([shello.env["SHELL"]], shello.env, tmp_path)
    try:
        terminal.wait_for("ready>")
        for keys, line in [
            ("shello dig\t", "shello digest"),
            ("serv\t", "shello digest service.log"),
            ("--bud\t", "shello digest service.log --budget"),
            ("\x15shello --format j\t", "shello --format json"),
        ]:
            terminal.send(keys)
            terminal.wait_for(line)
    finally:
        terminal.close()


def test_an_unknown_shell_is_told_the_known_ones(shello):
    result = shello.run("completion", "csh")
    assert (result.returncode, result.stdout) == (2, "")
    assert "'bash', 'zsh', 'fish'" in result.stderr
