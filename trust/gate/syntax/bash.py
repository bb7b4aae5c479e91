"""Parses bash into steps with tree-sitter, and marks what it is not sure of as unclear.

tree-sitter is made for editors, and forgives what bash does not. So only known node types are
followed, and every character must be accounted for: by a word, a token or plain white space.
"""

import functools
import itertools
import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from trust.gate.syntax import marks
from trust.gate.syntax.commands import CommandReader, check_gaps
from trust.gate.syntax.steps import (
    Flow,
    SimpleCommand,
    Step,
    StepGroup,
    UnclearError,
    UnclearStep,
    rough_steps,
)
from trust.gate.syntax.words import WordReader, arithmetic

_SIMPLE = {
    "command", "declaration_command", "unset_command", "variable_assignment",
    "variable_assignments", "file_redirect",
}  # fmt: skip
_FLOWS = {
    "program": Flow.SEQUENCE,
    "compound_statement": Flow.SEQUENCE,
    "do_group": Flow.SEQUENCE,
    "negated_command": Flow.BRANCHES,
    "if_statement": Flow.BRANCHES,
    "elif_clause": Flow.BRANCHES,
    "else_clause": Flow.BRANCHES,
    "subshell": Flow.SUBSHELL,
    "command_substitution": Flow.SUBSHELL,
    "process_substitution": Flow.SUBSHELL,
    "pipeline": Flow.PIPELINE,
    "while_statement": Flow.LOOP,
}
_CASE_PATTERNS = r"""\(?(?:[\w*?.|/:=@%+ \[\]-]|"[^"$`\\]*"|'[^']*')+"""
MAX_ARRAYS = 200  # the parser's error recovery is quadratic in unclosed ones


@functools.cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def parse_bash(text: str) -> Step:
    """Returns the steps of a script. If any is unclear, rough guesses at its commands follow."""
    clean = marks.CONTROL.sub(" ", text)
    reader = _Reader(clean)
    try:
        step = reader.script()
    except RecursionError:
        step = reader.unclear(clean, "is nested too deeply to check")
    except UnclearError as error:
        step = reader.unclear(clean, str(error))
    if clean != text:
        step = StepGroup(Flow.SEQUENCE, [reader.unclear(text, "holds control characters"), step])
    return StepGroup(Flow.BRANCHES, [step, *rough_steps(clean)]) if reader.in_doubt else step


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._words = WordReader(text, self._substitution_at, parse_bash)
        self._commands = CommandReader(text, self._words)
        self._root: Node
        self.in_doubt = False

    def script(self) -> Step:
        text = self._text
        if text.count("=(") > MAX_ARRAYS:
            raise UnclearError("is too tangled to check")
        # One byte a character keeps offsets equal, and Unicode spaces from splitting words.
        source = re.sub(r"[^\x00-\x7f]", "%", text).encode()
        # The parser takes a here-document that opens with psql's `\x` for a continued line.
        source = re.sub(rb"(\n[ \t]*)\\(?=[A-Za-z])", rb"\1%", source)
        root = self._root = Parser(_language()).parse(source).root_node
        step = self._step(root)
        if root.has_error or (text[: root.start_byte] + text[root.end_byte :]).strip(" \t\n"):
            return StepGroup(Flow.SEQUENCE, [self.unclear(text, "cannot be parsed"), step])
        return step

    def unclear(self, text: str, reason: str) -> UnclearStep:
        self.in_doubt = True
        return UnclearStep(text, reason)

    def _source(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]

    def _step(self, node: Node) -> Step:
        try:
            return self._known_step(node)
        except UnclearError as error:
            return self.unclear(self._source(node), str(error))

    def _known_step(self, node: Node) -> Step:
        kind = node.type
        if kind in _SIMPLE:
            return self._commands.simple(node)
        if kind == "compound_statement" and node.children[0].type == "((":
            return self._arithmetic(node.children)
        if kind in _FLOWS:
            return self._group(_FLOWS[kind], node.children)
        special = {
            "list": self._list,
            "redirected_statement": self._redirected,
            "for_statement": self._for,
            "c_style_for_statement": self._counting_for,
            "case_statement": self._case,
            "test_command": self._commands.test,
        }
        if kind not in special:
            defines = kind == "function_definition"
            raise UnclearError("defines a function" if defines else "cannot be parsed")
        return special[kind](node)

    def _group(self, flow: Flow, children: list[Node]) -> StepGroup:
        check_gaps(self._text, children, lines=True)
        if flow is Flow.SEQUENCE and any(child.type == "&" for child in children):
            flow = Flow.BRANCHES
        steps = [self._step(c) for c in children if c.is_named and c.type != "comment"]
        if flow is Flow.SUBSHELL and any(child.type == "&" for child in children):
            steps = [StepGroup(Flow.BRANCHES, steps)]
        return StepGroup(flow, steps)

    def _list(self, node: Node) -> Step:
        tails = []
        while node.type == "list":
            node, *tail = node.children
            tails.append(tail)
        children = [node, *itertools.chain.from_iterable(reversed(tails))]
        either = any(child.type == "||" for child in children)
        return self._group(Flow.BRANCHES if either else Flow.CHAIN, children)

    def _redirected(self, node: Node) -> Step:
        """The parser hangs a redirect, and any words after it, on a whole pipeline or list."""
        children = node.children
        check_gaps(self._text, children)
        has_body = not children[0].type.endswith("_redirect")
        step = self._step(children[0]) if has_body else SimpleCommand("")
        owner, body = step, children[0]
        while isinstance(owner, StepGroup) and body.type in ("list", "pipeline", "negated_command"):
            owner, body = owner.steps[-1], body.children[-1]
        if isinstance(owner, UnclearStep):
            return step
        rest = self._commands.extend(owner, children[has_body:])
        if not rest:
            return step
        # What follows a here-document's opening on its line: `| b`, or `&& b`.
        flow = Flow.PIPELINE if rest[0].type == "pipeline" else Flow.BRANCHES
        return StepGroup(flow, [step, self._group(Flow.BRANCHES, rest)])

    def _for(self, node: Node) -> Step:
        keyword, variable, *values, body = children = node.children
        check_gaps(self._text, [keyword, variable, *values], lines=False)
        check_gaps(self._text, children[-2:], lines=True, separate=False)
        if keyword.type != "for" or not values or values[0].type != "in":
            raise UnclearError("loops over words that cannot be seen")
        words = self._commands.words([value for value in values[1:] if value.type != ";"])
        return StepGroup(
            Flow.LOOP, [self._step(body)], variable=self._source(variable), words=words
        )

    def _counting_for(self, node: Node) -> Step:
        header = [child for child in node.children if child.type in ("((", "))")]
        return StepGroup(Flow.LOOP, [self._arithmetic(header), self._step(node.children[-1])])

    def _arithmetic(self, nodes: list[Node]) -> Step:
        expression = self._text[nodes[0].end_byte : nodes[-1].start_byte]
        if not re.fullmatch(r"(?:[^()]|\([^()]*\))*", expression):
            raise UnclearError("has arithmetic that cannot be checked")
        return SimpleCommand(f"(({expression}))", [["true"], [arithmetic(expression, [])]])

    def _case(self, node: Node) -> Step:
        children = node.children
        check_gaps(self._text, children, lines=True, separate=False)
        subject = SimpleCommand(
            self._source(children[1]), [["true"], *self._commands.words(children[1:2])]
        )
        steps: list[Step] = [subject]
        for item in children[3:-1]:
            parts = item.children
            close = next((n for n, part in enumerate(parts) if part.type == ")"), None)
            if close is None or not re.fullmatch(
                _CASE_PATTERNS, self._text[item.start_byte : parts[close].start_byte]
            ):
                raise UnclearError("has a case pattern that cannot be checked")
            steps.append(self._group(Flow.BRANCHES, parts[close:]))
        return StepGroup(Flow.BRANCHES, steps)

    def _substitution_at(self, at: int) -> tuple[Step, int]:
        opener = self._root.descendant_for_byte_range(at, at + 2)
        node = opener.parent if opener and opener.type in ("$(", "<(", ">(") else None
        if node is None or not node.type.endswith("_substitution"):
            raise UnclearError("has a substitution that cannot be checked")
        return self._step(node), node.end_byte
