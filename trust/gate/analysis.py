"""Collects the concerns about one command line, and adds them up to a verdict."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from trust.credential_paths import is_credential
from trust.gate import devices, paths
from trust.gate.expansion import UNKNOWN, Scope, Values
from trust.gate.overrides import Overrides
from trust.gate.patterns import CommandPattern
from trust.gate.syntax import marks
from trust.gate.verdict import UNKNOWN_NAME, CommandContext, GatePolicy, Level, Target, Verdict

EXACT_MATCH_ONLY = "\0"  # a required_word that no open pattern can name
HARMFUL_READ = "harmful read"
NEVER = "never"


class Concern(Struct):
    """One reason why a part of the line may not run without asking."""

    level: Level
    reason: str
    part: str
    rule: str
    changes: bool = True
    credentials: bool = False
    forbidden: bool = False
    required_word: str = ""  # a word that the user's pattern must name to approve this
    approved: bool = False
    allow_pattern: str = ""
    sql_risk: int = 0  # above 0 if the reason names a statement


class PipeData(NamedTuple):
    """What is known of the text in a pipe."""

    lines: Values = UNKNOWN
    text: str = ""  # where the command spells it out
    piped: bool = True
    varies: bool = False  # `text` is not the same on every path through the line
    exact: bool = False  # `text` is all that the reader gets, to the letter

    @property
    def is_listing(self) -> bool:
        """Whether each line is one name or number, and so cannot be split into anything else."""
        return all(len(line) == marks.LONE_HOLE_LENGTH for line in self.lines)


NO_INPUT = PipeData(piped=False)


class UserPatterns(NamedTuple):
    """The user's allowlist, further allowances, denylist and never list, compiled."""

    allowed: Sequence[CommandPattern]
    also_allowed: Sequence[CommandPattern]
    denied: Sequence[CommandPattern]
    never: Sequence[CommandPattern]


class Analysis(Struct):
    """The state of judging one command line: its concerns, hosts and targets so far."""

    policy: GatePolicy
    patterns: UserPatterns
    own_files: paths.OwnFiles
    context: CommandContext
    # Judges a script in a given shell, with its input.
    judge_script: Callable[["Analysis", str, str, Scope, PipeData], None]
    concerns: list[Concern] = []
    follows: bool = False
    hosts: dict[str, None] = {}
    logins: dict[str, None] = {}
    targets: dict[tuple[str, Target], None] = {}  # each with the part that hits it
    production: bool = False
    unknown_target: bool = False
    saved: Overrides = {}  # what the line has changed in files, such as the current context
    depth: int = 0  # how many wrappers are around the call at hand
    effort: int = 0  # the work that loops and variables have added, which MAX_EFFORT bounds
    sql_length: int = 0  # of the SQL checked so far

    def check_denylist(self, part: str, *forms: str) -> None:
        """Adds a concern if a form is denied. An exact pattern also catches more arguments."""

        def covers(pattern: CommandPattern) -> bool:
            return any(pattern.matches(f) or f.startswith(f"{pattern.text} ") for f in forms)

        for pattern in filter(covers, self.patterns.denied):
            reason = f"matches the denylist pattern `{marks.shown(pattern.text)}`"
            self.concerns.append(Concern(Level.CRITICAL, reason, part, "denylist"))
        for pattern in filter(covers, self.patterns.never):
            self.never_allow(part, pattern)

    def never_allow(self, part: str, pattern: CommandPattern) -> None:
        """Records that a part of the line is on the never list."""
        reason = f"matches `{marks.shown(pattern.text)}` in command_trust.never"
        self.concerns.append(Concern(Level.CRITICAL, reason, part, NEVER, forbidden=True))

    def hits(self, part: str, targets: Iterable[Target], changes: bool) -> None:
        """Records the targets that a part of the line acts on."""
        for target in targets:
            self.targets[part, target] = None
            self.production |= changes and target.production
            self.unknown_target |= changes and target.unknown

    @property
    def may_hit_production(self) -> bool:
        is_on_it = any(target.production or target.unknown for target in self.context.machine)
        return self.production or self.unknown_target or is_on_it

    def _named_targets(self) -> tuple[Target, ...]:
        """Returns the targets to show. Beside an unknown one, a harmless name is only a guess."""
        uncertainty: dict[tuple[str, str], int] = {}
        for part, target in self.targets:
            uncertainty[part, target.kind] = max(
                uncertainty.get((part, target.kind), 0), _uncertainty(target)
            )
        named = (
            target
            for part, target in self.targets
            if target.production or _uncertainty(target) == uncertainty[part, target.kind]
        )
        return tuple(dict.fromkeys(named))

    def verdict(self) -> Verdict:
        unapproved = [concern for concern in self.concerns if not concern.approved]
        worst = max(unapproved, key=_severity, default=None) or self._no_concern()
        kinds = {concern.allow_pattern for concern in unapproved}
        changes = any(concern.changes for concern in self.concerns)
        self.hits("", self.context.machine, changes)
        return Verdict(
            max((concern.level for concern in unapproved), default=Level.AUTO),
            _reason(worst, unapproved),
            worst.part,
            worst.rule,
            changes=changes,
            follows=self.follows,
            reads_credentials=any(concern.credentials for concern in self.concerns),
            forbidden=any(concern.forbidden for concern in self.concerns),
            never=any(concern.rule == NEVER for concern in self.concerns),
            sends=any(concern.rule == "network" for concern in unapproved),
            harmful=any(concern.rule == HARMFUL_READ for concern in unapproved),
            hosts=tuple(self.hosts),
            logins=tuple(self.logins),
            is_remote=bool(self.context.machine),
            targets=self._named_targets(),
            production=self.production,
            unknown_target=self.unknown_target,
            allow_pattern=kinds.pop() if len(kinds) == 1 and not self.may_hit_production else "",
        )

    def _no_concern(self) -> Concern:
        if self.concerns:
            return Concern(Level.AUTO, "is on the allowlist", "", "allowlist")
        return Concern(Level.AUTO, "only reads", "", "read")


def _uncertainty(target: Target) -> int:
    """Returns 0 for a target that is known, 1 for one known in part, and 2 for one that is not."""
    return 2 if target.name == UNKNOWN_NAME else int(target.unknown)


def _severity(concern: Concern) -> tuple[int, ...]:
    gravity = concern.forbidden, concern.level, concern.credentials, concern.rule == HARMFUL_READ
    return *gravity, concern.changes, concern.sql_risk


def _reason(worst: Concern, concerns: Sequence[Concern]) -> str:
    """Leads with the riskiest SQL, lest a look and a kill both ask only about their password."""
    statement = max(concerns, key=lambda concern: concern.sql_risk, default=worst)
    if statement.sql_risk > worst.sql_risk and worst.level is Level.ASK:
        return f"{statement.reason}; also, {worst.reason}"
    return worst.reason


class Call(Struct):
    """One program with one possible list of arguments. Its methods record concerns about it."""

    analysis: Analysis
    scope: Scope
    part: str
    words: list[str] = []
    globs: frozenset[str] = frozenset()
    computed: bool = False
    stdin: PipeData = PipeData()
    shell: str = "bash"
    rule: str = "path"
    chained: bool = False  # what follows runs only if this succeeds

    @property
    def name(self) -> str:
        name = re.split(r"[/\\]", self.words[0])[-1]
        return name if self.shell == "bash" else re.sub(r"\.(exe|com)$", "", name.lower())

    def matched(self, words: Sequence[str]) -> list[str]:
        """Returns the words, with each glob replaced by what it matches."""
        return [
            name
            for word in words
            for name in (paths.matches(word, self.scope) if word in self.globs else [word])
        ]

    def ask(self, reason: str, required_word: str = EXACT_MATCH_ONLY, changes: bool = True) -> None:
        """Records that the call needs approval."""
        self._add(
            Concern(Level.ASK, reason, self.part, self.rule, changes, required_word=required_word)
        )

    def ask_about_sql(self, reason: str, required_word: str, risk: int) -> None:
        """Records that a statement, which the reason names, needs approval."""
        concern = Concern(Level.ASK, reason, self.part, self.rule, required_word=required_word)
        concern.sql_risk = risk
        self._add(concern)

    def critical(self, reason: str) -> None:
        """Records that the call could do vast damage, and so asks in every mode."""
        self._add(Concern(Level.CRITICAL, reason, self.part, self.rule))

    def unchecked(self, reason: str) -> None:
        """Records that the call is beyond checking, and so may hide what is never allowed."""
        if self.analysis.patterns.never:
            reason += " against command_trust.never"
            self._add(Concern(Level.CRITICAL, reason, self.part, NEVER, forbidden=True))
        else:
            self.critical(reason)

    def exposes(self, reason: str) -> None:
        """Records that the call may print credentials."""
        self._add(
            Concern(
                Level.ASK,
                reason,
                self.part,
                "credentials",
                False,
                True,
                required_word=EXACT_MATCH_ONLY,
            )
        )

    def harms(self, reason: str) -> None:
        """Records that the call changes no data, but blocks, bills or disturbs what it reads."""
        self._add(
            Concern(
                Level.ASK,
                reason,
                self.part,
                HARMFUL_READ,
                changes=False,
                required_word=EXACT_MATCH_ONLY,
            )
        )

    def sends(self, reason: str, required_word: str = EXACT_MATCH_ONLY) -> None:
        """Records that the call could carry data to a host."""
        self._add(
            Concern(
                Level.ASK, reason, self.part, "network", changes=False, required_word=required_word
            )
        )

    def forbid(self, reason: str, changes: bool) -> None:
        """Records that the call touches Shello's own files, which nobody can approve."""
        self._add(Concern(Level.ASK, reason, self.part, "own-files", changes, not changes, True))

    def _add(self, concern: Concern) -> None:
        self.analysis.concerns.append(concern)

    def reads(self, path: str) -> None:
        """Checks a file that the call prints."""
        if marks.TREE in path:
            root, _, name = path.partition(marks.TREE)
            if ".." not in name and marks.TREE not in name:
                self.reads_tree(paths.FileTree(root, name.strip("/") or "*"))
                return
        last = path.rpartition("/")[2]
        if marks.ANY in path or marks.TREE in path or last in (marks.NAME, marks.UNSET):
            self.ask("reads a file whose name cannot be known beforehand", changes=False)
        if devices.is_network(path) or (self.shell != "bash" and re.match(r"[/\\]{2}", path)):
            self.ask("opens a network connection")
        for form in paths.resolve(path, self.scope):
            if self.analysis.own_files.holds(form, write=False):
                self.forbid("reads Shello's own files, which hold keys and unmasked output", False)
            elif is_credential(form):
                self.exposes(f"reads credentials in {marks.shown(path)}")
            elif paths.is_disk(form):
                self.ask("reads a raw disk", changes=False)
            else:
                self._check_device(path, form)

    def opens(self, path: str) -> None:
        """Checks a file that the call opens, but does not print."""
        for form in paths.resolve(path, self.scope):
            if not paths.is_disk(form):
                self._check_device(path, form)

    def _check_device(self, path: str, form: str) -> None:
        if effect := devices.effect_of_reading(path, form, is_local=not self.scope.remote):
            self.harms(f"reading {marks.shown(path)} {effect}")

    def reads_tree(self, tree: paths.FileTree) -> None:
        """Checks a folder that the call reads recursively."""
        self.reads(tree.root)
        for form in paths.resolve(tree.root, self.scope):
            found = tree._replace(root=form)
            local = not self.scope.remote and paths.may_match_secrets(tree.name)
            if local and any(self.analysis.own_files.under(found)):
                self.forbid("would read Shello's own files too: search a narrower folder", False)
            elif paths.holds_credentials(found, tree.root, self.scope):
                self.exposes(f"reads all of {marks.shown(tree.root)}, which holds credentials")
            elif tree.name == "*" and devices.holds_harmful_files(form):
                self.harms(f"reads all of {marks.shown(tree.root)}, where a read can have effects")

    def may_write(self, path: str) -> None:
        """Forbids the call if the path is among Shello's own files."""
        root, below, name = path.partition(marks.TREE)
        if below and not self.scope.remote and paths.may_match_secrets(name):
            trees = map(paths.FileTree, paths.resolve(root, self.scope))
            if any(own for tree in trees for own in self.analysis.own_files.under(tree)):
                self.forbid("could change Shello's own files too: pick a narrower folder", True)
        for form in paths.resolve(path, self.scope):
            if self.analysis.own_files.holds(form, write=True) and not self.scope.remote:
                self.forbid("touches Shello's own files", changes=True)

    def writes(self, path: str) -> None:
        """Records that the call writes to a path."""
        self.may_write(path)
        forms = paths.resolve(path, self.scope)
        if any(map(paths.is_disk, forms)):
            self.critical(f"overwrites the device {marks.shown(path)}")
        else:
            self.ask(f"writes to {marks.shown(path)}")
