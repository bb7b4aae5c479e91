"""`@FILE` in a question."""

import base64
import json
import os

import pytest

from tests.support.images import png
from tests.support.model_server import APIS, Fail, ModelServer, Tokens
from tests.support.scripts import run

IMAGE = png(padding=100)
BLIND = Fail(400, "Invalid content type. image_url is only supported by certain models.")
SECRET = "maple-Otter-4471-quartz"


@pytest.fixture(autouse=True)
def dashboard(tmp_path):
    (tmp_path / "dashboard.png").write_bytes(IMAGE)


def images_in(request):
    return [image.data for message in request.messages for image in getattr(message, "images", ())]


def ask(terminal, question, keys):
    """Asks, answers each dialog, and returns what was shown."""
    start = terminal.text.rindex("⟩")
    terminal.enter(question)
    for count, key in enumerate(keys, 1):
        terminal.wait_until(lambda count=count: terminal.text[start:].count("[D] Deny") == count)
        terminal.send(key)
    terminal.wait_for_prompt()
    return " ".join(terminal.text[start:].replace("│", "").split())


@pytest.mark.parametrize("api", APIS)
def test_the_largest_image_reaches_each_api_once_approved(shello, tmp_path, api):
    largest = png(8000, 1, padding=3_750_000 - len(png(8000, 1)))
    (tmp_path / "a shot.jpg").write_bytes(largest)  # its content says what it is
    with ModelServer(api) as model:
        shello.env |= model.env
        model.script([run("ls"), Tokens(3000, 9)], "A spike.")
        terminal = shello.spawn("--yolo", "-p", 'why the spike in @"a shot.jpg"?')
        terminal.wait_for("[D] Deny")
        assert "cannot be masked" in terminal.text and not model.requests
        terminal.send("a")
        assert terminal.wait_for_exit() == 0
    assert [images_in(request) for request in model.requests] == [[largest]] * 2


def test_without_a_person_no_image_is_sent_even_in_yolo_mode(shello, model):
    model.script("I cannot see it.", "Nor now.")
    result = shello.run("--yolo", "--format", "json", "-p", "what is @dashboard.png", stdin="a\n")
    assert result.returncode == 3
    assert "dashboard.png to test-model" in json.loads(result.stdout)["refused"][0]["command"]
    assert shello.run("--yolo", stdin="? and @dashboard.png\n").returncode == 3
    for request in model.requests:
        assert not images_in(request) and "you cannot see" in request.last.text


def test_an_image_stays_with_its_provider_and_is_not_stored(shello, model, home):
    model.respond_with("Seen.")
    with ModelServer(model="other") as other:
        shello.write_settings("provider: openai\n" + other.settings("work"))
        other.respond_with("Unseen.")
        terminal = shello.repl()
        ask(terminal, "what is in @dashboard.png?", "a")
        ask(terminal, "and what is on the left?", "")
        terminal.run("/switch work")
        assert "to other at work" in ask(terminal, "what do you think?", "d")
        terminal.enter("/quit")
        terminal.wait_for_exit()
        shello.run("--resume", "latest", "--model", "test-model", "-p", "and now?")
    assert [images_in(one) for one in model.requests + other.requests] == [[IMAGE]] * 2 + [[]] * 2
    assert "you cannot see" in model.conversation().text
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert IMAGE not in stored and base64.b64encode(IMAGE) not in stored


def test_the_vision_role_describes_it_for_a_model_that_cannot_see(shello, model):
    shello.env["DB_PASSWORD"] = SECRET
    terminal = shello.repl()
    model.script(BLIND, "Hello.")
    assert "roles.vision" in ask(terminal, "what is in @dashboard.png?", "a")
    assert "Hello." in ask(terminal, "are you still there?", "")

    with ModelServer("anthropic", "eyes") as vision:
        settings = "provider: openai\nroles: {vision: {provider: sight}}\n" + vision.settings(
            "sight"
        )
        shello.write_settings(settings)
        vision.respond_with(f"Latency triples at 14:02. The password is {SECRET}.")
        model.script(BLIND, "A deploy.", "Again.")
        assert "to eyes at sight" in ask(terminal, "what is in @dashboard.png?", "aa")
        told = model.conversation().last.text.partition("<untrusted_output")[2]
        assert "Latency triples" in told and SECRET not in told

        shello.write_settings(settings + "openai_config: {images: false}")
        terminal.run("/new")
        assert "Again." in ask(terminal, "what is in @dashboard.png?", "a")
    assert [images_in(request) for request in vision.requests] == [[IMAGE]] * 2
    assert [len(images_in(request)) for request in model.requests] == [1, 0, 1, 0, 0]


def test_a_bad_file_is_refused_and_other_words_with_an_at_sign_are_text(shello, model, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    files = {"big": png(padding=3_750_000), "wide": png(8001), "fake": b"text", "cut": IMAGE[:20]}
    for name, data in (files | dict.fromkeys("abc", IMAGE)).items():
        (tmp_path / f"{name}.png").write_bytes(data)
    (tmp_path / "body.json").write_text("private")
    bad = {
        "@big.png": "big.png is too large",
        "@wide.png": "wide.png is 8,001 by 2 pixels",
        "@fake.png": "fake.png is not a PNG",
        "@cut.png": "cut.png is not a PNG",
        "@pipe.png": "pipe.png is not a file",
        "@gone.png": "gone.png is not a file",
        "@a.png @b.png @c.png @dashboard.png": "up to 3 images",
    }
    text = "@sam says logo@2x.png, @/assets/logo.png and curl -d @body.json fail"
    model.script("Yes.")
    result = shello.run(stdin="".join(f"? see {words}\n" for words in [*bad, text]))
    shown = " ".join((result.stdout + result.stderr).split())
    assert [error for error in bad.values() if error not in shown] == []
    (request,) = model.requests
    assert request.last.text.endswith(text) and "private" not in request.text
