"""Finds the quantity that an alert's PromQL expression tests."""

import re

_STRING = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`"""
_NUMBER = r"[\d\s.eE()*/+-]*"


def without_threshold(expression: str) -> str:
    """Returns `errors` for `errors > 5 and up`, as the whole has values only while it is true.

    What has an `or`, or is not understood, comes back as it is.
    """
    text = expression.strip()
    for _ in range(10):
        outer = _outer_level(text)
        if re.search(r"(?i)\b(or|bool)\b|#", outer):
            break
        if re.fullmatch(r"\( *\)", outer):
            text = text[1:-1].strip()
        elif joint := re.search(r"(?i)\b(and|unless)\b", outer):
            text = text[: joint.start()].strip()
        elif test := re.search(r"[<>]=?|[=!]=", outer):
            left, right = text[: test.start()], text[test.end() :]
            return (right if re.fullmatch(_NUMBER, left) else left).strip()
        else:
            break
    return expression


def _outer_level(text: str) -> str:
    """Returns the text with spaces in place of its strings, and of what is inside brackets."""
    depth, kept = 0, []
    for character in re.sub(_STRING, lambda string: " " * len(string[0]), text):
        depth -= character in ")]}"
        kept.append(" " if depth else character)
        depth += character in "([{"
    return "".join(kept)
