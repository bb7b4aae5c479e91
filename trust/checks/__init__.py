"""What a list of flags cannot say: programs inside arguments, hosts, and picking out secrets."""

from collections.abc import Callable

from trust.checks import builtins, clients, find, forms, languages, network, search
from trust.flags import Parsed
from trust.inquiry import Call, Stream

# Each may return what the command prints.
READS: dict[str, Callable[[Call, Parsed], Stream | None]] = {
    "awk": languages.awk,
    "cd": builtins.cd,
    "dig": network.dig,
    "echo": builtins.echo,
    "find": find.find,
    "git": search.git,
    "grep": search.grep,
    "jq": languages.jq,
    "kubectl": clients.kubectl_get,
    "template": clients.template,
    "cloud": clients.cloud,
    "forge": clients.forge,
    "keys": clients.keys,
    "mode-first": forms.mode_first,
    "unvalued": forms.unvalued,
    "version": forms.version,
    "ps": forms.ps,
    "block": forms.block,
    "export": forms.export,
    "git-grep": search.git_grep,
    "ls": search.ls,
    "piped-files": search.piped_files,
    "printenv": builtins.printenv,
    "probe": network.probe,
    "read": builtins.read,
    "sed": languages.sed,
    "test": builtins.test,
    "web": network.web,
}


def own_program(call: Call) -> None:
    """Run by the model, Shello could change its settings, show its cache or drop its gate."""
    words = (
        call.words[call.words.index("shello") + 1 :] if "shello" in call.words else call.words[1:]
    )
    if words[:1] not in (["check"], ["route"], ["digest"], ["--version"], ["--help"]):
        call.forbid("runs Shello itself, which can change its settings or show its cache", True)
