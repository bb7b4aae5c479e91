"""A build that fails in its middle: make compiles and tests a project in a temporary folder."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

MODULES = 400
MAKEFILE = """\
all: compile test assets

compile:
\t"$(PYTHON)" -m compileall shop

test:
\t"$(PYTHON)" -m unittest -v checks

assets:
\t@for module in shop/*.py; do echo "copying $$module to dist/"; done
"""
PRICING = """\
def total(cents, count):
    return {}
"""
CHECK = """
    def test_region_{number}(self):
        from shop import region_{number}

        self.assertEqual(region_{number}.total(1999, 3), 5997)
"""


def write_project(root, healthy):
    (root / "shop").mkdir()
    (root / "Makefile").write_text(MAKEFILE)
    checks = "import unittest\n\n\nclass Totals(unittest.TestCase):"
    for number in range(100, 100 + MODULES):
        broken = number == 317 and not healthy
        formula = "round(cents / 100) * 100 * count" if broken else "cents * count"
        (root / "shop" / f"region_{number}.py").write_text(PRICING.format(formula))
        checks += CHECK.format(number=number)
    (root / "checks.py").write_text(checks)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder goes then too
    with tempfile.TemporaryDirectory(prefix="shello-example-") as folder:
        write_project(Path(folder), healthy="--healthy" in sys.argv)
        sys.exit(subprocess.call(["make", "-k", f"PYTHON={sys.executable}"], cwd=folder))
