"""Records what a call hits, and what it changes for the calls after it in the line."""

import itertools
import math
import re
from collections.abc import Iterator

from msgspec.structs import replace

from trust.gate import overrides, paths
from trust.gate.analysis import Call
from trust.gate.overrides import ANYTHING, Overrides
from trust.gate.rulebook import rules_for
from trust.gate.syntax import marks
from trust.gate.targets.arguments import scan
from trust.gate.targets.lookup import SCOPED, WRITTEN, ResolvedCall
from trust.gate.targets.naming import open_lookup, targets_of
from trust.gate.targets.rules import SwitchRule, switch_rules, target_rules

MAX_ALTERNATIVES = 32
MAX_EFFORT = 2000
MAX_WRITTEN = 32
MAX_WRAPPER_WORDS = 16

_FOR_CD = ("OLDPWD", "DIRSTACK")
# Any other program that changes something may run code, and so switch any target.
_WRITES_ITS_OPERANDS = frozenset({"mv", "rm", "ln", "tee", "sed", "yq", "truncate", "unlink"})
_WRITES_ITS_LAST_OPERAND = frozenset({"cp", "install", "scp", "rsync"})
_SWITCHES_NOTHING = re.compile(
    r"touch|mkdir|rmdir|chmod|chown|git|gh|kill|pkill|systemctl|service|kustomize|envsubst|sleep"
    r"|cat|echo|printf|grep|jq|export|unset|declare|typeset|local|readonly|set|read|cd|pushd|popd"
)


def record_targets(call: Call, changes: bool, wraps: bool) -> None:
    """Adds a call's targets to the analysis, and notes any switch of context that it makes."""
    analysis = call.analysis
    before = analysis.saved
    is_sure = True
    if target_rules(call.name):
        is_sure = not changes or _switch(call)
        # A function of the user's may stand in for the program, and add flags of its own.
        in_doubt = call.name in analysis.context.functions and not call.scope.remote
        in_doubt |= call.computed and ANYTHING in call.scope.exports
        for invocation in _invocations(call):
            analysis.hits(call.part, targets_of(invocation, analysis.policy, in_doubt), changes)
    if not (is_sure or call.chained):
        analysis.saved = overrides.merge(before, analysis.saved)
    if changes and not wraps:
        _record_change(call)


def field_values(call: Call, field: str) -> list[str]:
    """Returns each value that a field of the call's target rule may have. Unknown is marks.ANY."""
    values = []
    for invocation in _invocations(call):
        lookup = open_lookup(target_rules(call.name)[0], invocation)
        values.append(lookup[field])
        if lookup.in_doubt or lookup.may_be_switched:
            values.append(marks.ANY)
    return list(dict.fromkeys(values))


def _record_wrapped(call: Call) -> None:
    """An unknown program may run a known one that its arguments name, in any environment."""
    for start, word in enumerate(call.words[1:MAX_WRAPPER_WORDS], start=1):
        if target_rules(word):
            for invocation in _invocations(replace(call, words=call.words[start:])):
                targets = targets_of(invocation, call.analysis.policy, in_doubt=True)
                call.analysis.hits(call.part, targets, changes=True)
            return


def record_write(call: Call, path: str) -> None:
    """Notes that the line writes a file, whose present text then says nothing of a target."""
    saved = call.analysis.saved
    written = (*saved.get(WRITTEN, ()), *paths.resolve(path, call.scope))
    written = tuple(dict.fromkeys(written))
    call.analysis.saved = {**saved, WRITTEN: written if len(written) <= MAX_WRITTEN else ("/",)}


def _record_change(call: Call) -> None:
    name = call.name
    if name in _WRITES_ITS_OPERANDS or name in _WRITES_ITS_LAST_OPERAND:
        operands = [word for word in call.words[1:] if not word.startswith("-")]
        for path in operands[-MAX_WRITTEN - 1 if name in _WRITES_ITS_OPERANDS else -1 :]:
            record_write(call, path)
    elif name in ("curl", "wget"):
        outputs = re.findall(
            r"(?: -[a-zA-Z]*[oO]|--output\S*?)[ =]?([^-\s]\S*)", " ".join(call.words)
        )
        for path in outputs[:MAX_WRITTEN]:
            record_write(call, path)
    elif not (target_rules(name) or _SWITCHES_NOTHING.fullmatch(name)):
        if not rules_for(name, call.shell).family:
            _record_wrapped(call)
        call.analysis.saved = overrides.after_unseen_code(call.analysis.saved)
        if name in call.analysis.context.functions:
            call.scope.forget_exports()


def _switch(call: Call) -> bool:
    """Saves what the call switches to, if anything, and says whether that is sure to work."""
    switches = switch_rules(call.name)
    if not switches:
        return True
    arguments = scan(target_rules(call.name)[0], call.words[1:])
    text = " ".join([*arguments.operands, *(flag for flag, _ in arguments.flags)])
    results = [_apply(switch, call) for switch in switches if re.search(switch.when, text)]
    return all(results)


def _apply(switch: SwitchRule, call: Call) -> bool:
    key, _, scope = switch.saves.partition(" ")
    rule = target_rules(call.name)[0]
    values = []
    for invocation in _invocations(call):
        lookup = open_lookup(rule, invocation)
        value = f"{lookup.fill(scope)}{SCOPED}{lookup.first(switch.to) or marks.ANY}"
        values += [value, marks.ANY] if lookup.in_doubt else [value]
    call.analysis.saved = {**call.analysis.saved, key: tuple(dict.fromkeys(values))}
    results = (open_lookup(rule, each).first(switch.succeeds) for each in _invocations(call))
    return all(result not in ("", marks.ANY) for result in results)


def _invocations(call: Call) -> Iterator[ResolvedCall]:
    """Yields the call as it would run, for each path that the line may have taken to it."""
    scope, stdin = call.scope, call.stdin
    env = scope.env if scope.remote else call.analysis.context.env
    saved = {key: values for key, values in call.analysis.saved.items() if key != WRITTEN}
    written = call.analysis.saved.get(WRITTEN, ())
    is_spelt_out = (stdin.text.strip() or not stdin.piped) and not stdin.varies
    text = stdin.text if is_spelt_out else marks.ANY
    exported = {name: values for name, values in scope.exports.items() if name not in _FOR_CD}
    limit = MAX_ALTERNATIVES if call.analysis.effort < MAX_EFFORT else 1
    pairs = list(itertools.product(_choices(exported, limit), _choices(saved, limit)))
    call.analysis.effort += len(pairs) * len(scope.folders) - 1
    for exports, chosen in pairs:
        for folder in scope.folders:
            yield ResolvedCall(
                call.name, call.words[1:], scope, env, folder, exports, chosen, written, text
            )


def _choices(values: Overrides, limit: int) -> list[dict[str, str]]:
    if not values:
        return [{}]
    if math.prod(map(len, values.values())) > limit:
        values = {name: each if len(each) == 1 else (marks.ANY,) for name, each in values.items()}
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
