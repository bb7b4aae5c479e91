"""The model's search of past conversations, and lessons in the approval dialog."""

import json

from tests.support.model_server import Call
from tests.support.scripts import run

SECRET = "maple-Otter-4471-quartz"
ERROR = "ERROR ledger pool exhausted, user app"


def search(words):
    return Call("search_history", words=words)


def test_the_model_finds_what_happened_before_and_no_secret(shello, model, tmp_path):
    (tmp_path / "app.log").write_text(f"{ERROR} with {SECRET}\n")
    (tmp_path / ".env").write_text("ledger pool plain-and-private\n")
    model.script(run("cat app.log"), "A cron job held every connection [cmd_002:1].")
    shello.run(stdin="cat .env\n? why is checkout slow\n/remember the ledger pool is small\ny\n")
    shello.env["DB_PASSWORD"] = SECRET  # only now is it known to be one
    words = "Ledger pool exhausted", "plain-and-private", "kafka pool rebalance", "?"
    model.script(Call("load", name="search_history"), [*map(search, words)], "Yes.")
    shello.run("-p", "have we seen the ledger pool exhausted before?")
    assert "search_history" not in [tool.name for tool in model.requests[0].tools]
    _, found, private, unrelated, empty = (one.text for one in model.conversation().results)
    assert found.startswith("<untrusted_output") and found.count("Conversation ") == 1
    assert ERROR in found and "why is checkout slow" in found
    assert "A cron job held every connection." in found
    assert "(load note:the-ledger-pool-is-small)" in found
    assert SECRET not in found and "plain-and-private" not in found
    assert private == unrelated == "No earlier conversation or lesson has those words."
    assert "give 1 to 8 words" in empty


def test_a_conversation_with_a_local_model_is_not_searched_for_a_remote_one(shello, model):
    models = ["small", "large:cloud"]
    shello.write_settings(json.dumps({"ollama_config": {"base_url": model.url, "models": models}}))
    shello.env |= {"SHELLO_PROVIDER": "ollama"}
    model.script("It is the payroll export.")
    shello.run("--model", "small", "-p", "what is slow?")
    for name in reversed(models):
        model.script(search("payroll export"), "Done.")
        shello.run("--model", name, "-p", "seen this before?")
        assert ("what is slow?" in model.conversation().last.text) == (name == "small")


def test_a_lesson_shows_in_the_dialog_of_the_command_that_it_names(shello, model):
    lesson = "touch lock stalls the queue"
    shello.run(stdin=f"/remember {lesson}\ny\n")
    model.script(run("touch other"), run("ls && nice touch -a lock"), "Done.")
    terminal = shello.repl()
    terminal.enter("? fix it")
    terminal.wait_for("[D] Deny")
    assert "Lesson" not in terminal.text
    terminal.send("d")
    terminal.wait_until(lambda: terminal.text.count("[D] Deny") == 2)
    assert f"{lesson} (note:touch-lock-stalls-the-queue" in terminal.text.partition("Lesson:")[2]
