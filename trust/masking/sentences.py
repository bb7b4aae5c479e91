"""Secrets in English, as in a question to the model."""

from collections.abc import Iterator

from trust.masking import values
from trust.masking.rules import Rule, Span, regex

_SENTENCE = rb"""(?ix)
    (pass(?:word|phrase)|passwd|secret|token|key|credentials?)
    (?:\ (?:for|of|on|to)(?:\ [^\s"]{1,60}){1,4}?)?
    (?: \ (?:(?:is|was|has\ been)\ )?(?:set|changed|reset)\ to
      | \ (?:is\ now|is|was|are|should\ be|to) | 's ):?\ +
    (?:(["'`])(?![\s,:\]}])([^"'`\\\n]{1,200})\2|([^\s"\\]{1,500}+))
"""


def _in_sentence(text: bytes, at: int) -> Iterator[Span]:
    """`my password is …`, but not `the password is wrong`."""
    found = regex(_SENTENCE).match(text, at)
    if not found:
        return
    group = 3 if found[3] else 4
    value = found[3] or found[4].rstrip(b".,;:?)")
    if found[1].lower().startswith(b"pass"):
        is_secret = (
            values.looks_chosen(value) or bool(found[3]) or (value.isdigit() and len(value) > 3)
        )
    else:
        is_secret = len(value) >= 12 and values.looks_random(value)
    if is_secret and not values.is_stand_in(value) and not values.is_pointer(value):
        yield Span(found.start(group), found.start(group) + len(value), value)


RULE = Rule(
    rb"(?i:(?:pass(?:word|phrase|wd)|secret|token|key|credentials?)"
    rb"(?: (?:for|of|on|to)(?: \S+){1,4})?"
    rb"(?: (?:is|was|are|now|should|has|be|been|set|changed|reset|to)|'s)+:? +"
    rb"(?:[\"'`]|\S*[0-9!@#$%]|[a-z]{16}))",
    _in_sentence,
)
