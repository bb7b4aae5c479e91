"""The tree stays easy to find one's way in."""

import re
from collections import Counter

from tests.support.program import ROOT

PACKAGES = "shello", "truncation", "trust", "commandline"
MODULES = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]


def test_a_public_class_name_means_one_thing():
    names = Counter(
        name for path in MODULES for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text())
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_has_over_twenty_modules():
    sizes = Counter(path.parent for path in MODULES if path.name != "__init__.py")
    assert [folder for folder, size in sizes.items() if size > 20] == []
