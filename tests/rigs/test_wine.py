"""build.bat under Wine, and then tests/windows against the shello.exe that it made."""

import shutil
import subprocess

import pytest

from tests.support.program import OUTER_ENVIRONMENT, RIGS, ROOT

pytestmark = [pytest.mark.rig, pytest.mark.timeout(2400)]

# Wine 8 lacks this library, from which the wheels that are written in Rust take random bytes.
FORWARDER = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# The binary's launcher opens a hidden window. The desktop process that Wine starts for the first
# window keeps its starter's stderr open, so something else must have started it.
KEEP_THE_DESKTOP = """import ctypes, sys
print(ctypes.windll.user32.GetDesktopWindow(), flush=True)
sys.stdin.read()"""
PYTHON = "build/venv/Scripts/python.exe"


@pytest.fixture
def wine(home, tmp_path):
    checkout = tmp_path / "a checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pyc*"))
    env = OUTER_ENVIRONMENT | {
        "HOME": str(home),
        "WINEPREFIX": str(home / "wine"),
        "WINEDEBUG": "-all",
        "WINEPATH": f"Z:{RIGS}/win/Library/bin".replace("/", "\\"),
        "PYTHON": f"Z:{RIGS}/win/python.exe".replace("/", "\\"),
        "SHELLO": r"dist\shello.exe",
    }

    def run(*arguments):
        done = subprocess.run(
            ["wine", *arguments], cwd=checkout, env=env, input=b"", capture_output=True
        )
        output = done.stdout.decode(errors="replace")
        assert done.returncode == 0, output + done.stderr.decode(errors="replace")
        return output

    run("winecfg", "-v", "win10")
    (home / "forwarder.def").write_text(FORWARDER)
    library = home / "wine/drive_c/windows/system32/bcryptprimitives.dll"
    link = ["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, home / "forwarder.def"]
    subprocess.run(link, check=True)
    keeper = ["wine", env["PYTHON"], "-c", KEEP_THE_DESKTOP]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(keeper, env=env, **pipes) as desktop:
        desktop.stdout.readline()
        yield run
    subprocess.run(["wineserver", "-k"], env=env)


def test_the_windows_binary_is_built_and_works(wine):
    assert "shello " in wine("cmd", "/c", "build.bat")
    wine(PYTHON, "-m", "pip", "install", "-q", "hypothesis", "pytest", "pytest-timeout")
    summary = wine(PYTHON, "-m", "pytest", "-q", "-m", "", "tests/windows").splitlines()[-1]
    assert "passed" in summary and "skipped" not in summary
