"""/remember --runbook, and running one. `touch` stands in for a change."""

import json

from tests.support.scripts import run

SECRET = "maple-Otter-4471-quartz"


def write_runbook(folder, name, *commands):
    path = folder / f".shello/runbooks/{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = "".join(f"\n```sh\n{command}\n```\n" for command in commands)
    path.write_text(f"---\ndescription: A test\nparameters: [it]\n---\n{blocks}")


def test_an_incident_becomes_a_runbook_that_runs_through_the_gate(shello, model, tmp_path, home):
    saved = home / ".shello_cli/runbooks/revive.md"
    outline = {
        "description": "A service is stuck",
        "steps": {"cmd_002": "Restart it", "cmd_003": "Check it"},
        "parameters": {"service": "checkout"},
    }
    model.script(run("uname"), "It is stuck.", f"```json\n{json.dumps(outline)}\n```", "It worked.")
    terminal = shello.repl()
    for line in "? what is wrong", "touch checkout", "ls checkout":
        terminal.run(line)
    terminal.enter("/remember --runbook revive")
    terminal.wait_for("[Y] Yes")
    assert "touch {{service}}" in terminal.text and not saved.exists()
    terminal.send("y")
    terminal.wait_for_prompt()
    assert "uname" not in saved.read_text()
    terminal.send("/reviv\t")
    terminal.wait_for("⟩ /revive\n")
    assert "Use: /revive SERVICE" in terminal.run("")

    odd = "why is it; $(touch other)"
    terminal.enter(f"/revive '{odd}'")
    terminal.wait_for("[D] Deny")
    terminal.send("a")
    terminal.wait_for("Every step has passed.")
    terminal.wait_for_prompt()
    assert (tmp_path / odd).exists() and not (tmp_path / "other").exists()
    terminal.run("? did it work")
    assert f"(exit 0): touch '{odd}'" in model.conversation().last.text


def test_with_no_model_it_keeps_what_passed_and_needs_a_yes(shello, home):
    shello.env["DB_PASSWORD"] = SECRET
    lines = [
        "/remember --runbook early",
        "alias say=echo",
        "!say eu-1 is down",
        "ls missing",
        f"echo {SECRET}",
        "/remember --runbook unread zone=eu-1",
        "/remember --runbook help",
        "/remember --runbook ../up",
        "/remember --runbook typo zone=eu-9",
        "/remember --runbook tell zone=eu-1",
        "y",
        "/remember --runbook tell",
        "/tell us-2",
    ]
    result = shello.run(stdin="\n".join(lines) + "\n")
    shown = result.stdout + result.stderr
    (saved,) = (home / ".shello_cli/runbooks").iterdir()
    assert saved.read_text().count("```sh") == 1 and "echo {{zone}} is down" in saved.read_text()
    assert "\nus-2 is down" in shown.replace("  ", "").replace("│ ", "")
    for error in "No command of this", "named help", "named tell", "name is small", "value of zone":
        assert error in shown


def test_a_runbook_stops_at_a_failure_a_refusal_and_the_never_list(shello, tmp_path):
    shello.write_settings("command_trust: {never: [touch banned], also_allow: [touch allowed]}")
    write_runbook(tmp_path, "fails", "ls {{it}}", "touch allowed")
    write_runbook(tmp_path, "makes", "touch {{it}}", "touch allowed")
    write_runbook(tmp_path, "later", "touch allowed", "touch {{it}}")
    write_runbook(tmp_path, "typo", "touch allowed {{ti}}")
    assert "has {{it}}" in shello.run("--yolo", stdin="/typo web\n").stdout.replace("\n", " ")
    assert shello.run(stdin="/fails missing\n").returncode == 1
    assert shello.run(stdin="/makes unapproved\n").returncode == 3
    assert shello.run("--yolo", stdin="/later banned\n").returncode == 3
    assert [path.name for path in tmp_path.iterdir()] == [".shello"]
