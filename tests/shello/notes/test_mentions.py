from pathlib import Path

import pytest

from shello.notes import Note
from shello.notes.mentions import mentions_of

BODY = """Slow. Never run `terraform apply` during the batch. We tried systemctl restart nginx.
FLUSHALL is bad, and redis-cli FLUSHALL logged everyone out.

## Evidence

    $ docker restart web

## What was run next

    (exit 0) kubectl -n shop rollout restart deploy/api
"""
LESSON = Note("cache", "The cache was cold", BODY, "lesson", Path(), from_project=False)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("terraform apply plan", "Never run `terraform apply` during the batch."),
        ("/bin/systemctl --no-block restart nginx", "We tried systemctl restart nginx."),
        ("redis-cli -h cache flushall", "logged everyone out."),
        ("kubectl --context eu rollout restart deploy/web", "rollout restart deploy/api"),
        ("systemctl restart redis", ""),
        ("systemctl stop nginx", ""),
        ("terraform import a b", ""),
        ("kubectl delete pod api", ""),
        ("docker restart web", ""),
    ],
)
def test_a_lesson_is_about_the_commands_that_it_names(command, said):
    found = [mention.sentence for mention in mentions_of([command.split()], [LESSON])]
    assert [sentence.endswith(said) for sentence in found] == [True] * bool(said)
