import subprocess

import pytest

from tests.support.program import ROOT

pytestmark = pytest.mark.rig


def test_actionlint_accepts_the_workflows():
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    checked = subprocess.run(["actionlint", *workflows], cwd=ROOT, capture_output=True, text=True)
    assert workflows and checked.returncode == 0, checked.stdout + checked.stderr
