"""Runs the installed `shello`, or the binary that $SHELLO names, as a user would."""

import os
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
INSTALLED = Path(sysconfig.get_path("scripts"), "shello.exe" if os.name == "nt" else "shello")
SHELLO = os.path.abspath(os.environ.get("SHELLO") or INSTALLED)
PROMPT = "⟩"

OUTER_ENVIRONMENT = dict(os.environ)  # for tests that install packages
RIGS = Path(os.environ.get("SHELLO_RIGS", ROOT / ".rigs"))


def clean_environment(home):
    if os.name == "nt":
        return _clean_windows_environment(home)
    folders = [Path(SHELLO).parent, "/usr/local/bin", "/usr/bin", "/bin", RIGS / "bin"]
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, folders)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "TERM": "xterm-256color",
        "USER": "sam",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _clean_windows_environment(home):
    needed = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
    env = {name: OUTER_ENVIRONMENT[name] for name in needed}
    folders = [Path(SHELLO).parent, Path(env["SYSTEMROOT"], "system32")]
    return env | {
        **dict.fromkeys(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"], str(home)),
        "PATH": os.pathsep.join(map(str, folders)),
        "USERNAME": "sam",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Program:
    def __init__(self, env, cwd):
        self.env = env
        self.cwd = cwd
        self._terminals = []

    def run(self, *args, stdin="", timeout=60):
        """Output is bytes if `stdin` is, and text otherwise."""
        return subprocess.run(
            [SHELLO, *map(str, args)],
            input=stdin,
            text=isinstance(stdin, str),
            capture_output=True,
            cwd=self.cwd,
            env=self.env,
            timeout=timeout,
            start_new_session=True,
        )

    def spawn(self, *args, **size):
        """Starts on a terminal of its own."""
        from tests.support.terminal import Terminal  # Windows has no such terminal

        self._terminals.append(Terminal([SHELLO, *args], self.env, self.cwd, **size))
        return self._terminals[-1]

    def repl(self, *args, **size):
        terminal = self.spawn(*args, **size)
        terminal.wait_for_prompt()
        return terminal

    def write_settings(self, text, name="user-settings.yml"):
        path = Path(self.env["HOME"], ".shello_cli", name)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.write_text(text)
        return path

    def close(self):
        for terminal in self._terminals:
            terminal.close()
