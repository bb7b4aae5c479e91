"""The dialog and the modes. Every command here is harmless: `touch` stands in for a change."""

import pytest

from shello.conversation import Store
from shello.conversation.events import Judged
from tests.support.model_server import Stall
from tests.support.scripts import look_up, run
from tests.support.terminal import CTRL_C

DIALOG = "[D] Deny"
PRODUCTION_KUBECONFIG = """\
current-context: prod-eu
contexts:
- name: prod-eu
  context: {cluster: eu, namespace: shop}
"""


def propose(shello, model, call, *arguments):
    model.script(call, "Done.")
    terminal = shello.repl(*arguments)
    terminal.enter("please do the thing")
    terminal.wait_for(DIALOG)
    return terminal


def answer(terminal, keys):
    terminal.send(keys)
    terminal.wait_for("Done.")
    terminal.wait_for_prompt()


@pytest.mark.parametrize(
    ("key", "outcome"), [("a", "approved"), ("A", "approved"), ("d", "denied")]
)
def test_approve_or_deny(shello, model, tmp_path, key, outcome):
    terminal = propose(shello, model, run("ls && touch made"))
    assert "ls && touch made" in terminal.text
    assert tmp_path.name in terminal.text.partition("Directory")[2]
    assert "touch made" in terminal.text.partition("Part")[2]
    answer(terminal, key)
    assert (tmp_path / "made").exists() == (outcome == "approved")
    assert [event.outcome for event in Store().events(None, Judged)] == [outcome]


def test_a_narrow_dialog_keeps_every_key_with_its_label(shello, model):
    model.script(run("touch made"), "Done.")
    terminal = shello.repl(columns=60)
    terminal.enter("please do the thing")
    for label in ("[A] Approve", "[R] Deny with a reason", "[E] Edit", "[K] Always allow: touch *"):
        terminal.wait_for(label)
    answer(terminal, "d")


def test_ctrl_c_denies_and_ends_the_turn(shello, model, tmp_path):
    terminal = propose(shello, model, run("touch made"))
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert not list(tmp_path.iterdir())
    assert [event.outcome for event in Store().events(None, Judged)] == ["denied"]


def test_a_denial_can_carry_a_reason(shello, model):
    terminal = propose(shello, model, run("touch made"))
    terminal.send("r")
    terminal.wait_for("Tell the model why")
    answer(terminal, "not during the freeze\r")
    assert "not during the freeze" in model.requests[1].last.text


def test_an_edit_runs_instead_and_the_model_is_told(shello, model, tmp_path):
    terminal = propose(shello, model, run("touch made"))
    terminal.send("e")
    terminal.wait_for("\n$ touch made")
    answer(terminal, "-by-me\r")
    assert [path.name for path in tmp_path.iterdir()] == ["made-by-me"]
    assert "touch made-by-me" in model.requests[1].last.text


def test_a_kind_can_be_allowed_for_good(shello, model, tmp_path):
    answer(propose(shello, model, run("mkdir made")), "k")
    model.script(run("mkdir other"), run("mkdir more && touch file"), "Again.")
    assert shello.run("-p", "once more").returncode == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["made", "other"]


def test_typing_around_the_dialog_approves_nothing_and_reaches_the_model(shello, model, tmp_path):
    model.script([Stall(), run("touch made")], "Done.")
    terminal = shello.repl()
    terminal.enter("please do the thing")
    terminal.wait_until(model.stalled.is_set)
    terminal.send("also checj\x7fk ")
    model.release()
    terminal.wait_for(DIALOG)
    terminal.send("a")
    terminal.pump(0.05)
    terminal.send("ll pods\r")
    terminal.wait_until(lambda: not terminal.pump(1))
    answer(terminal, "d")
    terminal.wait_for_prompt()
    assert model.conversation(1).last.text.endswith("also check all pods")
    assert not (tmp_path / "made").exists()
    assert len(model.requests) == 2


def test_a_timeout_is_shown_and_holds_for_a_change(shello, model):
    terminal = propose(shello, model, run("touch made; sleep 99", timeout=0.3))
    assert "stopped after 0.3 s" in terminal.text.partition("Timeout:")[2]
    answer(terminal, "a")
    assert "Stopped after 0.3 s. Its outcome is unknown" in model.requests[1].last.text


def test_control_characters_are_made_visible(shello, model):
    terminal = propose(shello, model, run("touch x #\r\x1b[2Kls\u202e"))
    assert r"touch x #\r\x1b[2Kls\u202e" in terminal.text


def test_a_critical_command_needs_a_person_even_with_yolo(shello, model):
    shello.write_settings("command_trust:\n  denylist: ['touch *']\n")
    terminal = propose(shello, model, run("touch made"), "--yolo")
    assert "CRITICAL" in terminal.text
    assert "[K]" not in terminal.text


def test_a_typed_command_asks_only_when_critical_even_behind_an_alias(shello, home, tmp_path):
    shello.write_settings("command_trust:\n  denylist: ['touch grave']\n")
    (home / ".bashrc").write_text("alias t=touch\n")
    terminal = shello.repl()
    terminal.run("t mild")
    terminal.enter("t grave")
    terminal.wait_for(DIALOG)
    terminal.send("d")
    terminal.wait_for_prompt()
    assert [path.name for path in tmp_path.iterdir()] == ["mild"]


def test_a_change_to_production_has_a_banner_that_is_safe_cannot_skip(shello, model, home):
    shello.write_settings("command_trust:\n  approval_mode: ai_driven\n")
    (home / ".kube").mkdir()
    (home / ".kube/config").write_text(PRODUCTION_KUBECONFIG)
    call = run("false && kubectl rollout restart deploy/api", is_safe=True)
    dialog = propose(shello, model, call).text.partition("APPROVAL")[2]
    assert all(text in dialog for text in ("PRODUCTION", "prod-eu", "shop"))


@pytest.mark.parametrize(("mode", "runs"), [("read-only", False), ("ai", True), ("yolo", True)])
def test_modes(shello, model, tmp_path, mode, runs):
    model.script(run("touch made", is_safe=True), "Done.")
    shello.run(stdin=f"/mode {mode}\nplease do the thing\n")
    assert (tmp_path / "made").exists() == runs


def test_the_model_cannot_touch_shellos_own_files_in_any_mode(shello, model, home):
    model.script(run("touch ~/.shello_cli/planted"), "Done.")
    assert shello.run("--yolo", "-p", "go").returncode == 3
    assert not (home / ".shello_cli/planted").exists()


def test_looking_up_typed_credentials_asks(shello, model, tmp_path):
    (tmp_path / ".env").write_text("REGION=eu-north-7\n")
    model.script(look_up("cmd_001"), "Done.")
    assert shello.run(stdin="cat .env; false\nwhat does that say?\n").returncode == 3
    assert "eu-north-7" not in model.requests[1].text
