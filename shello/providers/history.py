"""Rewrites a history, which any mix of providers may have written, so that each accepts it."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from shello.messages import (
    AssistantMessage,
    Message,
    Replay,
    Request,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from shello.providers.protocol import Json
from shello.providers.reply_builder import valid_json, valid_text

NO_OUTPUT = "(no output)"
NO_RESULT = "No result was recorded for this call. Whether it ran is unknown."
# OpenAI sets the length, and Anthropic the alphabet.
PORTABLE_ID = r"[a-zA-Z0-9_-]{1,40}"
SHORT_ID = r"[a-zA-Z0-9]{9}"  # Mistral's, and so the one form that all accept
NO_REPLY = "(No reply was written at this point.)"
GO_ON = "Go on."


def fit(
    request: Request,
    accepts_replay: Callable[[Replay], bool],
    *,
    id_form: str = PORTABLE_ID,
    own_ids: bool = False,
) -> Request:
    """Returns the request with its roles taking turns, and a result for each call.

    It has no empty text, and each id is unique and of `id_form`. Only the reasoning that
    `accepts_replay` accepts is kept. With `own_ids`, such a message keeps its ids as they are. The
    result for a history is the start of the result for any longer one, which is what prompt caches
    need.
    """
    fitted: list[Message] = []
    taken: set[str] = set()
    for message, results in _turns(request.messages):
        if isinstance(message, UserMessage):
            _add_user_message(fitted, replace(message, text=valid_text(message.text)))
        elif message.text.strip() or message.calls:
            replay = message.replay if message.replay and accepts_replay(message.replay) else None
            form = None if own_ids and replay else id_form
            calls = [_portable(call, taken, form) for call in message.calls]
            _add_assistant_message(
                fitted, AssistantMessage(valid_text(message.text), tuple(calls), replay)
            )
            for old, new in zip(message.calls, calls, strict=True):
                result = results.get(old.id, ToolResult(old.id, NO_RESULT, failed=True))
                text = valid_text(result.text) if result.text.strip() else NO_OUTPUT
                fitted.append(ToolResult(new.id, text, result.failed))
    if not fitted or isinstance(fitted[-1], AssistantMessage):
        fitted.append(UserMessage(GO_ON))
    tools = (
        ToolSpec(t.name, valid_text(t.description), valid_json(t.schema)) for t in request.tools
    )
    return Request(valid_text(request.system), tuple(fitted), tuple(tools))


def with_calls_apart(request: Request) -> Request:
    """Splits each message that has both text and calls, for a model that refuses that."""
    messages: list[Message] = []
    for message in request.messages:
        if isinstance(message, AssistantMessage) and message.calls and message.text.strip():
            messages += AssistantMessage(message.text), UserMessage(GO_ON)
            message = replace(message, text="")
        messages.append(message)
    return replace(request, messages=tuple(messages))


def without_system_prompt(request: Request) -> Request:
    """Moves the system prompt into the first message, for a model with no such role."""
    first, *rest = request.messages
    opening = replace(first, text=f"{request.system}\n\n{first.text}".strip())
    return replace(request, system="", messages=(opening, *rest))


def ordered_parts(
    message: AssistantMessage, text: Callable[[str, Json], Json], call: Callable[[ToolCall], Json]
) -> Iterator[Json]:
    """Yields the message's text, calls and reasoning in the order in which they came."""
    if message.replay:
        layout = message.replay.data["layout"]
    else:
        layout = [{"text": 0}, *({"call": index} for index in range(len(message.calls)))]
    rest = message.text
    texts_left = sum("text" in part for part in layout)
    for part in layout:
        if "opaque" in part:
            yield part["opaque"]
        elif "call" in part:
            yield call(message.calls[part["call"]])
        else:
            texts_left -= 1
            end = part["text"] if texts_left else len(rest)
            piece, rest = rest[:end], rest[end:]
            if piece.strip():
                yield text(piece, part)


def alternating_turns(
    messages: Sequence[Message], parts: Callable[[Message], list[Json]]
) -> list[Json]:
    """Joins neighbouring messages of one role. A tool's result counts as the user's."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if isinstance(message, AssistantMessage) else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += parts(message)
        else:
            turns.append({"role": role, "content": parts(message)})
    return turns


def as_plain_text(message: Message) -> UserMessage | AssistantMessage:
    """Returns the message with calls and results as text, for a request with no tools."""
    if isinstance(message, ToolResult):
        return UserMessage(f"[Result of {message.call_id}]\n{message.text}")
    if isinstance(message, UserMessage):
        return message
    calls = [f"[Call {c.id}: {c.name} {arguments_text(c)}]" for c in message.calls]
    return AssistantMessage("\n".join([message.text, *calls]).strip())


def arguments_text(call: ToolCall) -> str:
    """Returns a call's arguments as JSON."""
    return msgspec.json.encode(call.arguments).decode()


def _turns(
    messages: Sequence[Message],
) -> list[tuple[UserMessage | AssistantMessage, dict[str, ToolResult]]]:
    """Returns each message, with the results that came before the model spoke again."""
    turns: list[tuple[UserMessage | AssistantMessage, dict[str, ToolResult]]] = []
    results: dict[str, ToolResult] = {}
    for message in messages:
        if isinstance(message, ToolResult):
            results[message.call_id] = message
            continue
        if isinstance(message, AssistantMessage):
            results = {}
        turns.append((message, results))
    return turns


def _add_user_message(fitted: list[Message], message: UserMessage) -> None:
    if not message.text.strip():
        return
    if fitted and isinstance(last := fitted[-1], UserMessage):
        message = UserMessage(
            f"{fitted.pop().text}\n\n{message.text}", last.images + message.images
        )
    elif fitted and isinstance(fitted[-1], ToolResult):
        fitted.append(AssistantMessage(NO_REPLY))  # Mistral and Llama refuse a user after a result
    fitted.append(message)


def _add_assistant_message(fitted: list[Message], message: AssistantMessage) -> None:
    if not fitted:
        fitted.append(UserMessage("(The start of this conversation is not shown.)"))
    if isinstance(fitted[-1], AssistantMessage):
        message = AssistantMessage(f"{fitted.pop().text}\n\n{message.text}".strip(), message.calls)
    fitted.append(message)


def _portable(call: ToolCall, taken: set[str], id_form: str | None) -> ToolCall:
    call_id = valid_text(call.id)
    while id_form and (call_id in taken or not re.fullmatch(id_form, call_id)):
        call_id = hashlib.sha256(f"{len(taken)}{call_id}".encode()).hexdigest()[:9]
    taken.add(call_id)
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", call.name)[:64] or "unnamed"
    return ToolCall(call_id, name, valid_json(call.arguments))
