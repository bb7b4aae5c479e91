"""/report and `shello report`."""

import csv
import io
import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from shello.conversation import Store
from shello.conversation import events as e
from shello.messages import AssistantMessage, Replay
from tests.support.incident import HOSTILE, investigate
from tests.support.service_logs import service_log
from tests.support.triage import EXAMPLE

FORMATS = "markdown", "html", "jsonl", "csv"
SECRET = "plum-Velvet-orbit-Canoe"


def section(report, title):
    return report.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def row(report, words):
    return next(line for line in report.partition("## Timeline")[2].splitlines() if words in line)


def stored(*events):
    Store().append("c0ffee00", 0, events)


def test_an_investigation_is_written_up_without_a_model_or_a_cache(shello, model, home):
    investigate(shello, model)
    asked = len(model.requests)
    report = shello.run("report", "latest").stdout
    findings = section(report, "Questions and answers")
    assert "why is" not in report.partition("\n")[0]
    assert "> The database **failed over**" in findings
    assert f"\n1: ERROR {HOSTILE}\n" in findings
    assert "`[cmd_002:99]` **unverified:** cmd_002 has lines 1 to 3" in findings
    assert "**exit 1** cmd_001" in row(report, "**exit 1**")
    assert "refused, with nobody to ask" in row(report, "touch unasked")
    assert "touch restarted" in section(report, "Summary")
    assert "touch unasked" not in section(report, "Summary")
    assert "1 error in cmd_002" in section(report, "Appendix: errors by kind")
    assert len(model.requests) == asked

    shutil.rmtree(home / ".shello_cli" / "cache")
    later = shello.run("report", "latest").stdout
    assert section(later, "Questions and answers") == findings
    assert "no longer cached" in section(later, "Appendix: errors by kind")


def test_a_fault_its_fix_and_a_watch_that_recovers(shello, model, tmp_path, monkeypatch):
    began = datetime.now(UTC) - timedelta(minutes=31)
    monkeypatch.setattr("tests.support.service_logs.START", began)
    lines = service_log("errors on a route", count=1500)
    (tmp_path / "app.log").write_text("\n".join(lines) + "\n")
    model.script("The pool is too small.", "Loans failed [cmd_002:99999].")
    shello.run(stdin="ls\ncat app.log\npsql -h /nowhere -c 'SELECT 1'\n?why\n")
    terminal = shello.repl("--resume", "latest")
    terminal.run("/verify cat fixed")
    terminal.run("echo up$((1+1)) > fixed")
    assert "**Unknown.** No check is on record since" in shello.run("report").stdout
    terminal.enter("/watch --every 0.1 cat fixed")
    terminal.wait_for("up2\nup2")
    terminal.send("\x03")
    terminal.wait_for_prompt()
    terminal.run("/report --draft out.md")
    report = (tmp_path / "out.md").read_text()
    summary = section(report, "Summary")
    assert report.startswith("# Incident report: 502s for /v2/loans")
    assert "**Recovered**" in summary and "> The pool is too small." in summary
    assert "**It cites no evidence.**" in summary
    assert "> fixed` by the user" in summary and "psql" not in summary
    assert "**Draft summary** by test-model" in summary
    assert "`[cmd_002:99999]` **unverified:**" in summary
    assert "502s for /v2/loans" in model.requests[-1].text
    steps = "Onset: 502s", "cat app.log", "Check fails", "> fixed", "Check passes"
    timeline = section(report, "Timeline")
    assert sorted(steps, key=timeline.index) == list(steps) and "`ls`" not in timeline
    page = shello.run("report", "--format", "html").stdout
    start, end = map(float, re.search(r'data-start="(.*?)" data-end="(.*?)"', page).groups())
    assert abs(start - began.timestamp()) < 60 and 1800 < end - start < 2100


def test_a_triage_gives_a_suspect_and_its_rollout_but_no_cause(shello):
    shello.run(stdin=f"/triage {EXAMPLE}\n")
    report = shello.run("report").stdout
    assert report.startswith("# Incident report: orders-db")
    assert "**Cause:** **Not established.** First suspect of the triage: orders-db" in report
    assert "**Status:** **Unknown.**" in report and "Just before" in section(report, "Summary")
    timeline = section(report, "Timeline")
    assert timeline.index("orders-db: rolled out") < timeline.index("Onset: orders-db")
    assert "sales-report" not in timeline  # it failed a day before


def test_approvals_plans_edits_sub_agents_and_unknown_outcomes(shello):
    def judged(action, outcome, call):
        return e.Judged(
            action, "ask", "it changes things", outcome, targets=("prod",), call_id=call
        )

    stored(
        e.Asked("fix it", "/"),
        e.Told("check the disks", branch="inquiry 1"),
        e.Replied(AssistantMessage("They are fine."), "p", "m", branch="inquiry 1"),
        e.TurnEnded("answered", branch="inquiry 1"),
        e.Planned((e.PlanStep("free space", "trim", "df", "nothing can"),)),
        judged("reboot", "denied", "a"),
        judged("Edit app.ini", "approved", "b"),
        e.Edited(1, "/etc/app.ini", "-pool=1\n+pool=9\n", call_id="b"),
        e.Undone(1, "/etc/app.ini"),
        judged("scale", "approved", "c"),
        e.CommandStarted("cmd_001", "scale", "/", "model", "c", changes=True),
    )
    report = shello.run("report", "c0f").stdout
    assert "Not run: `reboot` on prod; **denied** (it changes things)" in row(report, "reboot")
    assert "on prod; **approved** (it changes things) **outcome unknown**" in row(report, "scale")
    assert "approved" in row(report, "Edited `/etc/app.ini`")
    assert "**No answer.**" in section(report, "Questions and answers")
    assert "They are fine." in section(report, "Questions and answers")
    assert "| Step | Purpose | Command | Check | Undo |" in section(report, "Plans")
    assert "`trim`" in section(report, "Plans")
    assert "**undone since**\n\n```diff\n-pool=1\n+pool=9\n```" in section(report, "Edited files")


def test_a_secret_that_only_the_old_session_knew_stays_out(shello, tmp_path):
    (tmp_path / "app.log").write_text(f"ERROR the broker rejects {SECRET} as a login\n")
    shello.env["BROKER_PASSWORD"] = SECRET
    shello.run(stdin="cat app.log\n")
    del shello.env["BROKER_PASSWORD"]
    for form in FORMATS:
        report = shello.run("report", "latest", "--format", form).stdout
        assert "the broker rejects" in report
        assert SECRET not in report


@pytest.mark.parametrize("form", FORMATS)
def test_late_secrets_credential_reads_and_reasoning_stay_out(shello, form):
    stored(
        e.Asked(f"is {SECRET} wrong?", "/"),
        e.CommandStarted("cmd_001", "cat vault", "/", "user", reads_credentials=True),
        e.CommandFinished(e.Evidence("cmd_001", "hush"), 1, "/", 5, 1, headline="hush"),
        e.ToolReturned("a", evidence=e.Evidence("cmd_001", "hush")),
        e.Replied(AssistantMessage("No.", replay=Replay("p", "m", "hush")), "p", "m"),
        e.Cited((e.Citation("cmd_001", 1, 1, ("hush",)),)),
    )
    shello.env["BROKER_PASSWORD"] = SECRET
    report = shello.run("report", "latest", "--format", form).stdout
    assert "cat vault" in report
    assert SECRET not in report
    assert "hush" not in report


def test_exports_hold_every_event_and_no_formula(shello, tmp_path):
    texts = ["=1+1", " +SUM(A1)", "-2", "@a", 'x,"y"\n=z']
    stored(
        *(e.Asked(text, "/") for text in texts),
        e.CommandFinished(e.Evidence("c", "t"), -9, "/", 1, 1),
    )
    for name in "log.jsonl", "log.CSV":
        assert shello.run("report", "latest", "--output", name).returncode == 0
    events = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert [event.get("text") for event in events] == [*texts, None]
    rows = list(csv.DictReader(io.StringIO((tmp_path / "log.CSV").read_text("utf-8-sig"))))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in texts[:4]), texts[4], "t"]
    assert rows[-1]["exit_code"] == "-9"


def test_files_are_private_and_only_a_report_is_written_over(shello, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    lines = "/report\necho hi\n/report my page.html\n/report 'my page.html'\n/report notes.md\n"
    shown = shello.run(stdin=f"{lines}/report no/such.md\n/report .\n/report\n").stdout
    assert "Nothing has happened" in shown
    assert shown.count("Wrote") == 2
    assert "notes.md exists and is not a report" in shown
    assert "such.md: No such file or directory" in shown
    assert "Is a directory" in shown
    assert "`echo hi`" in shown
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my page.html", "notes.md"]
    assert (tmp_path / "notes.md").read_text() == "mine"
    assert (tmp_path / "my page.html").stat().st_mode & 0o777 == 0o600


def test_an_unknown_conversation_is_named(shello):
    result = shello.run("report", "nothing")
    assert (result.returncode, result.stdout) == (2, "")
    assert "No conversation 'nothing'" in result.stderr
