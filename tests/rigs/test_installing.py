"""Each way of installing that the README gives ends in a working `shello`, with its data files."""

import subprocess
import sys

import pytest

from shello import __version__
from tests.support.manual import readme_commands
from tests.support.program import OUTER_ENVIRONMENT, ROOT

pytestmark = [pytest.mark.rig, pytest.mark.timeout(900)]
WHEEL = f"shello-{__version__}-py3-none-any.whl"


@pytest.mark.parametrize("way", ["pip .", "pipx git", "pipx wheel"])
def test_it_works_outside_the_checkout(shello, tmp_path, way):
    venv = tmp_path / "venv"
    programs = tmp_path / "bin" if way.startswith("pipx") else venv / "bin"
    env = OUTER_ENVIRONMENT | {"PIPX_HOME": str(tmp_path / "pipx"), "PIPX_BIN_DIR": str(programs)}
    pip = [venv / "bin/pip", "install", "-q"]
    pipx = [venv / "bin/pipx", "install"]
    build = [venv / "bin/pip", "wheel", "-q", "--no-deps", "-w", tmp_path, "."]
    steps = {
        "pip .": [[*pip, "."]],
        "pipx git": [[*pip, "pipx"], [*pipx, f"git+file://{ROOT}"]],
        "pipx wheel": [[*pip, "pipx"], build, [*pipx, tmp_path / WHEEL]],
    }
    for step in [[sys.executable, "-m", "venv", venv], *steps[way]]:
        subprocess.run(step, cwd=ROOT, env=env, check=True)

    def installed(*arguments, stdin=""):
        return subprocess.check_output(
            [programs / "shello", *arguments], input=stdin, text=True, cwd=tmp_path, env=shello.env
        )

    assert installed(stdin="echo $((6 * 7))\n") == "42\n"
    assert "disk full" in installed("digest", stdin="ok\n" * 9000 + "ERROR disk full\n")
    assert "1. orders-db" in installed("triage", ROOT / "examples/outage")
    assert installed("check", "kubectl get pods").startswith("auto")
    assert installed("route", "find all the large files").startswith("model")


def test_make_sets_up_a_fresh_checkout_as_the_readme_says(shello, tmp_path):
    install, run, test = readme_commands()[0]
    assert install == "pipx install ."  # which the test above runs
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "fresh"], check=True)
    env = OUTER_ENVIRONMENT | {"HOME": shello.env["HOME"], "PYTHON": sys.executable}
    env |= {"ARGS": "tests/e2e/test_manual.py", "MAKEFLAGS": "-s"}

    def in_the_checkout(line, stdin=""):
        return subprocess.check_output(
            line, shell=True, input=stdin, text=True, cwd=tmp_path / "fresh", env=env
        )

    assert in_the_checkout(run, "echo $((6 * 7))\n") == "42\n"
    assert " passed" in in_the_checkout(test)
