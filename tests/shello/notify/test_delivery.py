"""What each kind of channel is sent, what is made of its replies, and what stays secret."""

import json
import os
import socket

import pytest

from shello.notify.channel import channels_in
from shello.notify.delivery import NotDelivered, deliver
from shello.notify.message import CUT, ChannelMessage, fitted
from shello.notify.outbox import Outbox
from shello.notify.sender import empty_outbox
from shello.outputs import open_masker
from shello.settings import SettingsError, load_settings
from shello.settings.summary import effective_settings
from tests.support.channels import (
    BOT_TOKEN,
    SECRET,
    ChannelServer,
    settings_for,
    slack_markup,
    telegram_error,
    telegram_markup,
)

MARKUP = (
    "<!channel> @here <@U1> <https://x.example|y> *bold* `code` https://x.example /stop &lt; 🔥"
)


@pytest.fixture
def channel_for(shello):
    def build(config, **env):
        shello.write_settings(settings_for(team=config))
        return channels_in(load_settings(), env)[0]

    return build


def message(text="hello"):
    return ChannelMessage(fitted(text), "finding", "abc")


def failure_of(channel):
    with pytest.raises(NotDelivered) as caught:
        deliver(message(), channel, os.environ)
    assert SECRET not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("kind", "markup"), [("slack", slack_markup), ("telegram", telegram_markup)]
)
@pytest.mark.parametrize(
    "text", [MARKUP, MARKUP + "🔥" * 5000, "x" + "🔥" * 5000 + MARKUP], ids=len
)
def test_markup_stays_text_at_any_length(channel_for, kind, markup, text):
    with ChannelServer(kind) as server:
        deliver(message(text), channel_for(server), {})
    (body,) = server.messages
    assert markup({"text": text}) and not markup(body)
    assert body["text"].endswith(CUT) == (len(text) > 4000)


def test_slack_shows_the_text_as_it_was(channel_for):
    with ChannelServer("slack") as server:
        deliver(message("a <b> &lt; @here @timestamp"), channel_for(server), {})
    assert server.texts == ["a &lt;b&gt; &amp;lt; @\u2060here @timestamp"]


def test_a_webhook_gets_fields_and_its_headers(channel_for):
    sent = message("a\x1b[31mb\udcff")
    with ChannelServer() as server:
        config = server.config | {"url": "${HOOK}", "headers": {"X-Key": "${KEY}"}}
        deliver(sent, channel_for(config, HOOK=f"{server.url}\n", KEY="k"), {})
    (body,) = server.messages
    assert body == {
        "text": "ab?",
        "kind": "finding",
        "job": "abc",
        "id": sent.id,
        "time": body["time"],
    }
    assert server.tries[0][1]["x-key"] == "k"


def test_a_command_gets_the_text_on_stdin_and_runs_at_home(channel_for, home):
    text = "$(touch ran) `touch ran`; 'é' --flag"
    deliver(message(text), channel_for({"type": "command", "command": "cat > got"}), os.environ)
    assert (home / "got").read_text() == f"{text}\n"
    assert not (home / "ran").exists()
    deliver(message("a\n~!id\n.\nb"), channel_for({"type": "command", "command": "cat > got"}), {})
    assert (home / "got").read_text() == "a\n ~!id\n .\nb\n"
    failing = channel_for({"type": "command", "command": "echo a; echo no route >&2; exit 3"})
    assert str(failure_of(failing)) == "its command exited with 3. no route"


@pytest.mark.parametrize(
    ("kind", "reply", "said", "is_refusal"),
    [
        ("slack", (410, "channel_is_archived", {}), "HTTP 410 channel_is_archived", True),
        ("slack", (500, "rollup_error", {}), "HTTP 500 rollup_error", False),
        ("slack", (302, "", {"location": "/elsewhere"}), "redirect", True),
        ("telegram", telegram_error(403, "Forbidden: bot was kicked"), "was kicked", True),
        (
            "telegram",
            telegram_error(400, "moved", migrate_to_chat_id=-100),
            "chat_id to -100",
            True,
        ),
        ("telegram", (502, f"no upstream for /bot{BOT_TOKEN}/", {}), "no upstream", False),
        ("webhook", (404, f"Cannot POST /hooks/{SECRET}", {}), "Cannot POST (hidden)", False),
        ("webhook", (503, "<html>\x1b[2J", {}), "HTTP 503 Service Unavailable", False),
    ],
)
def test_an_error_is_told_in_the_services_words(channel_for, kind, reply, said, is_refusal):
    with ChannelServer(kind) as server:
        server.replies.append(reply)
        error = failure_of(channel_for(server))
    assert said in str(error)
    assert (error.is_refusal, len(server.tries)) == (is_refusal, 1)


def test_a_refused_connection_is_tried_again(channel_for):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/{SECRET}"
        error = failure_of(channel_for({"type": "slack", "url": url}))
    assert (str(error), error.is_refusal) == ("Connection refused", False)


@pytest.mark.parametrize("kind", ["slack", "telegram", "webhook"])
def test_a_rate_limit_says_how_long_to_wait(channel_for, kind):
    with ChannelServer(kind) as server:
        server.limit_rate(37)
        error = failure_of(channel_for(server))
    assert (error.wait, error.is_refusal) == (37, False)


def test_an_outbox_waits_as_asked_and_keeps_the_order(channel_for):
    with ChannelServer() as server:
        outbox = Outbox.of(channel := channel_for(server))
        paths = [outbox.add(message(text)) for text in "abcd"]
        paths[2].write_text("{")
        server.limit_rate(2)
        assert empty_outbox(outbox, channel, {})
    assert server.texts == ["a", "b", "d"]
    assert server.tries[1][0] - server.tries[0][0] >= 2
    assert not (outbox.waiting() or outbox.trouble())


def test_only_a_failing_address_hands_its_messages_to_a_new_one(channel_for):
    with ChannelServer("slack") as server:
        config = {"type": "slack", "url": "${HOOK}"}
        old, new = (channel_for(config, HOOK=url) for url in (f"{server.url}x", server.url))
        Outbox.of(old).add(message())
        Outbox.of(new).take_over()
        assert not Outbox.of(new).waiting()
        assert not empty_outbox(Outbox.of(old), old, {})
        Outbox.of(new).take_over()
    assert len(Outbox.of(new).waiting()) == 1
    assert len(server.tries) == 1


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"type": "slack", "url": "${NOPE}"}, "needs the variable NOPE"),
        ({"type": "slack", "url": "${WRONG}"}, "url is not an address"),
        ({"type": "telegram", "token": "${WRONG}", "chat_id": 1}, "token is not of the form"),
        ({"type": "telegram", "token": BOT_TOKEN, "chat_id": "my group"}, "chat_id is neither"),
    ],
)
def test_a_channel_that_cannot_be_used_says_why(channel_for, config, problem):
    assert problem in str(failure_of(channel_for(config, WRONG=SECRET)))


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"url": "https://x.example/a"}, "needs type"),
        ({"type": "slak"}, "did you mean slack"),
        ({"type": "telegram", "token": BOT_TOKEN}, "needs chat_id"),
        ({"type": "command", "command": "cat", "url": "https://x.example"}, "is not for"),
    ],
)
def test_wrong_settings_are_named(channel_for, config, problem):
    with pytest.raises(SettingsError, match=problem):
        channel_for(config)


@pytest.mark.parametrize(
    ("config", "env"),
    [
        ({"type": "webhook", "url": f"https://chat.example/in/{SECRET}"}, {}),
        ({"type": "webhook", "url": "${X}"}, {"X": f"https://chat.example/in/{SECRET}"}),
        ({"type": "webhook", "url": "https://${AT}/in/${X}"}, {"AT": "chat.example", "X": SECRET}),
    ],
)
def test_an_address_is_masked_and_its_server_is_not(channel_for, config, env):
    channel_for(config)
    masker = open_masker(load_settings())
    masker.learn(env)
    masked = masker.mask(f"chat.example is slow: POST https://chat.example/in/{SECRET}")
    assert masked.startswith("chat.example is slow") and SECRET not in masked
    assert SECRET not in json.dumps(effective_settings(load_settings()))


def test_a_projects_channels_wait_for_acceptance_and_have_their_own_outbox(channel_for, tmp_path):
    own = channel_for({"type": "webhook", "url": "https://own.example/a", "headers": {"K": "v"}})
    theirs = {"type": "webhook", "url": f"https://else.example/{SECRET}?k=${{HOME}}"}
    (tmp_path / ".shello").mkdir()
    run = {"type": "command", "command": "./tell.sh"}
    (tmp_path / ".shello/settings.json").write_text(settings_for(team=theirs, run=run))
    settings = load_settings(tmp_path)
    assert channels_in(settings, os.environ) == [own]
    shown = settings.unaccepted.warning()
    assert all(text in shown for text in ("else.example", "${HOME}", "./tell.sh"))
    assert SECRET not in shown
    settings.unaccepted.accept()
    team, _ = channels_in(load_settings(tmp_path), os.environ)
    assert not team.config.headers
    assert Outbox.of(team).channel_key != Outbox.of(own).channel_key
