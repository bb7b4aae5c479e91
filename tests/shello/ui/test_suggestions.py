import pytest

from shello.conversation.events import Asked, CommandStarted, Replied
from shello.messages import AssistantMessage
from shello.ui.suggestions import suggested_commands

LOOP = "for p in a b; do\n  kubectl logs $p\ndone"


def suggested(answer, before=(), since=()):
    events = [
        Asked("why?", "/"),
        *(CommandStarted("cmd_001", command, "/", "model") for command in before),
        Replied(AssistantMessage(answer), "openai", "m"),
        *(CommandStarted("cmd_002", command, "/", "user") for command in since),
    ]
    return list(suggested_commands(events, lambda text: text.startswith(("df", "kubectl"))))


@pytest.mark.parametrize(
    ("answer", "commands"),
    [
        (
            "Try `df -h`, then:\n```sh\n# free it\nhelm list\n\nls /\n```",
            ["helm list", "ls /", "df -h"],
        ),
        ("It says `no space left`, and `df` agrees.", []),
        ("```console\n$ df -h \\\n  /var\nFilesystem Size\n```", ["df -h \\\n  /var"]),
        ("```\nERROR the pool is closed\n```\n```yaml\nkubectl: x\n```", []),
        (f"```bash\n# each\n{LOOP}\n```", [LOOP]),
        ("```sh\npsql -c 'select 1\nfrom t'\n```", ["psql -c 'select 1\nfrom t'"]),
        ("1. Look:\n   ```\n   df -i\n   ```\n2. Again `df -i`", ["df -i"]),
        ("```sh\necho \x1b[2J\x03\u202eok\n```", [r"echo \x1b[2J\x03\u202eok"]),
    ],
)
def test_what_an_answer_suggests(answer, commands):
    assert suggested(answer) == commands


def test_what_has_been_run_is_not_suggested():
    answer = "`df -h` shows it. Run `df -i`, then `kubectl get pods`."
    assert suggested(answer, before=["df -h"], since=["df -i"]) == ["kubectl get pods"]
