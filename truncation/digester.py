"""Makes the digest of one output, by running the stages from cleaning to rendering."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from truncation.detect import type_of_command, type_of_content
from truncation.dumps.late_dump import LateDump
from truncation.structured.tables import findings_in_table
from truncation.summarisers import summarise_with, summarisers_for
from truncation.text import binary
from truncation.text.clean import Cleaner
from truncation.text.finding import Finding, strongest
from truncation.text.lines import Ranges, with_line_numbers, without_padding
from truncation.text.newlines import NewlineNormaliser, normalise_newlines
from truncation.text.policy import DEFAULT_LIMITS, Policy
from truncation.text.redactor import Redactor
from truncation.text.rendering import Highlights, RenderContext, Rendering
from truncation.text.units import format_bytes, format_size
from truncation.times.prefix import is_log

# What cuts and summarises is imported on first use: most outputs fit, and need none of it.
if TYPE_CHECKING:
    from truncation.compare.baseline import BaselineComparison
    from truncation.records.log_format import LogFormat
    from truncation.select.truncator import Truncator
    from truncation.select.worker import Worker

_HEAD_BYTES = 1 << 16
_PIECE_BYTES = 1 << 20
_MIN_BYTES_TO_RECHECK_FORM = 1 << 22
_MIN_BYTES_FOR_WORKER = 3 << 20
_MAX_BYTES_PER_CHAR = 4
_WITH_FINDINGS = ("log", "search", "json", "default")  # types of output
_WITH_STEPS = ("build", "test", "install")  # whose numbers differ in every run
_WITHOUT_TABLES = ("log", *_WITH_STEPS)
_MIN_LINES_FOR_FINDINGS = 30
_JSON_VALUE = rb'"(?:[^"\\\n]++|\\.)*+"|[-+.\deE]++|true|false|null|NaN|[\]}]'
_DOCUMENT_LINES = {  # what any run of a document's lines looks like
    "JSON": rb"(?:[\s,:\[{]++|-?Infinity|(?:%s)(?=\s*+(?:[,:\]}]|\Z)))*+" % _JSON_VALUE,
    "YAML": rb"(?:\n(?:[ #-].*|\w+:.*)?)*+",
}


class Digest(Struct, frozen=True):
    """The text that a model reads in place of an output, and facts about how it was made."""

    text: str  # all that the model reads
    kind: str  # the output's type, such as log or test
    strategy: str
    budget: int
    total_bytes: int
    total_lines: int
    shown: Ranges  # of raw lines, from 1, both ends included
    shown_chars: int
    cut: bool
    progress_lines_saved: int
    key_lines: tuple[int, ...]  # those that best explain a failure, in order
    headline: str  # the one line that does so best; empty if nothing failed
    findings: tuple[Finding, ...] = ()  # the strongest first


class Digester:
    """Takes an output's bytes as they arrive, and returns its digest at the end."""

    def __init__(
        self,
        command: str = "",
        *,
        policy: Policy = Policy(),  # noqa: B008 - frozen
        budget: int | None = None,
        redactor: Redactor | None = None,
        baseline: Iterable[bytes] | None = None,
        baseline_redactor: Redactor | None = None,
        parallel: bool = False,
        formats: "Sequence[LogFormat]" = (),
    ) -> None:
        """Starts a digest of the output of `command`.

        `budget` overrides the policy's. `baseline` is the output of a good run, and what differs
        from it is a finding. Findings quote it, so with a `redactor` there are none unless it has
        a `baseline_redactor`. `parallel` lets a long output take a second process, and the digest
        is the same. `formats` are log formats of the user's own.
        """
        self._command_type = type_of_command(command)
        self._policy = policy
        self._budget = budget
        self._max_budget = max(map(policy.limit, DEFAULT_LIMITS)) if budget is None else budget
        self._redactor = redactor
        self._comparison: BaselineComparison | None = None
        may_quote = baseline_redactor or not redactor
        if baseline is not None and may_quote and self._command_type not in _WITH_STEPS:
            from truncation.compare import baseline as comparing

            self._comparison = comparing.BaselineComparison(formats)
            baseline = self._comparison.read_baseline(baseline, baseline_redactor)
        self._baseline = _baseline_shapes(baseline, formats)
        self._formats = formats
        self._parallel = parallel
        self._newlines = NewlineNormaliser()
        self._cleaner = Cleaner()
        self._start = b""  # of the raw output
        self._binary = ""
        self._total_bytes = 0
        self._head = b""  # of the cleaned and masked text
        self._held = bytearray()  # all of that text, while it may yet be needed whole
        self._held_limit = 0
        self._truncator: Truncator | Worker | None = None
        self._notice = ""
        self._late_dump = LateDump(_HEAD_BYTES)

    def feed(self, data: bytes) -> None:
        self._total_bytes += len(data)
        if len(self._start) < binary.SAMPLE_BYTES:
            self._start += data[: binary.SAMPLE_BYTES - len(self._start)]
            if len(self._start) == binary.SAMPLE_BYTES:
                self._binary = binary.describe_binary(self._start)
        if not self._binary:
            self._clean(self._newlines.feed(data))

    def finish(
        self,
        exit_code: int | None = None,
        *,
        cache_id: str = "",
        hint: str = "",
        reserve: int = 0,
        partial: str = "",
        numbered: bool = False,
    ) -> Digest:
        """Returns the digest of all that was fed.

        `hint` says how to get what was cut, `reserve` is budget kept for the caller's wrapping,
        and `partial` says why the input is not whole. With `numbered`, output that fits has line
        numbers too, so that it can be cited.
        """
        self._drain()
        output_type = self._detect_type()
        budget = self._policy.limit(output_type) if self._budget is None else self._budget
        context = RenderContext(
            exit_code,
            cache_id,
            hint,
            max(0, budget - reserve),
            partial,
            output_type in _WITH_FINDINGS,
        )
        is_compared = not (self._binary or output_type in _WITH_STEPS or self._is_reply())
        changes = (
            self._comparison.findings(context.budget) if self._comparison and is_compared else ()
        )
        rest = context._replace(budget=context.budget - sum(len(one.row) for one in changes))
        rendering = (
            self._render_binary(rest)
            or self._render_whole(rest, numbered)
            or self._render_summarised(rest, output_type)
            or self._render_under(self._late_dump.findings(rest.budget), rest, output_type)
        ).opened_with(changes)
        text = rendering.text[: context.budget]
        return Digest(
            text=text,
            kind=output_type,
            strategy=rendering.strategy or self._policy.strategy(output_type),
            budget=budget,
            total_bytes=self._total_bytes,
            total_lines=rendering.total_lines,
            shown=rendering.shown if text == rendering.text else (),
            shown_chars=len(text),
            cut=rendering.cut,
            progress_lines_saved=self._cleaner.redraws + rendering.folded,
            key_lines=rendering.highlights.key_lines,
            headline=rendering.highlights.headline,
            findings=tuple(one for one in rendering.findings if one.text in text),
        )

    def _clean(self, data: bytes) -> None:
        for text in self._cleaner.feed(data):
            self._take(self._redactor.feed(text) if self._redactor else text)

    def _take(self, text: bytes) -> None:
        """Holds cleaned text while it may be needed whole, and else passes it to the truncator."""
        self._head += text[: _HEAD_BYTES - len(self._head)]
        self._late_dump.feed(text)
        if self._comparison:
            self._comparison.feed(text)
        if self._truncator:
            self._truncator.feed(text)
            return
        self._held += text
        if len(self._held) <= max(_HEAD_BYTES, self._max_budget * _MAX_BYTES_PER_CHAR):
            return
        if self._parallel and self._total_bytes < _MIN_BYTES_FOR_WORKER:
            return
        if not self._held_limit:
            from truncation.structured import size_limit

            limits = [one.max_bytes for one in summarisers_for(self._head)]
            self._held_limit = max(
                [*limits, size_limit(self._head) if self._is_structured() else 0]
            )
        form = self._document_form() if self._held_limit and self._is_structured() else ""
        if len(self._held) > self._held_limit:
            if self._held_limit:
                limit = format_bytes(self._held_limit)
                self._notice = f"digested as text: {form or 'it is'} over {limit}"
            self._start_truncator()
        elif form and len(self._held) >= _MIN_BYTES_TO_RECHECK_FORM and not _ends_like(form, text):
            self._notice = f"digested as text: it is not one {form} document"
            self._start_truncator()

    def _document_form(self) -> str:
        from truncation.structured import form_of

        return form_of(self._head).removeprefix("table")

    def _drain(self) -> None:
        self._parallel = False  # nothing is left to do meanwhile
        self._binary = binary.describe_binary(self._start)
        if not self._binary:
            self._clean(self._newlines.feed(b"", final=True))
            text = self._cleaner.finish()
            self._take(
                self._redactor.feed(text) + self._redactor.finish() if self._redactor else text
            )

    def _start_truncator(self) -> "Truncator | Worker":
        self._truncator = _new_truncator(
            self._max_budget, self._baseline, self._formats, self._parallel
        )
        while self._held:
            self._truncator.feed(bytes(self._held[:_PIECE_BYTES]))
            del self._held[:_PIECE_BYTES]
        return self._truncator

    def _is_structured(self) -> bool:
        from truncation.structured import is_structured

        return self._policy.enabled and is_structured(self._head) and not self._is_reply()

    def _is_reply(self) -> bool:
        """Whether it is the reply of a log store, which is digested as the log that it holds."""
        if self._head.lstrip()[:1] not in (b"{", b"["):
            return False
        from truncation.records.replies import find_reply

        return bool(find_reply(self._head))

    def _detect_type(self) -> str:
        if self._is_reply():
            return "log"
        if self._head.lstrip()[:1] in (b"{", b"[") and self._is_structured():
            return "json"
        return self._command_type or type_of_content(self._head)

    def _held_lines(self) -> int:
        return self._held.count(b"\n") + (bool(self._held) and not self._held.endswith(b"\n"))

    def _render_binary(self, context: RenderContext) -> Rendering | None:
        if not self._binary:
            return None
        message = f"[binary output, not shown: {self._binary}, {format_bytes(self._total_bytes)}]\n"
        return Rendering(context.title() + message)

    def _render_whole(self, context: RenderContext, numbered: bool) -> Rendering | None:
        if self._truncator or len(self._held) > context.budget * _MAX_BYTES_PER_CHAR:
            return None
        if numbered and self._is_reply():
            from truncation.records.replies import as_cited

            self._held = bytearray(as_cited(bytes(self._held)))
        text, total = self._held.decode(errors="replace"), self._held_lines()
        title = context.title("" if text or context.exit_code is None else "no output")
        titles = title, context._replace(cache_id="").title()
        for body in text, without_padding(re.sub(r"(?<=\S) +\n", "\n", text)):
            body = with_line_numbers(body) if numbered else body
            for title in titles:
                if len(title) + len(body) <= context.budget:
                    highlights, found = self._examine_whole(context, total)
                    findings = strongest(found, context.budget - len(title + body))
                    text = title + "".join(finding.row for finding in findings) + body
                    shown = ((1, total),) if total else ()
                    return Rendering(text, total, shown, False, highlights, findings=findings)
        return None

    def _examine_whole(
        self, context: RenderContext, total: int
    ) -> tuple[Highlights, Sequence[Finding]]:
        """Returns the key lines and findings of an output that fits. Most need neither."""
        summary = summarise_with(summarisers_for(self._head), self._held, context.budget)
        failed = context.exit_code not in (0, None)
        finds = (
            not summary
            and context.wants_findings
            and total >= _MIN_LINES_FOR_FINDINGS
            and is_log(self._head)
        )
        highlights, findings = Highlights(), list(summary.findings if summary else ())
        if not (summary or finds) and self._command_type not in _WITHOUT_TABLES:
            findings += findings_in_table(self._held)
        if failed or finds:
            from truncation.select.truncator import examine_whole

            highlights, more = examine_whole(
                bytes(self._held), self._formats, failed=failed, finds=finds
            )
            findings += more
        return highlights, findings

    def _render_summarised(self, context: RenderContext, output_type: str) -> Rendering | None:
        """Renders metrics or a dump: the findings, then its summary or the usual digest."""
        if self._truncator or not (summarisers := summarisers_for(self._head)):
            return None
        total = self._held_lines()
        title, footer = context.title(format_size(total, self._cleaner.size)), context.footer()
        room = max(0, context.budget - len(title + footer) - 1)
        if not (summary := summarise_with(summarisers, self._held, room * 3 // 4)):
            return None
        if not summary.text:
            return self._render_under(summary.findings, context, output_type)
        findings = strongest(summary.findings, room - len(summary.text))
        opening = "".join(finding.row for finding in findings)
        text = title + opening + summary.text.removesuffix("\n") + "\n" + footer
        rendering = Rendering(
            text, total, summary.shown, strategy=summary.strategy, findings=findings
        )
        if context.exit_code and findings:  # as when a program panics
            first = findings[0]
            return rendering._replace(highlights=Highlights((first.line,), first.text))
        return rendering

    def _render_under(
        self, found: Sequence[Finding], context: RenderContext, output_type: str
    ) -> Rendering:
        """Renders the usual digest, under the strongest of some findings."""
        findings = strongest(found, context.budget // 4)
        rest = context._replace(budget=context.budget - sum(len(one.row) for one in findings))
        return self._render_cut(rest, output_type).opened_with(findings)

    def _render_cut(self, context: RenderContext, output_type: str) -> Rendering:
        summary = None if self._truncator else self._summarise(context, output_type)
        if summary and (summary.strategy == "jq outline" or not context.exit_code):
            return summary
        truncator, strategy = (
            self._truncator or self._start_truncator(),
            self._policy.strategy(output_type),
        )
        excerpts = truncator.finish(context, strategy, self._cleaner.size, self._notice)
        return summary._replace(highlights=excerpts.highlights) if summary else excerpts

    def _summarise(self, context: RenderContext, output_type: str) -> Rendering | None:
        from truncation.structured import Unstructured, summarise

        may_be_table = self._command_type not in _WITHOUT_TABLES
        if not (self._is_structured() and (may_be_table or self._document_form())):
            return None
        total = self._held_lines()
        title = context.title(format_size(total, self._cleaner.size))
        footer = context.footer()
        try:
            summary = summarise(self._held, max(0, context.budget - len(title + footer) - 1))
        except Unstructured as reason:
            self._notice = f"digested as text: {reason}" if self._document_form() else ""
            return None
        opening = "".join(finding.row for finding in summary.findings)
        text = title + opening + summary.text.removesuffix("\n") + "\n" + footer
        return Rendering(
            text, total, summary.shown, strategy=summary.strategy, findings=summary.findings
        )


def _ends_like(form: str, text: bytes) -> bool:
    """Whether the last whole lines fit this form. A log may only open like a document."""
    end = text.rfind(b"\n")
    start = text.rfind(b"\n", 0, max(0, end - 4096))
    return start < 0 or bool(re.compile(_DOCUMENT_LINES[form]).fullmatch(text, start, end))


def _new_truncator(
    budget: int, baseline: frozenset[int], formats: "Sequence[LogFormat]", parallel: bool
) -> "Truncator | Worker":
    if parallel and not baseline:  # another process would hash the baseline's shapes differently
        from truncation.select.worker import Worker

        with suppress(OSError):
            return Worker(budget, baseline, formats)
    from truncation.select.truncator import Truncator

    return Truncator(budget, baseline, formats)


def _baseline_shapes(
    baseline: Iterable[bytes] | None, formats: "Sequence[LogFormat]"
) -> frozenset[int]:
    if baseline is None:
        return frozenset()
    from truncation.select.survey import baseline_shapes

    return baseline_shapes(normalise_newlines(baseline), formats)
