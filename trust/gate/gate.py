"""Gives a verdict on each command, and decides what to do about it in the user's mode."""

from msgspec.structs import replace

from trust.gate.analysis import Analysis, Call, UserPatterns
from trust.gate.expansion import Scope
from trust.gate.paths import OwnFiles
from trust.gate.patterns import CommandPattern
from trust.gate.script import judge_script
from trust.gate.syntax import marks
from trust.gate.variables import only_sets_up_the_shell
from trust.gate.verdict import Action, CommandContext, GatePolicy, Level, Mode, Verdict
from trust.gate.wrappers import check_plain_sh

MAX_COMMAND_LENGTH = 256_000
_DEFAULT_POLICY = GatePolicy()
_NO_CONTEXT = CommandContext()


class Gate:
    """Judges commands and paths under one policy. Raises PatternError for a bad pattern in it."""

    def __init__(self, policy: GatePolicy = _DEFAULT_POLICY) -> None:
        self.policy = policy
        lists = (policy.allowlist or (), policy.also_allow, policy.denylist, policy.never)
        self._patterns = UserPatterns(
            *([CommandPattern(text) for text in texts] for texts in lists)
        )
        self._own_files = OwnFiles(policy.protected, policy.notes)
        for text in policy.production:
            CommandPattern(text)

    def judge(self, command: str, context: CommandContext = _NO_CONTEXT) -> Verdict:
        """Returns the verdict on a command line, which is not run."""
        analysis, whole = self._start_analysis(command, context)
        if len(command) > MAX_COMMAND_LENGTH:
            whole.unchecked(f"is too long to check (over {MAX_COMMAND_LENGTH:,} characters)")
            return analysis.verdict()
        analysis.check_denylist(command, command.strip())
        if context.lacks_bash:
            check_plain_sh(whole, command)
        try:
            judge_script(analysis, command, context.shell, whole.scope)
        except RecursionError:
            whole.unchecked("is nested too deeply to check")
        verdict = analysis.verdict()
        stays_in_shell = context.shell == "bash" and only_sets_up_the_shell(command)
        return replace(verdict, changes=False) if stays_in_shell else verdict

    def judge_path(self, path: str, context: CommandContext, *, write: bool) -> Verdict:
        """Returns the verdict on a tool's reading or writing one file."""
        analysis, call = self._start_analysis(path, context)
        if marks.CONTROL.search(path):
            call.ask("the path holds control characters", changes=write)
            path = marks.CONTROL.sub("?", path)
        if write:
            call.writes(path)
        call.reads(path)
        return analysis.verdict()

    def _start_analysis(self, part: str, context: CommandContext) -> tuple[Analysis, Call]:
        analysis = Analysis(self.policy, self._patterns, self._own_files, context, judge_script)
        analysis.hits("", context.machine, changes=False)
        scope = Scope(context.env, (context.cwd,), remote=bool(context.machine))
        return analysis, Call(analysis, scope, part)

    def decide(self, verdict: Verdict, is_safe: bool | None = None) -> Action:
        """Returns whether to run, ask or refuse. `is_safe` is the model's own opinion."""
        mode = self.policy.mode
        if not (self.policy.enabled or verdict.never):
            return Action.RUN
        if verdict.forbidden or (mode is Mode.READ_ONLY and verdict.changes):
            return Action.REFUSE
        if verdict.level is Level.CRITICAL:
            return Action.ASK
        if mode is Mode.YOLO:
            return Action.RUN
        if mode is Mode.AI and is_safe is False:
            return Action.ASK
        # "It changes nothing" is true of reading a key, sending it or blocking a server.
        needs_person = verdict.reads_credentials or verdict.sends or verdict.harmful
        needs_person |= verdict.production or verdict.unknown_target
        vouched_for = mode is Mode.AI and is_safe is True and not needs_person
        return Action.RUN if verdict.level is Level.AUTO or vouched_for else Action.ASK
