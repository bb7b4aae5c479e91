"""The user has a say while the model works, and takes up what it suggests."""

CTRL_O = "\x0f"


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
