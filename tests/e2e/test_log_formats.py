"""A user adds a format by following docs/log-formats.md."""

import json
import re

import yaml

from tests.support.program import ROOT


def test_the_manuals_format_is_read(shello, tmp_path):
    page = (ROOT / "docs/log-formats.md").read_text("utf-8")
    settings = re.search(r"(?s)```yaml\n(.*?)```", page)[1]
    shello.write_settings(settings)
    log = tmp_path / "till.log"
    log.write_text(yaml.safe_load(settings)["log_formats"]["till"]["example"] + "\n")
    sql = "select time, level, till, duration_ms, message from log"
    (row,) = json.loads(shello.run("query", "--format", "json", sql, log).stdout)
    assert list(row.values()) == ["2031-03-14T09:05:07Z", "error", 7, 2500, "the drawer is stuck"]
