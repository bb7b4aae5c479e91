"""Triage of bundles: the example outage, and inputs that are secret, hostile or too large."""

import json
import re
import shutil
import tarfile

import pytest

from tests.support.program import ROOT
from tests.support.steps import Call
from tests.support.triage import EXAMPLE

CULPRIT = "1. orders-db (workload in shop): "
SECRET = "plainwordsonly"
FAILURE = "2027-01-02T03:09:00Z FATAL ledger is corrupt"


@pytest.fixture
def outage(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "examples/outage")


def test_the_readme_shows_what_the_example_draws_and_a_citation_opens(shello, outage):
    shown = re.search(r"(?s)⟩ (/triage \S+)\n(.*?)```", (ROOT / "README.md").read_text())
    terminal = shello.repl(columns=100, rows=60)

    drawn = terminal.run(shown[1])

    assert shown[2] in "".join(f"{row.rstrip()}\n" for row in drawn.split("\n"))
    citation, quoted = re.search(r"\[(cmd_\d+:\d+)\] (.*\S)", drawn).groups()
    assert quoted in terminal.run(f"/show {citation}")


def test_the_walk_through_shows_what_its_commands_print(shello, outage):
    steps = re.findall(r"(?s)⟩ (.*?)\n(.*?)```", (ROOT / "docs/incident.md").read_text())
    terminal = shello.repl(columns=100, rows=120)

    assert len(steps) == 5
    for command, shown in steps:
        drawn = {row.rstrip() for row in terminal.run(command).split("\n")}
        assert [row for row in shown.splitlines() if row not in drawn and row.strip() != "…"] == []


def test_an_archive_gives_the_cause_its_effects_its_rollout_and_paths(shello, outage, tmp_path):
    archive = shutil.make_archive(tmp_path / "outage", "gztar", outage)

    result = json.loads(shello.run("triage", archive, "--format=json").stdout)

    first = result["suspects"][0]
    assert (first["kind"], first["name"]) == ("workload", "orders-db")
    assert re.search("Just before: .*1Gi → 128Mi", result["text"])
    assert re.search("Explains the trouble of: .*checkout", result["text"])
    for quote in first["evidence"]:
        line = (outage / quote["file"]).read_text().split("\n")[quote["line"] - 1]
        assert quote["text"] == " ".join(line.split())
    assert shello.run("show", "cmd_001").stdout == result["text"]
    small = shello.run("triage", archive, "--budget=500").stdout
    assert CULPRIT in small and len(small) <= 500


def test_the_model_is_kept_from_credentials_in_a_bundle(shello, model, outage, home):
    (home / ".ssh").mkdir()
    for path in (home / ".ssh/id_rsa", outage / ".pgpass"):
        path.write_text(f"{FAILURE} {SECRET}\n" * 30)
    (outage / "logs/link.log").symlink_to(home / ".ssh/id_rsa")
    model.script(Call("triage", input=str(outage)), Call("triage", input="~/.ssh/id_rsa"), "Done.")

    assert shello.run("-p", "look").returncode == 3

    whole, key = (result.text for result in model.requests[-1].results)
    assert CULPRIT in whole and "2 files that a model may not read" in whole
    assert key.startswith("Refused") and SECRET not in model.requests[-1].text


def test_an_archive_past_the_limit_is_refused_by_its_headers(shello, tmp_path):
    member = tarfile.TarInfo("huge.log")
    member.size = 3_000_000_000
    (tmp_path / "huge.tar").write_bytes(member.tobuf() + bytes(1024))
    done = shello.run("triage", "huge.tar")
    assert (done.returncode, done.stdout) == (1, "") and "unpacks to over 2" in done.stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["-n", ""], 2, "The namespace is empty"),
        (["-n", "shop; ls"], 2, "not the name of a namespace"),
        (["a", "-A"], 2, "only one of"),
        (["nowhere.tgz"], 1, "is not a file"),
    ],
)
def test_wrong_usage_names_its_cause(shello, words, code, message):
    done = shello.run("triage", *words)
    assert (done.returncode, done.stdout) == (code, "") and message in done.stderr
