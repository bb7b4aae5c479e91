import re

from tests.support.program import ROOT


def readme_commands():
    """The lines of each shell block in the README."""
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "README.md").read_text())
    return [[line.partition("  #")[0].strip() for line in block.splitlines()] for block in blocks]
