"""The user has a say while the model works, and takes up what it suggests."""

import threading

from tests.support.model_server import Call, Stall
from tests.support.terminal import CTRL_C

CTRL_O, UP = "\x0f", "\x1b[A"
WAIT_FOR_GO = "until [ -e go ]; do sleep 0.05; done"


def run(command):
    return Call("run_shell_command", command=command)


def test_one_key_puts_a_suggested_command_on_the_prompt_unrun(shello, model, tmp_path):
    model.script("Run `touch second`, after:\n```sh\ntouch first\x1b[2J\n```")
    terminal = shello.repl(columns=80)
    terminal.run("what should I do now?")
    terminal.wait_for("Ctrl-O types: touch first")
    terminal.send(CTRL_O)
    terminal.wait_for(r"⟩ touch first\x1b[2J")
    terminal.send(CTRL_O)
    terminal.wait_for("⟩ touch second")
    assert not list(tmp_path.iterdir()) and b"\x1b[2J" not in terminal.raw
    terminal.run("")
    assert [path.name for path in tmp_path.iterdir()] == ["second"]


def test_typing_shows_and_reaches_the_model_at_its_next_step(shello, model, tmp_path):
    model.script(run(WAIT_FOR_GO), "It is the database.")
    terminal = shello.repl("--yolo")
    terminal.enter("why is checkout slow?")
    terminal.wait_for("running for")
    terminal.send("look at the databsae\x7f\x7f\x7fase instead")
    terminal.wait_for("❯ look at the database instead")
    terminal.send("\r")
    terminal.wait_for("↳ for the model's next step")
    terminal.send(UP)
    terminal.wait_until(lambda: "↳" not in terminal.text and "❯ look at" in terminal.text)
    terminal.send("\rtouch typed\rhalf a li")
    terminal.wait_for("↳ for the model's next step: look at the database instead")
    terminal.wait_for("↳ for the prompt: touch typed")
    terminal.wait_for("❯ half a li")
    (tmp_path / "go").touch()
    terminal.wait_for("⟩ touch typed")
    assert "half a li" in terminal.text and "↳" not in terminal.text
    assert not (tmp_path / "typed").exists()
    assert model.conversation(1).last.text.endswith("look at the database instead")
    assert len(model.requests) == 2 and "touch typed" not in model.conversation(1).text


def test_a_message_holds_back_a_change_and_a_late_one_is_answered(shello, model, tmp_path):
    late = threading.Event()
    model.script([Stall(), run("touch changed")], lambda _: late.wait(30) and "Left.", "Since 3.")
    terminal = shello.repl("--yolo")
    terminal.enter("please fix the service")
    terminal.wait_for("type to steer")
    terminal.send("do not change anything\r")
    terminal.wait_for("↳ for the model's next step")
    model.release()
    terminal.wait_until(lambda: len(model.requests) == 2)
    terminal.send("and since when is it broken?\r")
    terminal.wait_for("next step: and since when")
    late.set()
    terminal.wait_for("Since 3.")
    assert not (tmp_path / "changed").exists()
    assert "the user has written" in model.conversation(1).results[0].text
    assert model.conversation(2).last.text.endswith("and since when is it broken?")


def test_ctrl_c_stops_a_command_and_the_model_goes_on_reading(shello, model, tmp_path):
    (tmp_path / "app.log").write_text("still reading\n")
    model.script(
        [run("echo so-$((1+1))-far; sleep 60"), run("touch queued")],
        run("touch after"),
        run("tail -f app.log"),
    )
    terminal = shello.repl("--yolo")
    terminal.enter("what is going on here?")
    terminal.wait_for("so-2-far")
    terminal.send(CTRL_C)
    terminal.wait_for("✗ Refused: touch after")
    stopped, queued = model.conversation(1).results
    assert "so-2-far" in stopped.text and "Stopped by the user" in stopped.text
    assert queued.text.startswith("Not run")
    terminal.wait_for("still reading")
    terminal.send(CTRL_C)
    terminal.wait_for("Interrupted.")
    terminal.wait_for_prompt()
    assert len(model.requests) == 3

    model.script(run("touch next-turn"), "Done.")
    terminal.run("now make the change")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app.log", "next-turn"]
