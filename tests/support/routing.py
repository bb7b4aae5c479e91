"""Model-labelled hard lines for the router, and a PATH on which all their programs exist."""

import os
from pathlib import Path

from tests.support.program import ROOT

LINES = ROOT / "tests/shello/repl/lines"

# Beyond those that begin a command in the list: programs that only English begins with.
_ALSO_INSTALLED = """
    convert display halt haproxy host install iptables java join link look lsof mysql paste patch
    postgres print rsync say size split strace sum sync tcpdump ufw users view wall write zip cron
    certbot
"""


def lines(name):
    """In the files, ⏎ stands for a line break."""
    text = (LINES / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("⏎", "\n") for line in text.splitlines()]


def install(folder, names):
    """Empty programs, which are found and could do nothing if they were run."""
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        Path(folder, name).touch(0o755)
    return os.pathsep.join([str(folder), os.defpath])


def install_all(folder):
    first_words = {line.split()[0] for line in lines("commands")}
    names = {word for word in first_words if word.replace("-", "").isalnum()}
    return install(folder, names | set(_ALSO_INSTALLED.split()))
