"""Judges one program and its arguments by the rules, and then by the user's own patterns."""

import re

from trust.gate import hazards
from trust.gate.allowlist import apply_patterns
from trust.gate.analysis import Call, PipeData
from trust.gate.exports import track_builtin
from trust.gate.never import check_never
from trust.gate.read_only import judge_read
from trust.gate.rulebook import ProgramRules, rules_for
from trust.gate.syntax import marks
from trust.gate.targets.tracking import record_targets
from trust.gate.wrappers import unwrap

_SYSTEM_PROGRAM = re.compile(r"((/usr(/local)?|/opt/homebrew|/snap)?/s?bin/)?[^/\\]+")


def judge_call(call: Call) -> PipeData:
    """Records the concerns about a call, and returns what is known of its output."""
    analysis, spelling = call.analysis, call.words
    first = len(analysis.concerns)
    program = _look_up(call)
    if not _SYSTEM_PROGRAM.fullmatch(call.words[0]) or call.words[0] in call.globs - {"["}:
        call.ask(f"runs the program at {marks.shown(call.words[0])}", required_word="")
    wraps = unwrap(call, program, judge_call)
    output = PipeData() if wraps else judge_read(call, program)
    for hazard in hazards.matching(call, program.secret):
        call.exposes(hazard.why)
    for hazard in hazards.matching(call, program.harm):
        call.harms(hazard.why)
    changes = any(concern.changes for concern in analysis.concerns[first:])
    if changes:
        for hazard in hazards.matching(call, [] if wraps else program.danger):
            call.critical(hazard.why)
        hazards.check_own_files(call, wraps)
    record_targets(call, changes, wraps)
    track_builtin(call, understood=not changes)
    call.words = spelling
    check_never(call, may_run_arguments=changes and not wraps)
    apply_patterns(call, program, first, wraps)
    return output


def _look_up(call: Call) -> ProgramRules:
    """Finds the rules, and puts the words in the form that they expect."""
    if call.words[:2] in (["docker", "compose"], ["podman", "compose"]):
        call.words = ["docker-compose", *call.words[2:]]  # a program of its own, with its own flags
    elif call.name == "clickhouse" and call.words[1:2] == ["client"]:
        call.words = [f"{call.words[0]}-client", *call.words[2:]]
    call.rule = "mkfs" if call.name.startswith("mkfs.") else call.name
    is_native = call.shell == "powershell" and "." in call.words[0]  # sort.exe is no alias
    program = rules_for(call.rule, "cmd" if is_native else call.shell)
    if program.family in ("powershell", "cmd"):
        parts = (part for word in call.words[1:] for part in word.lower().split(","))
        call.words = [call.words[0], *filter(None, parts)]
    return program
