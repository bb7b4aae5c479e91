"""What a release has stored opens in every later one. The dumps in stored/ never change."""

import sqlite3
from contextlib import closing
from pathlib import Path

DUMPS = Path(__file__).with_name("stored")


def test_format_1_resumes_reports_and_shows(shello, model, home):
    (home / ".shello_cli/cache").mkdir(parents=True)
    for dump, file in (("conversations", "conversations.db"), ("outputs", "cache/outputs.db")):
        with closing(sqlite3.connect(home / ".shello_cli" / file)) as database:
            database.executescript((DUMPS / f"{dump}-1.sql").read_text())

    assert shello.run("show", "cmd_002").stdout == "started\nERROR the pool is closed\n"
    report = shello.run("report", "latest").stdout
    assert all(text in report for text in ("why is it failing", "pool is closed", "touch marked"))
    model.script("Still here.")
    assert shello.run("--resume", "latest", "-p", "and now?").stdout == "Still here.\n"
    assert model.requests[0]["model"] == "other-model"
    assert "ERROR the pool is closed" in model.requests[0].results[0].text
    assert "runs in the background" in shello.run(stdin="/goal it --check true &\n").stdout
