"""What holds on every API."""

import json

import pytest

from shello.messages import AssistantMessage, Request, ToolResult, Usage, UserMessage
from shello.providers import ContextOverflow, Notice, ProviderError, Reply, Retrying, TextDelta
from tests.support.model_server import (
    APIS,
    KEY,
    Call,
    Drop,
    End,
    Fail,
    Limit,
    Raw,
    Stall,
    Tokens,
)
from tests.support.providers import QUESTION, TOOLS, client_for


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def client(api):
    with client_for(api) as client:
        yield client


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_the_request_arrives_whole_and_the_reply_brings_its_usage(client):
    client.server.script(["The disk is full.", Tokens(input=900, output=12, cached=700)])
    reply = client.ask()
    assert reply == Reply(AssistantMessage("The disk is full."), Usage(900, 12, 700))
    seen = client.server.conversation(0)
    assert (seen.system, seen.messages, seen.tools) == ("Be brief.", [QUESTION], [*TOOLS])
    assert "temperature" not in seen


def test_text_is_shown_before_the_reply_ends(client):
    client.server.script(["First", Stall(), " second"])
    events = client.events()
    assert next(events) == TextDelta("First")
    client.server.release()
    assert list(events)[-1].message.text.split() == ["First", "second"]


def test_parallel_calls_stay_apart_and_their_results_go_back(client):
    commands = ["df -h", "df -h", 'grep "é\\n" log']
    history = client.turn(["Looking.", *(Call("run", command=c) for c in commands)])
    assert [call.arguments for call in history[1].calls] == [{"command": c} for c in commands]
    client.turn("Done.", history)
    _, answer, *results = client.server.conversation(1).messages
    assert (answer.text, answer.calls) == ("Looking.", history[1].calls)
    assert results == list(history[2:])


def test_a_call_may_have_no_arguments(client):
    (call,) = client.turn(Call.raw("run", ""))[1].calls
    assert (call.arguments, call.defect) == ({}, "")


def test_closing_the_stream_hangs_up_and_the_provider_goes_on(client):
    client.server.script(["First", Stall()], "Again.")
    events = client.events()
    next(events)
    events.close()
    assert client.server.hung_up.wait(30)
    assert client.ask().message.text == "Again."


@pytest.mark.parametrize(
    "arguments", ['{"command": "ls /va', '["ls"]', '{"a": 1}{"a": 2}', "[" * 9999], ids=len
)
def test_a_call_with_broken_arguments_is_marked_and_goes_back_as_valid_json(client, arguments):
    history = client.turn([Call("run", command="df"), Call.raw("run", arguments)])
    whole, broken = history[1].calls
    assert (whole.defect, broken.arguments) == ("", {})
    assert "JSON" in broken.defect
    assert client.turn("Sorry.", history)[-1].text == "Sorry."


def test_the_last_call_before_the_token_limit_is_cut_off_even_if_it_parses(client):
    client.server.script([Call("run", command="df"), Call("run", command="rm -r /va"), Limit()])
    *_, notice, reply = client.events()
    whole, cut = reply.message.calls
    assert (whole.arguments, cut.arguments) == ({"command": "df"}, {})
    assert "cut off" in cut.defect
    assert reply.cut_short
    assert isinstance(notice, Notice) and "max_output_tokens" in notice.text


@pytest.mark.parametrize("fault", [Drop(), End(), Fail(503), Fail(429)], ids=repr)
def test_a_cut_stream_is_never_an_answer(client, fault):
    client.server.script(["Half", Call("run", command="reboot"), fault])
    stream = client.provider.stream(Request("", (QUESTION,), TOOLS))
    with pytest.raises(ProviderError) as caught:
        for event in stream:
            assert isinstance(event, TextDelta)
    assert caught.value.retryable


def test_a_stalled_stream_is_tried_again(api):
    with client_for(api, timeout=0.3) as client:
        client.server.script(["Half", Stall()])
        client.server.respond_with("Whole.")
        events = list(client.events())
    assert "sent nothing" in only(Retrying, events)[0].reason
    assert events[-1].message.text == "Whole."


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_keep_alives_alone_do_not_hold_a_stream_open_for_ever(api):
    with client_for(api, timeout=0.15) as client:
        client.server.script(Stall(keep_alive=True))
        assert "sent nothing" in next(client.events()).reason


def test_a_burst_limit_is_waited_out_visibly(client):
    client.server.script(Fail(429, "Too many tokens, please wait", retry_after=0.02), "Here.")
    retrying, _, reply = client.events()
    assert (retrying.attempt, retrying.limit, retrying.wait) == (2, 5, 0.02)
    assert "please wait" in retrying.reason
    assert reply.message.text == "Here."


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_an_outage_gets_five_tries_in_all(client, status):
    client.server.respond_with(Fail(status))
    with pytest.raises(ProviderError, match="after 5 tries"):
        client.ask()
    assert len(client.server.requests) == 5


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (Fail(429, "You exceeded your current quota.", "insufficient_quota"), "billing"),
        (Fail(429, "Too many tokens per day, please wait before trying again."), "billing"),
        (Fail(402, "Pay up."), "billing"),
        (Fail(401, f"The key {KEY} is wrong."), "shello setup|aws sso login"),
        (Fail(404, "No such thing."), "test-model"),
        (Fail(400, "Bad\x1b]0;title\x07\nfield." + "x" * 9000), "shello doctor"),
    ],
    ids=lambda value: str(getattr(value, "status", "")),
)
def test_what_cannot_work_stops_at_once_with_its_remedy(client, fault, remedy):
    client.server.respond_with(fault)
    with pytest.raises(ProviderError, match=remedy) as caught:
        client.ask()
    message = str(caught.value)
    assert len(client.server.requests) == 1
    assert not caught.value.retryable
    assert KEY not in message and message.isprintable() and len(message) < 800


@pytest.mark.parametrize("before", [[], ["So"]])
def test_an_overflow_is_told_apart(client, before):
    client.server.script([*before, Fail(400, "Input is too long for requested model.")])
    with pytest.raises(ContextOverflow):
        client.ask()


def test_a_web_page_is_not_an_answer(client):
    page = b"<!DOCTYPE html><html><title>Sign in</title>" + b"<p>hello</p>" * 999
    client.server.respond_with(Raw([page], 200, {"content-type": "text/html"}))
    with pytest.raises(ProviderError, match="base URL") as caught:
        client.ask()
    assert not caught.value.retryable


def test_a_gateways_error_page_is_not_dumped(client):
    page = b"<html><head><title>502 Bad Gateway</title></head>" + b"<p>hello</p>" * 999
    client.server.script(Raw([page], 502, {"content-type": "text/html"}))
    reason = next(client.events()).reason
    assert "502" in reason and "hello" not in reason


def test_a_server_that_is_down_is_named(api):
    with client_for(api) as client:
        pass
    assert f"Cannot reach my-{api}" in next(client.events()).reason


def test_unicode_stays_valid_both_ways(client):
    call = Call.raw("run", json.dumps({"command": "echo 🔥"}))
    client.server.script(["fire \ud83d", *["\udd25"][: client.server.api != "responses"], call])
    events = list(client.events(UserMessage("caf\udce9 🔥")))
    assert client.server.conversation(0).last.text == "caf\ufffd 🔥"
    text = "".join(delta.text for delta in only(TextDelta, events))
    assert text == events[-1].message.text
    assert text == ("fire " if client.server.api == "responses" else "fire 🔥")
    assert events[-1].message.calls[0].arguments == {"command": "echo 🔥"}


def test_a_history_with_calls_can_be_sent_with_no_tools(client):
    *history, result = client.turn(Call("run", command="df"))
    client.server.script("Summary.")
    client.ask(*history, ToolResult(result.call_id, "97% used"), UserMessage("Sum up."), tools=())
    assert "97% used" in client.server.conversation(1).text
    assert client.server.conversation(1).tools == []


def test_a_models_lower_output_limit_is_learnt(api):
    with client_for(api, max_output_tokens=9000) as client:
        client.server.script(Fail(400, "That exceeds the model limit of 4096."), "Yes.")
        assert client.ask().message.text == "Yes."
    assert ["9000" in r.text for r in client.server.requests] == [True, False]
    assert "4096" in client.server.conversation(1).text


def test_models_are_listed(client):
    client.server.models = ["us.vendor.b", "a"]
    assert client.provider.list_models() == ["a", "us.vendor.b"]
