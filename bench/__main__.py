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
    "cache": "The cache",
    "query": "SQL",
    "structure": "Outlines of JSON",
    "tables": "Summaries of tables",
    "dumps": "Dumps",
    "metrics": "Metrics",
    "mask": "The mask",
    "gate": "The gate",
    "shell": "The shell",
    "remote": "On a host",
    "routing": "Routing and the prompt",
    "completion": "Tab",
    "providers": "Providers",
    "conversations": "Conversations",
    "report": "Looking and reporting",
    "notices": "Notices",
    "web": "The live page",
    "fleet": "Many machines",
    "triage": "Triage",
    "cluster": "Triage of a cluster",
    "sources": "Sources",
    "mcp": "MCP",
    "binary": "The binary",
}
INTRO = """\
# Performance

`make bench` writes this page. Each figure stands beside a baseline from the same run, and a lower
ratio is better. Inputs are generated, unless a row names the public logs. Each section's method is
in the file of `bench/` that it names.

Measured on {cores} cores of {machine}, {system}, Python {python}.
"""


def section(part: str) -> str:
    module = import_module(f"bench.{part}")
    summary = " ".join((module.__doc__ or "").split("\n\n")[0].split())
    lines = [f"{summary} (`bench/{part}.py`)", "", HEADER]
    for row in module.measure():
        print(row, flush=True)
        lines.append(str(row))
    return "\n".join(lines)


def main(wanted: list[str]) -> None:
    if unknown := set(wanted) - set(PARTS):
        sys.exit(f"No benchmark named {', '.join(unknown)}. There are: {', '.join(PARTS)}.")
    old = PAGE.read_text("utf-8") if PAGE.exists() else ""
    sections = dict(re.findall(r"(?ms)^## (.+?)\n\n(.*?)\n*(?=^## |\Z)", old))
    intro = INTRO.format(
        cores=os.cpu_count(),
        machine=platform.machine(),
        system=platform.system(),
        python=platform.python_version(),
    )
    for part in wanted or PARTS:
        sections[PARTS[part]] = section(part)
        body = (
            f"## {title}\n\n{sections[title]}\n" for title in PARTS.values() if title in sections
        )
        PAGE.write_text("\n".join([intro, *body]), "utf-8")


main(sys.argv[1:])
