"""Reads one bash word by bash's own quoting rules.

tree-sitter says where a word lies. Its view of what is inside one is too loose to trust (it misses
backticks in a here-document, for one), so the inside is read here, and any surprise is unclear.
"""

import re
from collections.abc import Callable

from trust.gate.syntax import marks
from trust.gate.syntax.steps import (
    Arithmetic,
    Step,
    Substitution,
    UnclearError,
    VariableReference,
    Word,
)

_BARE = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_SINGLE = re.compile(r"'([^']*)'")
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`([^`\\]*)`")
_BRACKET = re.compile(r"\$\((?!\()|[()]")
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*|[\d?$!#@*-])", re.ASCII)
_BRACED = re.compile(
    r"\$\{(#?)([A-Za-z_]\w*|[\d?])"
    r"(?:(:?[-+]|[#%/^,]|:(?=[\d:]+\}))([\w ./:@%#^*?,=+-]*))?\}",
    re.ASCII,
)
_ANSI_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


class WordReader:
    """Splits a word into text, variables, substitutions and arithmetic."""

    def __init__(
        self,
        text: str,
        substitution_at: Callable[[int], tuple[Step, int]],
        parse: Callable[[str], Step],
    ) -> None:
        self._text = text
        self._substitution_at = substitution_at
        self._parse = parse

    def word(self, at: int, end: int) -> Word:
        text, start = self._text, at
        word: Word = []
        while at < end:
            if match := _BARE.match(text, at, end):
                bare = match[0].translate(marks.UNQUOTED_TEXT)
                word.append(marks.TILDE + bare[1:] if at == start and bare[0] == "~" else bare)
                at = match.end()
            elif match := _SINGLE.match(text, at, end):
                word.append(marks.QUOTED + match[1])
                at = match.end()
            elif match := _ANSI.match(text, at, end):
                word.append(marks.QUOTED + re.sub(r"(?s)\\(x[2-7][\da-e]|.)", _unescape, match[1]))
                at = match.end()
            elif text[at] == '"':
                at = self._quoted(word, at + 1, end, closer='"')
            elif text[at] == "\\" and at + 1 < end:
                word.append("" if text[at + 1] == "\n" else marks.QUOTED + text[at + 1])
                at += 2
            else:
                at = self._expansion(word, at, end, quoted=False)
        return word

    def here_document(self, at: int, end: int) -> Word:
        word: Word = []
        self._quoted(word, at, end, closer="")
        return word

    def _quoted(self, word: Word, at: int, end: int, closer: str) -> int:
        text = self._text
        word.append(marks.QUOTED)
        while at < end:
            if text[at] == closer:
                return at + 1
            if match := _IN_QUOTES.match(text, at, end):
                word.append(match[0])
                at = match.end()
            elif text[at] in "$`":
                at = self._expansion(word, at, end, quoted=True)
            elif text[at] == "\\" and text[at + 1 : at + 2] in ("$", "`", "\\", "\n", *closer):
                word.append(text[at + 1].strip("\n"))
                at += 2
            else:
                word.append(text[at])
                at += 1
        if closer:
            raise UnclearError("has a quote that is not closed")
        return at

    def _expansion(self, word: Word, at: int, end: int, quoted: bool) -> int:
        text = self._text
        if match := _VARIABLE.match(text, at, end):
            if text.startswith(("\\\n", "{"), match.end()) and not text.startswith(
                "{}", match.end()
            ):
                raise UnclearError("builds the name of a variable")
            word.append(VariableReference(match[1], quoted))
        elif match := _BRACED.match(text, at, end):
            word.append(
                VariableReference(match[2], quoted, match[1] * 2 + (match[3] or ""), match[4] or "")
            )
        elif text.startswith("$((", at):
            return self._arithmetic(word, at + 3, end)
        elif match := _BACKTICKS.match(text, at, end):
            word.append(Substitution(self._parse(match[1]), quoted))
        elif text.startswith(("$(", "<(", ">("), at):
            body, after = self._substitution_at(at)
            if after > end:
                raise UnclearError("has a substitution that is not closed")
            word.append(Substitution(body, quoted, as_file=text[at] != "$"))
            return after
        elif text[at] == "$" and _is_lone_dollar(text[at + 1 : at + 3], quoted):
            word.append("$")
            return at + 1
        else:
            raise UnclearError("uses shell syntax that cannot be checked")
        return match.end()

    def _arithmetic(self, word: Word, at: int, end: int) -> int:
        expression, bodies, depth = "", [], 0
        while match := _BRACKET.search(self._text, at, end):
            expression += self._text[at : match.start()]
            at = match.end()
            if match[0] == "$(":
                if re.search(r"[\w$]\Z", expression[-1:]):
                    break  # it would finish the name of a variable
                body, at = self._substitution_at(match.start())
                bodies.append(body)
                expression += "0"
            elif match[0] == "(" or depth:
                depth += 1 if match[0] == "(" else -1
                expression += match[0]
            elif self._text.startswith(")", at):
                word.append(arithmetic(expression, bodies))
                return at + 1
            else:
                break
        raise UnclearError("has arithmetic that cannot be checked")


def arithmetic(expression: str, bodies: list[Step]) -> Arithmetic:
    """Parses an arithmetic expression, or raises UnclearError.

    Bash evaluates the value of each name in turn, and `a[$(cmd)]` there runs a command.
    """
    if re.search(
        r"[^\w\s$+*/%<>=!&|^?:(),;-]|\$(?![A-Za-z_])|\w\$|\b\d+[A-Za-z_]", expression, re.ASCII
    ):
        raise UnclearError("has arithmetic that cannot be checked")
    assigns = re.search(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--", expression) is not None
    return Arithmetic(
        list(dict.fromkeys(re.findall(r"\b[A-Za-z_]\w*", expression))), assigns, bodies
    )


def _is_lone_dollar(following: str, quoted: bool) -> bool:
    return not following.startswith(("{", "[", "(", "\\\n", *(() if quoted else ("'", '"'))))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ANSI_ESCAPES.get(code, marks.ANY)
