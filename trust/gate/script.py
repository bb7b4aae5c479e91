"""Walks a script's steps and judges each call, keeping track of its variables and folder."""

import re
from typing import NamedTuple

from trust.gate import devices, overrides, paths
from trust.gate.analysis import NO_INPUT, Analysis, Call, PipeData
from trust.gate.calls import judge_call
from trust.gate.expansion import UNKNOWN, Scope, Values, arguments, expand, union
from trust.gate.overrides import ANYTHING, Overrides
from trust.gate.syntax import marks
from trust.gate.syntax.bash import parse_bash
from trust.gate.syntax.steps import (
    Arithmetic,
    Flow,
    Redirect,
    SimpleCommand,
    Step,
    StepGroup,
    Substitution,
    UnclearStep,
    VariableReference,
    Word,
)
from trust.gate.targets.tracking import record_write
from trust.gate.variables import check_arithmetic, check_assignment, check_export
from trust.secret_names import is_secret_name

_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr")
MAX_EFFORT = 3000
EFFORT_PER_PASS = 50
CHARACTERS_PER_EFFORT = 200
MAX_LOOP_PASSES = 3
MAX_OUTPUT_LINES = 64
_FORK_BOMB = r"(?<![\w:.])([\w:.]{1,40})\s*(?:\(\s*\))?\s*\{\s*\1\s*[|&]\s*\1\b\s*|:\s*\|\s*:\s*&"


def judge_script(
    analysis: Analysis, text: str, shell: str, scope: Scope, stdin: PipeData = NO_INPUT
) -> None:
    """Parses text for a shell, and adds the concerns about it to the analysis."""
    if shell == "bash":
        step = parse_bash(text)
    else:
        from trust.gate.syntax import windows

        step = windows.parse_cmd(text) if shell == "cmd" else windows.parse_powershell(text)
    _ScriptWalker(analysis, shell).step(step, scope, stdin)


class _TargetState(NamedTuple):
    """What the steps so far have changed of the things that pick a target."""

    exports: Overrides
    saved: Overrides

    def merge(self, other: "_TargetState") -> "_TargetState":
        return self if self == other else _TargetState(*map(overrides.merge, self, other))


class _ScriptWalker:
    def __init__(self, analysis: Analysis, shell: str) -> None:
        self._analysis = analysis
        self._shell = shell

    def step(self, step: Step, scope: Scope, stdin: PipeData, chained: bool = False) -> PipeData:
        if isinstance(step, SimpleCommand):
            return self._command(step, scope, stdin, chained)
        if isinstance(step, StepGroup):
            return self._group(step, scope, self._redirects(step.redirects, scope, stdin))
        self._unclear(step, scope)
        return PipeData()

    def _call_at(self, part: str, scope: Scope, rule: str = "syntax") -> Call:
        return Call(self._analysis, scope, part, shell=self._shell, rule=rule)

    def _target_state(self, scope: Scope) -> _TargetState:
        return _TargetState(scope.exports, self._analysis.saved)

    def _restore(self, scope: Scope, state: _TargetState) -> None:
        scope.exports, self._analysis.saved = state

    def _unclear(self, step: UnclearStep, scope: Scope) -> None:
        scope.forget_exports()
        self._analysis.saved = overrides.after_unseen_code(self._analysis.saved)
        call = self._call_at(step.text, scope)
        call.ask(step.reason)
        if re.search(_FORK_BOMB, step.text):
            call.critical("is a fork bomb")
        if self._analysis.own_files.named_in(step.text):
            call.forbid("touches Shello's own files", changes=True)

    def _group(self, group: StepGroup, scope: Scope, stdin: PipeData) -> PipeData:
        if group.flow is Flow.LOOP or (len(group.steps) > 1 and group.flow is not Flow.PIPELINE):
            stdin = stdin._replace(exact=False)  # an earlier step may read a part of it
        if group.flow is Flow.LOOP:
            self._loop(group, scope, stdin)
            return PipeData()
        if group.flow is Flow.PIPELINE:
            for step in group.steps:
                stdin = self.step(step, scope.child() if len(group.steps) > 1 else scope, stdin)
            return stdin
        scope = scope.child() if group.flow is Flow.SUBSHELL else scope
        visited, output = scope.folders, PipeData()
        possible = self._target_state(scope)
        lines: Values = ()
        replaced: list[tuple[str, Values]] = []
        for step in group.steps:
            if (
                isinstance(step, SimpleCommand)
                and group.flow is not Flow.BRANCHES
                and _only_sets(step)
            ):
                replaced += self._assign_for_certain(step, scope)
                output = PipeData()
            else:
                output = self.step(step, scope, stdin, chained=group.flow is Flow.CHAIN)
            lines = union(lines, output.lines) if len(lines) < MAX_OUTPUT_LINES else UNKNOWN
            visited = union(visited, scope.folders)
            if group.flow in (Flow.BRANCHES, Flow.CHAIN):
                possible = possible.merge(self._target_state(scope))
            if group.flow is Flow.BRANCHES or (
                group.flow is Flow.CHAIN and step is group.steps[-1]
            ):
                scope.folders = visited
                self._restore(scope, possible)
        for name, values in replaced:  # the group may be skipped, or left early
            scope.assign(name, values)
        text = output.text if len(group.steps) == 1 else ""
        return PipeData(
            lines or UNKNOWN, text, varies=output.varies, exact=output.exact and bool(text)
        )

    def _assign_for_certain(self, command: SimpleCommand, scope: Scope) -> list[tuple[str, Values]]:
        """For an assignment that the rest of its group is sure to see. Returns the old values."""
        old = [(name, scope.values(name)) for name, _ in command.assignments]
        self._command(command, scope, NO_INPUT, chained=False, certain=True)
        return old

    def _loop(self, loop: StepGroup, scope: Scope, stdin: PipeData) -> None:
        """A later pass sees what an earlier one set, so go round until nothing is new."""
        name, before = loop.variable, scope.values(loop.variable)
        if name:
            check_assignment(self._call_at(f"for {name}", scope), name)
            fields = union(*self._expand(loop.words, scope, f"for {name}"))
            values = [marks.COMPUTED + f if marks.WILDCARD.search(f) else f for f in fields]
            scope.variables[name] = tuple(v for v in values if v.strip(marks.COMPUTED)) or UNKNOWN
            if name in scope.exports:
                scope.export(name, scope.variables[name])
        head = loop.steps[0] if loop.steps else None
        if isinstance(head, SimpleCommand) and head.text in ("true", ":"):
            self._analysis.follows = True
        for _ in range(MAX_LOOP_PASSES):
            known, state = scope.child(), self._target_state(scope)
            for step in loop.steps:
                self.step(step, scope, stdin)
                scope.folders = union(known.folders, scope.folders)
                self._restore(scope, state.merge(self._target_state(scope)))
            if scope == known and self._target_state(scope) == state:
                break
            self._analysis.effort += EFFORT_PER_PASS
            if self._analysis.effort > MAX_EFFORT:
                break
        if scope != known:
            self._call_at("", scope).ask("has a loop whose values cannot be followed")
        if name:
            scope.assign(name, before)

    def _command(
        self,
        command: SimpleCommand,
        scope: Scope,
        stdin: PipeData,
        chained: bool,
        certain: bool = False,
    ) -> PipeData:
        text = command.text
        stdin = self._redirects(command.redirects, scope, stdin)
        if stdin.exact and _substitutes(command):  # that command may read a part of the input
            stdin = stdin._replace(exact=False)
        variants = self._expand(command.words, scope, text)
        inner = self._assignments(command, scope, certain)
        start, ends, outputs = scope.folders, [], []
        before, after = self._target_state(inner), None
        for fields in variants:
            words, globs, computed = arguments(fields)
            if not words:
                continue
            inner.folders = start
            self._restore(inner, before)
            call = Call(self._analysis, inner, text, words, globs, computed, stdin, self._shell)
            call.chained = chained
            if not all(isinstance(piece, str) for piece in command.words[0]):
                call.ask("runs a program that a variable or another command names")
            outputs.append(judge_call(call))
            ends.append(inner.folders)
            after = after.merge(self._target_state(inner)) if after else self._target_state(inner)
        self._restore(inner, after or before)
        if ANYTHING in inner.exports and ANYTHING not in scope.exports:
            scope.forget_exports()
        moved = union(*ends)
        is_cd = command.words[:1] in ([["cd"]], [["pushd"]], [["popd"]])
        arrives = is_cd and (
            chained or (not command.redirects and paths.can_enter_all(moved, scope))
        )
        scope.folders = moved if arrives else union(start, moved)
        lines = union(*(output.lines for output in outputs))
        varies = len(outputs) > 1 or any(output.varies for output in outputs)
        exact = len(outputs) == 1 and outputs[0].exact
        printed = "\n".join(output.text for output in outputs)
        return PipeData(lines or UNKNOWN, printed, varies=varies, exact=exact)

    def _assignments(self, command: SimpleCommand, scope: Scope, certain: bool) -> Scope:
        """Returns the scope that the command itself runs in."""
        lasting = not command.words or command.words[0] == ["export"]
        inner = scope
        if command.assignments and not lasting:
            inner = Scope(scope.env, scope.folders, scope.variables, scope.remote, scope.exports)
        for name, word in command.assignments:
            call = self._call_at(command.text, inner, "variable")
            variants = self._expand([word], scope, command.text, split=False)
            values = tuple(variant[0].replace(marks.QUOTED, "") for variant in variants)
            if not command.words:
                check_assignment(call, name)
            elif name != "IFS" or command.words[0] != ["read"]:
                check_export(call, name, [value.translate(marks.PLAIN) for value in values])
            if lasting:
                scope.assign(name, tuple(map(_computed, values)), certain)
            if command.words or name in scope.exports:
                inner.export(name, values)
            if command.words or name in scope.env:
                inner.env = {**inner.env, name: values[0].translate(marks.PLAIN)}
        return inner

    def _redirects(self, redirects: list[Redirect], scope: Scope, stdin: PipeData) -> PipeData:
        for redirect in redirects:
            operator = redirect.operator
            call = self._call_at(redirect.text, scope, "redirect")
            variants = self._expand([redirect.word], scope, redirect.text, operator != "<<<")
            if operator == "<<<":
                text, varies = variants[0][0].translate(marks.PLAIN), len(variants) > 1
                exact = not varies and redirect.text.startswith("<")  # and not `3<<<`
                stdin = PipeData(text=text, varies=varies, exact=exact)
                continue
            if redirect.text.startswith("0"):
                stdin = stdin._replace(exact=False)
            if operator.startswith("<"):
                stdin = NO_INPUT if redirect.word == ["/dev/null"] else PipeData()
            for words, globs, _ in map(arguments, variants):
                call.globs = globs
                for path in call.matched(words):
                    self._analysis.check_denylist(redirect.text, f"{operator} {path}")
                    _judge_redirect(call, operator, path)
        return stdin

    def _expand(
        self, words: list[Word], scope: Scope, part: str, split: bool = True
    ) -> list[list[str]]:
        def values_of(piece: VariableReference | Substitution | Arithmetic) -> Values:
            values = self._values(piece, scope, part)
            self._analysis.effort += len(values) - 1
            return UNKNOWN if len(values) > 1 and self._analysis.effort > MAX_EFFORT else values

        variants = expand(words, values_of, scope.home, split)
        self._analysis.effort += (len(variants) - 1) * (1 + len(part) // CHARACTERS_PER_EFFORT)
        return variants

    def _values(
        self, piece: VariableReference | Substitution | Arithmetic, scope: Scope, part: str
    ) -> Values:
        if isinstance(piece, Substitution):
            lines = self.step(piece.body, scope.child(), PipeData()).lines
            if piece.as_file:
                return (marks.COMPUTED + "/dev/stdin",)
            if lines == UNKNOWN:
                return UNKNOWN
            several = [
                f"{line}{marks.SPLIT}{line}" for line in lines if len(line) > marks.LONE_HOLE_LENGTH
            ]
            return (*lines, marks.COMPUTED, *(() if piece.quoted else several))
        call = self._call_at(part, scope, "variable")
        if isinstance(piece, Arithmetic):
            outputs = [self.step(body, scope.child(), PipeData()) for body in piece.substitutions]
            check_arithmetic(call, piece, [line for output in outputs for line in output.lines])
            return (marks.COMPUTED + marks.NUMBER,)
        hides_value = piece.operator in ("##", "+", ":+")
        if piece.name not in scope.variables and not hides_value and _is_secret(piece.name):
            call.exposes(f"expands the secret ${piece.name}")
        return _apply_operator(piece, scope.values(piece.name))


def _computed(value: str) -> str:
    return marks.COMPUTED + value.removeprefix(marks.COMPUTED)


def _only_sets(command: SimpleCommand) -> bool:
    return (
        bool(command.assignments) and command.words in ([], [["export"]]) and not command.redirects
    )


def _substitutes(command: SimpleCommand) -> bool:
    words = [*command.words, *(word for _, word in command.assignments)]
    words += [redirect.word for redirect in command.redirects]
    return any(isinstance(piece, Substitution | Arithmetic) for word in words for piece in word)


def _is_secret(name: str) -> bool:
    return name not in ("PWD", "OLDPWD") and is_secret_name(name)


def _apply_operator(variable: VariableReference, values: Values) -> Values:
    """The values of `${name<operator>operand}`."""
    operator, operand = variable.operator, marks.COMPUTED + variable.operand
    if not operator:
        return values
    if operator == "##":
        return (marks.COMPUTED + marks.NUMBER,)
    if operator in ("-", ":-"):
        return union(values, [operand])
    if operator in ("+", ":+"):
        return (operand, marks.COMPUTED)
    names = {marks.COMPUTED + marks.NAME, marks.COMPUTED}
    drops_kind = operator == "#" and variable.operand.endswith("/")  # ${pod#pod/}
    return values if drops_kind and names.issuperset(values) else UNKNOWN


def _judge_redirect(call: Call, operator: str, path: str) -> None:
    if operator.endswith("&") and path.isdigit():
        return
    if operator.startswith("<"):
        call.reads(path)
    elif devices.is_network(path):
        call.ask("opens a network connection")
    elif path not in _SINKS:
        call.writes(path)
        record_write(call, path)
