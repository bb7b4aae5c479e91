"""What the code that renders a digest is given, and what it returns."""

import re
from typing import NamedTuple

from truncation.text.finding import Finding
from truncation.text.lines import Ranges

_TITLE = re.compile(r"\[(?:cmd_\d+: |exit code |partial|[\d,]+ lines?, ).*\]\n")


class RenderContext(NamedTuple):
    """What the caller knows about an output, and the budget for all of its digest."""

    exit_code: int | None
    cache_id: str
    hint: str
    budget: int
    partial: str = ""  # why the output is not whole
    wants_findings: bool = True  # a build's or a test's phases are no changes

    def title(self, *facts: str) -> str:
        """Returns the digest's first line, with as many facts as a third of the budget holds.

        The exit code is always kept.
        """
        ending = [] if self.exit_code is None else [f"exit code {self.exit_code}"]
        if self.partial:
            fits = len(self.partial) < self.budget // 6
            ending.append(f"partial: {self.partial}" if fits else "partial")
        name = f"{self.cache_id}: " if self.cache_id else ""
        for count in range(len(facts), -1, -1):
            summary = "; ".join(filter(None, [*ending, *facts[:count]]))
            if summary and len(title := f"[{name}{summary}]\n") <= self.budget // 3:
                return title
        return "".join(f"[{fact}]\n" for fact in ending)

    def footer(self) -> str:
        """Returns the hint as a last line, if it takes under a quarter of the budget."""
        return f"{self.hint}\n" if self.hint and len(self.hint) < self.budget // 4 else ""


class Highlights(NamedTuple):
    """The lines that best explain a failure, for callers that do not show the digest."""

    key_lines: tuple[int, ...] = ()
    headline: str = ""


class Rendering(NamedTuple):
    """The rendered text of a digest, and which lines it shows."""

    text: str
    total_lines: int = 0
    shown: Ranges = ()
    cut: bool = True
    highlights: Highlights = Highlights()
    folded: int = 0  # progress reports that a shown one replaces
    strategy: str = ""
    errors: tuple[str, ...] = ()  # the error lines that it shows
    findings: tuple[Finding, ...] = ()  # those that stand in `text`

    def opened_with(self, findings: tuple[Finding, ...]) -> "Rendering":
        """Returns it with more findings, which come first, under its title if it has one."""
        title = _TITLE.match(self.text)
        at, rows = title.end() if title else 0, "".join(finding.row for finding in findings)
        text = self.text[:at] + rows + self.text[at:]
        return self._replace(text=text, findings=findings + self.findings)
