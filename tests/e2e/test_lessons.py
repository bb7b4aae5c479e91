"""/remember, and the reminder when an error comes back."""

import datetime

import pytest

from tests.support.incident import example
from tests.support.scripts import run, write_log
from truncation import ErrorCounts

CAUSE = "the connection pool was too small"
THEN = "2026-01-03T03:12:09Z ERROR checkout-7f9c: pool exhausted after 30000 ms, 20 of 20 in use"
NOW = "2027-02-11T14:01:55Z ERROR checkout-55d1: pool exhausted after 1200 ms, 50 of 50 in use"
SECRET = "mapleOtterquartzAmber"


def lessons(home):
    return sorted((home / ".shello_cli/lessons").glob("*.md"))


@pytest.fixture
def learnt(shello, tmp_path, home):
    (tmp_path / "then.log").write_text(f"starting\n{THEN}\nError: exit status 1\n")
    (tmp_path / "now.log").write_text(f"{NOW}\n")
    env = {name: value for name, value in shello.env.items() if "OPENAI" not in name}
    without_model = type(shello)(env, tmp_path)
    without_model.run(stdin=f"cat then.log; false\nls\n/remember {CAUSE}\ny\n")
    (lesson,) = lessons(home)
    lesson.write_text(lesson.read_text().replace(str(datetime.date.today()), "2020-01-03"))
    return lesson


def test_a_lesson_is_drafted_read_and_only_then_saved(shello, model, tmp_path, home):
    (tmp_path / "app.log").write_text(f"ERROR the mail relay rejected a digest\n{THEN}\n")
    draft = f"{CAUSE}\nRaise `pool` in app.yml."
    model.script(run("cat app.log"), "The pool [cmd_001:2].", draft, draft)
    terminal = shello.repl()
    terminal.run("why is checkout slow?")
    for times, key in enumerate("ny", 1):
        terminal.enter("/remember")
        terminal.wait_until(lambda times=times: terminal.text.count("[Y] Yes") == times)
        assert not lessons(home)
        terminal.send(key)
        terminal.wait_for_prompt()
    saved = lessons(home)[0].read_text()
    assert saved.strip() in terminal.text
    assert f"2: {THEN}" in saved and "Raise `pool`" in saved and "mail relay" not in saved
    today = datetime.date.today()
    assert f"seen on {today.day} {today:%B}: {CAUSE}" in terminal.run(f"echo '{NOW}'")
    assert len(model.requests) == 4


def test_a_typed_command_reminds_once_and_the_model_is_told(shello, model, learnt):
    assert THEN in learnt.read_text()
    model.script("Yes.")
    shown = shello.run(stdin="cat now.log\ncat now.log\n? again\n").stdout
    assert shown.count(f"seen on 3 January 2020: {CAUSE}") == 1
    assert len(model.requests) == 1 and CAUSE in model.conversation().last.text


def test_piped_input_reminds_with_no_model(shello, learnt):
    assert CAUSE in shello.run("-p", "why", stdin=NOW).stderr


def test_the_models_output_reminds_within_its_budget(shello, model, learnt, tmp_path):
    rows = write_log(tmp_path / "big.log")
    (tmp_path / "big.log").write_text("\n".join([*rows[:40_000], NOW, *rows[40_000:]]))
    shello.write_settings("output_management:\n  limits: {log: 1500, default: 1500}\n")
    model.script(run("cat big.log"), "Done.")
    assert CAUSE in shello.run("-p", "why").stderr
    told = model.conversation().last.text
    assert f"{CAUSE} (line 40,001 here; note:{learnt.stem})" in told and len(told) <= 1500


def test_a_watch_reminds_too(shello, learnt):
    terminal = shello.repl()
    terminal.enter("/watch --every 1 cat new.log")
    terminal.wait_for("No such file")
    (shello.cwd / "now.log").rename(shello.cwd / "new.log")
    terminal.wait_for(CAUSE)


def test_other_and_generic_errors_do_not_remind(shello, learnt):
    lines = "echo 'Error: exit status 1'; false\necho 'ERROR disk quota exceeded'; false\n"
    shown = shello.run(stdin=lines).stdout
    assert "quota" in shown and CAUSE not in shown


def test_a_bare_status_is_no_signature_even_in_an_older_lesson(shello, home):
    line = "ERROR upstream returned 502 Bad Gateway"
    shown = shello.run(stdin=f"echo '{line}'\n/remember {CAUSE}\ny\n").stdout
    assert "will not come up" in shown
    (lesson,), (error,) = lessons(home), ErrorCounts().feed(f"{line}\n".encode())
    lesson.write_text(lesson.read_text().replace('errors: ""', f'errors: "{error.fingerprint}"'))
    assert CAUSE not in shello.run(stdin=f"echo '{line}'\n").stdout


def test_a_bare_network_error_is_known_with_its_address(shello):
    refused = "echo 'ERROR could not connect to {}: connection refused'\n".format
    shello.run(stdin=f"{refused('db-2:5432')}/remember {CAUSE}\ny\n")
    assert CAUSE not in shello.run(stdin=refused("cache-1:6379")).stdout
    assert CAUSE in shello.run(stdin=refused("db-3:5432")).stdout


def test_a_bare_exception_is_known_by_the_line_that_logged_it(shello, tmp_path):
    trace = (
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    connect()\n'
        "ConnectionRefusedError: [Errno 111] Connection refused\n"
    )
    (tmp_path / "db").write_text(f"ERROR cannot reach the orders database\n{trace}")
    (tmp_path / "mail").write_text(f"ERROR cannot deliver the newsletter\n{trace}")
    shello.run(stdin=f"cat db\n/remember {CAUSE}\ny\n")
    assert CAUSE not in shello.run(stdin="cat mail\n").stdout
    assert CAUSE in shello.run(stdin="cat db\n").stdout


def test_the_user_can_edit_the_lesson_and_what_it_is_recognised_by(shello, tmp_path, home):
    shello.env["DB_PASSWORD"] = SECRET
    (tmp_path / "app.log").write_text(f"{THEN}\nERROR the mail relay rejected a digest\n")
    edit = f"-e s/small/tiny/ -e '/^    ERROR the mail/d' -e '7a Log in with {SECRET}.'"
    terminal = shello.repl()
    terminal.run(f'export EDITOR="sed -i {edit}"')
    terminal.run("cat app.log")
    terminal.enter(f"/remember {CAUSE}")
    for times, key in enumerate("ey", 1):
        terminal.wait_until(lambda times=times: terminal.text.count("[E] Edit") == times)
        terminal.send(key)
    terminal.wait_for("Saved.")
    assert "Log in with" in (saved := lessons(home)[0].read_text()) and SECRET not in saved
    assert "too tiny" not in shello.run(stdin="tail -1 app.log\n").stdout
    assert "too tiny" in shello.run(stdin="head -1 app.log\n").stdout


def test_an_edit_that_breaks_the_file_cannot_be_saved(shello, home):
    shello.env["EDITOR"] = "sed -i 3s/:/:[/"
    shown = shello.run(stdin="/remember it was DNS\ne\ny\n").stdout
    assert "front matter" in shown and not lessons(home)


def test_a_lesson_holds_no_secret(shello, tmp_path, home):
    shello.env["DB_PASSWORD"] = SECRET
    (tmp_path / "app.log").write_text(
        f"ERROR replica handshake rejected for postgres://app:{SECRET}@db-1/shop\n"
        f"ERROR vault unseal rejected {SECRET} twice\n"
    )
    shello.run(stdin=f"cat app.log\n/remember {SECRET} had expired\ny\n")
    (lesson,) = lessons(home)
    assert SECRET.lower() not in (lesson.name + lesson.read_text()).lower()
    recognised = lesson.read_text().partition("Recognised by")[2]
    assert "handshake" in recognised and "unseal" not in recognised


def test_with_nothing_to_go_on_it_says_what_is_needed(shello, home):
    shown = shello.run(stdin="/remember\nfalse\n/remember it was DNS\nn\n").stdout
    assert "/remember TEXT" in shown and "will not come up" in shown and not lessons(home)


def test_an_error_that_was_there_all_along_does_not_recall_the_lesson(shello):
    shello.run(stdin=f"{example('database')}\n/remember the primary changed its port\ny\n")
    assert "changed its port" in shello.run(stdin=example("database")).stdout
    assert "changed its port" not in shello.run(stdin=example("database", "--healthy")).stdout


def test_in_a_script_a_line_that_is_no_answer_is_run(shello, home):
    shown = shello.run(stdin=f"false\n/remember {CAUSE}\necho $((6 * 7))\n").stdout
    assert "Saved" in shown and "42" in shown and len(lessons(home)) == 1
