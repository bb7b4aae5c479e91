"""The vendors' real programs. They call home, so they run with no network but loopback."""

import socket
import subprocess
import sys

import psutil

from tests.support.program import OUTER_ENVIRONMENT, RIGS, ROOT, SHELLO, clean_environment

FOLDER = RIGS / "vendors"
PACKAGES = ["@anthropic-ai/claude-code", "@openai/codex", "opencode-ai"]
PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": "@openai/codex-linux-*/vendor/*/bin/codex",
    "opencode": "opencode-linux-*/bin/opencode",
}
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]


def run_offline(home, *pytest_arguments):
    """Installs the programs, and runs a suite in a network namespace of its own."""
    if not (FOLDER / "node_modules").exists():
        install = ["npm", "install", "--prefix", FOLDER, "--ignore-scripts", *PACKAGES]
        subprocess.run(install, env=OUTER_ENVIRONMENT, check=True)
    run_isolated(home, *pytest_arguments)


def run_isolated(home, *pytest_arguments, isolation=ISOLATED):
    """Runs a suite in a network namespace of its own."""
    env = clean_environment(home) | {"SHELLO": SHELLO, "SHELLO_RIGS": str(RIGS)}
    env["PATH"] += ":/usr/sbin:/sbin"
    suite = [sys.executable, "-m", "pytest", "-q", *pytest_arguments]
    assert subprocess.run([*isolation, *suite], cwd=ROOT, env=env).returncode == 0


def program(name):
    addresses = (address for card in psutil.net_if_addrs().values() for address in card)
    assert [a.address for a in addresses if a.family == socket.AF_INET] == ["127.0.0.1"]
    return min((FOLDER / "node_modules").glob(PROGRAMS[name])).resolve()  # as `ps` names it
