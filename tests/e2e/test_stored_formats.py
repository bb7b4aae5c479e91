"""What a release has stored opens in every later one. The dumps in stored/ never change."""

import re
import sqlite3
from contextlib import closing
from functools import reduce
from operator import getitem
from pathlib import Path

import yaml

from tests.support import stored_home
from tests.support.model_server import KEY, ModelServer
from tests.support.scripts import ERROR, write_log
from tests.support.stored_home import PACKED_URL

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


def test_a_home_of_6c46074_opens_whole(shello, home, tmp_path):
    with ModelServer() as model:
        stored_home.unpack(DUMPS / "home-6c46074.tar.xz", home, model.origin)
        listed = shello.run("sessions").stdout
        assert "why is checkout failing?" in listed and "are the disks full?" in listed

        settings = yaml.safe_load(shello.run("config").stdout)
        for key, value in stored_home.SETTINGS.items():
            held = reduce(getitem, key.split("."), settings)
            assert held == [value] or str(held) == value.replace(PACKED_URL, model.origin), key
        assert settings["prices"]["first-model"]["input"] == 2.5

        write_log(tmp_path / "app.log", stored_home.LOG_LINES)
        assert shello.run("show", "cmd_002").stdout == (tmp_path / "app.log").read_text()
        report = shello.run("report", "latest").stdout
        assert all(text in report for text in ("The database is down", ERROR, "+pool: 50"))

        model.script("Still here.")
        typed = [f"/notes {name}" for name in ("queue-backlog", "drain-node", "dba")]
        typed += ["/undo", "/undo", f"echo DB_PASSWORD={stored_home.SECRET}", "? and now"]
        shown = shello.run("--resume", "latest", stdin="\n".join([*typed, ""])).stdout
        assert all(text.split("\n")[-2] in shown for text in stored_home.NOTES.values())
        assert (home / "app.yml").read_text() == stored_home.CONFIG
        assert not (home / "made.txt").exists()
        (asked,) = model.requests
        assert (asked["model"], asked.headers["authorization"]) == ("second-model", f"Bearer {KEY}")
        assert ERROR in asked.results[0].text
        assert "cmd_006" in asked.last.text  # no id is given out twice
        old, *_, new = re.findall(r"DB_PASSWORD=(\[masked:.*?\])", asked.text)
        assert old == new == "[masked:secret:52e5dc]"

        terminal = shello.repl()
        assert stored_home.CAUSE in terminal.run("grep ERROR app.log")
        terminal.send("\x12raise")  # Ctrl-R
        terminal.wait_for("please raise the pool")
