"""The shell code that Shello runs inside other programs.

`hooks.*` make a live shell report to Shello, `once.*` and `report.cmd` run one command in a new
shell, `words.*` list a shell's commands and aliases, `complete.*` run its completion rules, and
`pager.sh` copies what `less` reads.
"""

from pathlib import Path

SCRIPTS = Path(__file__).parent
