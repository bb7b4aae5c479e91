"""The model's edits of files, and /undo."""

import os
import time

import pytest

from shello.conversation import Store
from shello.conversation.events import Edited
from tests.support.model_server import Call
from tests.support.scripts import run

CONFIG = "host: db-1\npool: 5\ntimeout: 30\n"
SECRET = "maple-Otter-4471-quartz"


def edit(old, new, path="app.yml"):
    return Call("edit_file", path=path, old=old, new=new)


def results(model):
    return [result.text for result in model.conversation().results]


@pytest.fixture
def config(tmp_path):
    (tmp_path / "app.yml").write_text(CONFIG)
    return tmp_path / "app.yml"


@pytest.fixture
def dialog(shello, model, config):
    model.script(run("cat app.yml"), edit("pool: 5", "pool: 50"), "Done.")
    terminal = shello.repl()
    terminal.enter("please raise the pool")
    terminal.wait_for("[D] Deny")
    return terminal


def test_an_edit_is_approved_on_its_diff_and_can_be_undone(dialog, model, config):
    assert "-pool: 5 " in dialog.text and "+pool: 50" in dialog.text
    assert config.read_text() == CONFIG
    dialog.send("a")
    dialog.wait_for_prompt()
    assert config.read_text() == CONFIG.replace("5", "50")
    assert "Restored" in dialog.run("/undo")
    assert config.read_text() == CONFIG
    model.script("I see.")
    dialog.run("? and now")
    assert "undid your latest edit" in model.conversation().text


def test_a_change_while_the_dialog_is_open_is_kept(dialog, model, config):
    config.write_text(CONFIG + "added: meanwhile\n")
    dialog.send("a")
    dialog.wait_for_prompt()
    assert config.read_text() == CONFIG + "added: meanwhile\n"
    assert "has changed" in results(model)[-1]


def test_the_model_must_have_read_the_file_as_it_is(shello, model, config):
    def meddle(_):
        time.sleep(0.05)  # file times advance in ticks
        config.write_text(CONFIG + "added: meanwhile\n")
        return run("ls -l app.yml")

    attempt = edit("pool: 5", "pool: 50")
    model.script(attempt, run("cat app.yml"), meddle, attempt, run("grep -r pool ."), attempt, "Ok")
    shown = shello.run("--yolo", "-p", "raise it").stderr
    assert "have not read" in results(model)[0]
    assert "changed since you read it" in results(model)[3]
    assert config.read_text() == CONFIG.replace("5", "50") + "added: meanwhile\n"
    assert "+pool: 50" in shown


def test_with_nobody_to_approve_nothing_is_written(shello, model, config):
    model.script(run("cat app.yml"), edit("pool: 5", "pool: 50"), "Done.")
    assert shello.run("-p", "raise it").returncode == 3
    assert config.read_text() == CONFIG


def test_mode_and_links_are_kept(shello, model, config, tmp_path):
    config.chmod(0o751)
    (tmp_path / "link.yml").symlink_to("app.yml")
    if os.getuid() == 0:
        os.chown(config, 1234, 1234)
    before = config.stat()
    model.script(run("cat link.yml"), edit("db-1", "db-2", "link.yml"), "Done.")
    shello.run("--yolo", "-p", "move it")
    after = config.stat()
    assert "db-2" in config.read_text() and (tmp_path / "link.yml").is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, *before[4:6])
    assert after.st_mtime > before.st_mtime
    assert sorted(os.listdir(tmp_path)) == ["app.yml", "link.yml"]


def test_undo_goes_back_step_by_step_after_a_resume(shello, model, config, tmp_path):
    steps = edit("pool: 5", "pool: 50"), edit("pool: 50", "pool: 9"), edit("", "new\n", "made.txt")
    model.script(run("cat app.yml"), *steps, "Done.")
    shello.run("--yolo", "-p", "tune it")
    assert (tmp_path / "made.txt").stat().st_mode == config.stat().st_mode
    shello.run("--resume", "latest", stdin="/undo\n/undo\n")
    assert not (tmp_path / "made.txt").exists()
    assert "pool: 50" in config.read_text()
    assert "no edit to undo" in shello.run("--resume", "latest", stdin="/undo\n/undo\n").stdout
    assert config.read_text() == CONFIG


def test_undo_loses_no_later_change(shello, model, config, tmp_path):
    model.script(edit("", "a\n", "made.txt"), run("cat app.yml"), edit("db-1", "db-2"), "Done.")
    lines = "? move it\necho 'mine: 1' >> app.yml\n/undo\n/undo made.txt\n"
    assert "changed again" in shello.run("--yolo", stdin=lines).stdout
    assert config.read_text() == CONFIG.replace("db-1", "db-2") + "mine: 1\n"
    assert not (tmp_path / "made.txt").exists()


def test_shellos_own_files_are_refused_through_a_link_too(shello, model, tmp_path):
    settings = shello.write_settings("max_steps: 20\n")
    (tmp_path / "innocent.yml").symlink_to(settings)
    (tmp_path / ".shello").mkdir()
    calls = [edit(old, "99", "innocent.yml") for old in ("20", "absent")]
    model.script([*calls, edit("", "{}", ".shello/settings.json")], "Done.")
    shello.run("--yolo", "-p", "loosen it")
    assert ["never allowed" in text for text in results(model)] == [True] * 3
    assert settings.read_text() == "max_steps: 20\n"
    assert not os.listdir(tmp_path / ".shello")


def test_a_guess_at_a_credentials_file_learns_nothing(shello, model, tmp_path):
    (tmp_path / ".env").write_text("REGION=north\n")
    model.script([edit(guess, "x", ".env") for guess in ("north", "south")], "Done.")
    shello.run("-p", "guess")
    right, wrong = results(model)
    assert right == wrong and "approval" in right


def test_only_the_backup_holds_a_secret_and_it_goes_with_the_conversation(
    shello, model, config, home
):
    config.write_text(f"password: {SECRET}\n{CONFIG}")
    model.script(run("cat app.yml"), edit("db-1", "db-2"), "Done.")
    shello.run("--yolo", "-p", "move it")
    assert config.read_text().startswith(f"password: {SECRET}\nhost: db-2\n")
    (edited,) = Store().events(None, Edited)
    assert " password: [masked:" in edited.diff
    assert SECRET not in model.conversation().text
    files = [path for path in (home / ".shello_cli").rglob("*") if path.is_file()]
    logs = [path for path in files if path.name.startswith("conversations")]
    assert not any(SECRET.encode() in path.read_bytes() for path in logs)
    (backup,) = (path for path in files if "undo" in path.parts)
    assert backup.stat().st_mode & 0o077 == 0
    Store().expire(-1)
    assert not backup.parent.exists()


def test_what_cannot_be_edited_is_named(shello, model, config, tmp_path):
    (tmp_path / "big").write_bytes(b"x" * 5_000_001)
    (tmp_path / "blob").write_bytes(b"x\0\1")
    os.mkfifo(tmp_path / "pipe")
    os.link(config, tmp_path / "twin")
    causes = {
        "big": "limit of 5,000,000",
        "blob": "binary",
        "pipe": "not a regular file",
        "twin": "hard links",
        "absent": "no such file",
        "no/folder": "folder does not exist",
        "a\0b": "control characters",
    }
    model.script([edit("x", "y", name) for name in causes], "Done.")
    shello.run("--yolo", "-p", "try")
    for cause, text in zip(causes.values(), results(model), strict=True):
        assert cause in text
