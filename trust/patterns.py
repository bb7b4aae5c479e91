"""The user's patterns: exact text, wildcards (`git *`) and regexes (`^git (status|log)$`)."""

import fnmatch
import re


class PatternError(ValueError):
    pass


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        if not self.text:
            raise PatternError("a pattern is empty")
        self.is_regex = self.text.startswith("^")
        self.is_open = bool(re.search(r"[*+{]" if self.is_regex else r"\*", self.text))
        try:
            self._regex = re.compile(self.text if self.is_regex else _wildcard(self.text))
        except (re.error, OverflowError) as error:
            raise PatternError(f"{text!r} is not a valid regular expression: {error}") from None

    def matches(self, text: str) -> bool:
        return self._regex.match(text) is not None

    def names(self, word: str) -> bool:
        """Whether its author must have had `word` in mind, rather than left it to a wildcard."""
        return not self.is_open or word in re.split(r"[\s()|^$*]+", self.text)


def check_pattern(pattern: str) -> None:
    Pattern(pattern)


def _wildcard(text: str) -> str:
    """Only `*` is special, since commands are full of `?` and `[`. `ls *` also matches `ls`."""
    literal = re.sub(r"[?[]", r"[\g<0>]", " ".join(text.split()))
    forms = {literal, literal.removesuffix(" *")}
    return "|".join(map(fnmatch.translate, forms))
