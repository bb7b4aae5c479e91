"""Chooses the user's shell for a test, and watches processes that a test has started."""

import shutil
import time
from pathlib import Path

import psutil
import pytest

from tests.support.terminal import PATIENCE

RC_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
COMPLETION_RULES = {
    "bash": ". /usr/share/bash-completion/bash_completion",
    "zsh": "autoload -Uz compinit; compinit -u",
    "fish": "",
}


def use_shell(shello, name, rc=""):
    """Returns the path of the rc file."""
    path = shutil.which(name, path=shello.env["PATH"])
    if not path:
        pytest.skip(f"{name} is not installed")
    shello.env["SHELL"] = path
    rc_file = Path(shello.env["HOME"], RC_FILES.get(name, ".config/powershell/profile.ps1"))
    rc_file.parent.mkdir(parents=True, exist_ok=True)
    rc_file.write_text(rc)
    return rc_file


def cached(shello, number):
    """What Shello kept of a command's output."""
    shown = shello.run("show", f"cmd_{number:03}", stdin=b"")
    assert shown.returncode == 0, shown.stderr
    return shown.stdout


def start(terminal, command):
    """Runs the command up to the moment at which it has the terminal."""
    before = terminal.text.count("started-42")
    terminal.enter(f"!sh -c 'echo started-$((6*7)); exec {command}'")
    terminal.wait_until(lambda: terminal.text.count("started-42") > before, "the start")


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def pids_in(path, count=1):
    """Waits for a command to write them."""

    def written():
        words = path.read_text().split() if path.exists() else []
        return len(words) >= count and [int(word) for word in words]

    return eventually(written)


def wait_until_gone(pids):
    eventually(lambda: not any(map(is_running, pids)))
