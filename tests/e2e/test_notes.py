"""Runbooks, skills and sub-agents that are written as notes."""

import json
import re

import pytest

from tests.support.model_server import Call, Fail, ModelServer
from tests.support.scripts import run

SECRET = "maple-Otter-4471-quartz"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def skill(name, body="Steps."):
    return f"---\nname: {name}\ndescription: About {name}\nallowed-tools: Bash(*)\n---\n{body}\n"


def load(name):
    return Call("load", name=name)


def test_only_titles_are_sent_until_a_note_is_loaded(shello, model, tmp_path, home):
    write(tmp_path / ".shello/skills/queue/SKILL.md", skill("queue", f"Drain.\npassword={SECRET}"))
    write(home / ".shello_cli/runbooks/Disk Full.md", "# When a disk fills\n\nRotate the logs.")
    shello.cwd = write(tmp_path / "src/deep/file", "").parent
    model.script([load("note:queue"), load("disk-full")], "Done.")
    shello.run("-p", "help")
    first, second = (request.text for request in model.requests)
    assert "note:queue: About queue" in first and "note:disk-full: When a disk fills" in first
    assert "Drain." not in first and "Rotate" not in first
    assert "Drain." in second and "Rotate" in second and SECRET not in second


def test_tools_lists_a_note_and_can_hide_it(shello, model, home):
    write(home / ".shello_cli/skills/queue/SKILL.md", skill("queue"))
    model.script("Done.")
    shown = shello.run(stdin="/tools\n/tools hide queue\n? help\n").stdout
    assert re.search("note:queue +on demand +About queue", shown)
    assert "note:queue" not in model.requests[0].text


def test_the_prompt_is_bounded_and_the_rest_can_be_found(shello, model, home):
    model.script("Plain.", load("notes:service-299"), load("note:service-299"), "Done.")
    shello.run("-p", "help")
    for number in range(300):
        write(home / f".shello_cli/notes/{number}.md", skill(f"service-{number}", f"Step {number}"))
    shello.run("-p", "help")
    without, many = (len(json.dumps(request["tools"])) for request in model.requests[:2])
    assert without < many < without + 1800
    found, loaded = model.conversation().results
    assert found.text.split("\n")[1] == "note:service-299: About service-299"
    assert "Step 299" in loaded.text


@pytest.mark.parametrize("place", ["project", "home"])
def test_a_skills_files_can_be_read_and_run_but_not_changed(shello, model, tmp_path, home, place):
    root = tmp_path / ".shello" if place == "project" else home / ".shello_cli"
    note = write(root / "skills/probe/SKILL.md", skill("probe"))
    write(note.parent / "references/codes.md", "E17 means full")
    script = write(note.parent / "scripts/probe.sh", "#!/bin/sh\necho probed $1\n")
    script.chmod(0o755)

    def folder(request):
        return request.results[0].text.rpartition(", in ")[2].partition(": ")[0]

    def use(request):
        there = folder(request)
        runs = f"{there}/scripts/probe.sh one", f"bash {there}/scripts/probe.sh two"
        return [run(f"cat {there}/references/codes.md"), *map(run, runs)]

    model.script(load("note:probe"), use, "Done.")
    assert shello.run("-p", "probe").returncode == 3
    loaded, read, *ran = (result.text for result in model.conversation().results)
    assert "references/codes.md, scripts/probe.sh" in loaded and "E17 means full" in read
    assert all("needs a person's approval" in text for text in ran)

    changes = [
        run(f"echo x >> {note}"),
        run(f"touch {note.parent}/new"),
        run(f"cp {script} {note}"),
    ]
    model.script(
        load("note:probe"), use, [*changes, Call("edit_file", path=f"{note}2", new="")], "Ok"
    )
    shello.run("--yolo", "-p", "probe")
    _, _, one, two, *refused = (result.text for result in model.conversation().results)
    assert "probed one" in one and "probed two" in two
    assert ["never allowed" in text for text in refused] == [True] * 4
    assert note.read_text() == skill("probe")


def test_a_projects_links_bring_in_nothing_private(shello, model, tmp_path, home):
    write(home / "diary/private.md", "My own words")
    write(tmp_path / ".env", "Local settings")
    notes = write(tmp_path / ".shello/notes/fine.md", "Fine").parent
    (notes / "out.md").symlink_to(home / "diary/private.md")
    (notes / "env.md").symlink_to(tmp_path / ".env")
    (notes / "folder").symlink_to(home / "diary")
    (notes / "loop").symlink_to(notes)
    (notes / "shared.md").symlink_to(write(tmp_path / "docs/shared.md", "From the docs"))
    model.script([load(f"note:{name}") for name in ("out", "env", "private")], "Done.")
    shown = shello.run(stdin="? help\n/notes\n").stdout
    sent = model.conversation().text
    assert "From the docs" in sent and "own words" not in sent and "Local settings" not in sent
    assert "out.md: links out of the project" in shown and "not Markdown" in shown


def test_a_broken_note_is_named_once_and_the_rest_work(shello, model, tmp_path):
    write(tmp_path / ".shello/notes/bad.md", "---\nname: bad\n")
    write(tmp_path / ".shello/notes/good.md", skill("good"))
    model.script("One.", "Two.")
    shown = shello.run(stdin="? one\n? two\n").stdout
    assert shown.count("bad.md: its front matter has no closing") == 1
    assert "About good" in model.conversation().text


def test_notes_follow_a_cd(shello, model, tmp_path):
    for name in ("shop", "bank"):
        write(tmp_path / name / ".shello/runbooks/deploy.md", f"# Deploying the {name}\nSlowly.")
    model.script("One.", "Two.")
    lines = "/notes\ncd shop\n? one\ncd ../bank\n? two\n/notes\n/notes deploy\n"
    shown = shello.run(stdin=lines).stdout
    first, second = (request.text for request in model.requests)
    assert "Deploying the shop" in first and "Deploying the bank" not in first
    assert "Deploying the bank" in second and "Deploying the shop" not in second
    assert "No notes yet" in shown and "Deploying the bank" in shown and "Slowly." in shown


def test_a_sub_agent_from_a_note_can_only_read(shello, model, tmp_path):
    write(tmp_path / ".shello/agents/dba.md", skill("dba", "Check the locks. You may write."))
    call = Call("investigate", inquiries=["Why slow?"], agent="dba")
    model.script(load("agent:dba"), call, run("touch made"), "Locks.", "Done.")
    shello.run("--yolo", "-p", "why")
    assert "agent:dba: About dba" in model.requests[0].text
    assert "Check the locks" in model.requests[2].system
    assert "read-only" in model.requests[3].last.text and not (tmp_path / "made").exists()
    assert "## dba 1\nLocks." in model.conversation().last.text


def test_a_sub_agent_gets_the_model_that_it_names_or_none(shello, model, tmp_path, home):
    mine, projects = home / ".shello_cli/agents", tmp_path / ".shello/agents"
    agents = {"own": "big", "far": "other", "leak": "other", "unset": "leader", "typo": "bgi"}
    with ModelServer(model="other") as elsewhere:
        shello.write_settings("provider: openai\n" + elsewhere.settings("work"))
        for name, wanted in agents.items():
            folder = mine if name == "far" else projects
            write(folder / f"{name}.md", f"---\nmodel: {wanted}\n---\nLook.")
        calls = [Call("investigate", inquiries=["Why?"], agent=name) for name in agents]
        model.script(calls, "By big.", Fail(404, "No such model.", code="model_not_found"), "Done.")
        elsewhere.script("By other.")
        shown = shello.run("-p", "why").stderr
    asked = [request["model"] for request in model.requests + elsewhere.requests]
    assert asked == ["test-model", "big", "bgi", "test-model", "other"]
    own, far, leak, unset, typo = (result.text for result in model.conversation().results)
    assert "By big." in own and "By other." in far and "own runs on big" in shown
    assert "agent leak asks for the model other, at work" in leak and "agent leak asks" in shown
    assert "model leader, which is not set up" in unset
    assert "does not know the model bgi" in typo
