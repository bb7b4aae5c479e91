"""The user's allowlist and denylist, which apply to each simple command on its own."""

import re

from trust.inquiry import Call, Finding
from trust.rulebook import Program
from trust.syntax import marks
from trust.verdict import Level

# Words after which any code may follow, or whose damage lies in the arguments.
_NEVER_A_KIND = re.compile(
    r"(ba|z|da|k|fi)?sh|python[\d.]*|node|perl|ruby|php|pwsh|eval|source|exec|run|debug|x|dlx|api"
    r"|delete\S*|terminate\S*|destroy|remove|uninstall|prune|rm|rmi|reset|clean|push|config"
)
_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_WORDS_IN_A_KIND = {"aws": 2, "gcloud": 4, "az": 4, "make": 1, "systemctl": 2}


def apply_patterns(call: Call, program: Program, first: int, wraps: bool) -> None:
    """Settles the findings from `first` on, which are this call's and those of what it runs."""
    inquiry = call.inquiry
    patterns, findings = inquiry.patterns, inquiry.findings
    replaced = inquiry.policy.allowlist is not None
    if len(findings) == first and replaced and not wraps:
        reason = f"`{marks.shown(call.name)}` is not on the allowlist"
        findings.append(Finding(Level.ASK, reason, call.part, "allowlist", changes=False))
    line = " ".join(call.words)
    inquiry.check_denylist(call.part, line, " ".join([call.name, *call.words[1:]]), call.part)
    usable = [*patterns.allowed, *(() if inquiry.production else patterns.also_allowed)]
    matching = [p for p in usable if p.matches(line) or (not p.is_open and p.matches(call.part))]
    for finding in findings[first:]:
        if finding.level is Level.ASK and not finding.forbidden and not finding.approved:
            finding.approved = any(not finding.hinge or p.names(finding.hinge) for p in matching)
            finding.allow_pattern = "" if finding.hinge or wraps else _kind(call, program)
            # `sudo *` approves sudo, and not what it runs; `sudo systemctl *` approves both.
            finding.hinge = finding.hinge or call.words[0]


def _kind(call: Call, program: Program) -> str:
    """A program and its subcommand with any arguments, or else just this very command."""
    words = call.words
    line = " ".join(words)
    if not re.fullmatch(r"[\w./][\w ./:=@,+%-]{0,200}", line) or any(" " in word for word in words):
        return ""
    lead = []
    for word in words[1 : 1 + _WORDS_IN_A_KIND.get(call.name, 2)]:
        if not re.fullmatch(r"[a-z][a-z0-9:-]*", word):
            break
        lead.append(word)
    runs_script = call.name in _RUNNERS and lead[:1] == ["run"] and len(lead) == 2
    risky = any(map(_NEVER_A_KIND.fullmatch, [call.name, *lead])) and not runs_script
    has_subcommands = any(rule.commands for rule in program.read)
    return " ".join([words[0], *lead, "*"]) if lead and has_subcommands and not risky else line
