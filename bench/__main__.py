"""Runs every benchmark, and writes docs/performance.md: python -m bench [PART...]

Naming parts measures only those again, and keeps the rest of the page.
"""

import os
import platform
import re
import sys
from importlib import import_module
from pathlib import Path

from bench.harness import HEADER

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
PARTS = {
    "digest": "The digest",
    "structure": "Outlines of JSON",
    "cluster": "Triage of saved objects",
    "triage": "Triage of a live cluster",
    "query": "SQL",
    "report": "Looking and reporting",
    "fleet": "Many machines",
    "sources": "Sources",
    "shell": "The shell",
    "completion": "Tab",
    "remote": "On a host",
    "providers": "Providers",
    "web": "The live page",
    "mcp": "MCP",
    "binary": "The binary",
}
PRINTED_ONLY = ("cache", "tables", "dumps", "metrics", "mask", "gate", "routing", "conversations")
PRINTED_ONLY += ("notices",)
INTRO = """\
# Performance

`make bench` writes this page. Each figure stands beside a baseline from the same run, and a lower
ratio is better. Inputs are generated, unless a row names the public logs. Each section's method is
in the file of `bench/` that it names, which prints further rows.

Reading logs misses its targets. Each new kind of line is parsed for its level and status, and
findings parse a sample of up to 25,000 records again, which adds about half a second to any large
log. The grep and diff pipelines do neither. A digest uses two cores at most.

Measured on {cores} cores of {machine}, {system}, Python {python}.
"""


def section(part: str) -> str:
    module = import_module(f"bench.{part}")
    summary = " ".join((module.__doc__ or "").split("\n\n")[0].split())
    lines = [f"{summary} (`bench/{part}.py`)", "", HEADER]
    for place, row in enumerate(module.measure()):
        print(row, flush=True)
        if row.target or not place:
            lines.append(str(row))
    return "\n".join(lines)


def main(wanted: list[str]) -> None:
    known = [*PARTS, *PRINTED_ONLY]
    if unknown := set(wanted) - set(known):
        sys.exit(f"No benchmark named {', '.join(unknown)}. There are: {', '.join(known)}.")
    old = PAGE.read_text("utf-8") if PAGE.exists() else ""
    sections = dict(re.findall(r"(?ms)^## (.+?)\n\n(.*?)\n*(?=^## |\Z)", old))
    intro = INTRO.format(
        cores=os.cpu_count(),
        machine=platform.machine(),
        system=platform.system(),
        python=platform.python_version(),
    )
    for part in wanted or known:
        text = section(part)
        if part in PARTS:
            sections[PARTS[part]] = text
        body = (
            f"## {title}\n\n{sections[title]}\n" for title in PARTS.values() if title in sections
        )
        PAGE.write_text("\n".join([intro, *body]), "utf-8")


main(sys.argv[1:])
