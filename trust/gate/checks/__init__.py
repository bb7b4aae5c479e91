"""Checks what a list of flags cannot express. A read rule names one of these as its `check`."""

from collections.abc import Callable

from trust.gate.analysis import Call, PipeData
from trust.gate.checks import builtins, clients, databases, find, forms, languages, network, search
from trust.gate.flags import ParsedArguments

# Each may return what the command prints.
READS: dict[str, Callable[[Call, ParsedArguments], PipeData | None]] = {
    "awk": languages.awk,
    "block": forms.block,
    "cat": forms.cat,
    "cd": builtins.cd,
    "clickhouse": databases.clickhouse,
    "cloud": clients.cloud,
    "database-server": databases.server,
    "dig": network.dig,
    "echo": builtins.echo,
    "export": forms.export,
    "find": find.find,
    "forge": clients.forge,
    "git": search.git,
    "git-grep": search.git_grep,
    "grep": search.grep,
    "help-last": forms.help_last,
    "jq": languages.jq,
    "keys": clients.keys,
    "kubectl": clients.kubectl_get,
    "ls": search.ls,
    "mode-first": forms.mode_first,
    "monitoring": network.monitoring,
    "mysql": databases.mysql,
    "piped-files": search.piped_files,
    "printenv": builtins.printenv,
    "probe": network.probe,
    "ps": forms.ps,
    "psql": databases.psql,
    "read": builtins.read,
    "sed": languages.sed,
    "template": clients.template,
    "test": builtins.test,
    "version": forms.version,
    "web": network.web,
}
