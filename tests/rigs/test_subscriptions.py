"""The vendors' real programs. They call home, so they run with no network but loopback."""

import subprocess
import sys

import pytest

from tests.support.program import OUTER_ENVIRONMENT, RIGS, ROOT, SHELLO, clean_environment

pytestmark = [pytest.mark.rig, pytest.mark.timeout(1200)]

PACKAGES = ["@anthropic-ai/claude-code", "@openai/codex", "opencode-ai"]


@pytest.mark.parametrize("vendor", ["claude", "codex", "opencode"])
def test_in_a_network_namespace(home, vendor):
    folder = RIGS / "vendors"
    if not (folder / "node_modules").exists():
        install = ["npm", "install", "--prefix", folder, "--ignore-scripts", *PACKAGES]
        subprocess.run(install, env=OUTER_ENVIRONMENT, check=True)
    isolated = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'ip link set lo up && "$@"',
        "sh",
    ]
    suite = [sys.executable, "-m", "pytest", "-q", "tests/rigs/offline_vendors.py", "-k", vendor]
    env = clean_environment(home) | {"SHELLO": SHELLO, "SHELLO_RIGS": str(RIGS)}
    env["PATH"] += ":/usr/sbin:/sbin"
    assert subprocess.run([*isolated, *suite], cwd=ROOT, env=env).returncode == 0
