import json

import pytest
import yaml

from truncation.structured import Unstructured, claims, summarise

ITEMS = [{"metadata": {"name": f"web-{n}"}, "zone": "a", "note": "ready"} for n in range(400)]
ITEMS[217]["note"] = "Error: connection refused"
ITEMS[90]["zone"] = "b"


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_an_outline_names_failures_and_odd_values(dump):
    text = summarise(dump({"apiVersion": "v1", "items": ITEMS}).encode(), 1500).text
    assert '.items[217].note = "Error: connection refused" in "web-217"' in text
    assert '.items[90].zone = "b" in "web-90"' in text
    assert len(text) <= 1500


@pytest.mark.parametrize(
    ("text", "reason"),
    [(b"[" * 100_000 + b"]" * 100_000, "deep"), (b'{"a": [1,', "broken")],
    ids=["deep", "cut"],
)
def test_what_cannot_be_outlined_says_why(text, reason):
    with pytest.raises(Unstructured, match=reason):
        summarise(text, 1000)


def test_json_lines_and_bracketed_logs_are_left_as_text():
    assert not any(map(claims, [b'{"a":1}\n{"a":2}\n', b"[INFO] up\n", b"[   0.1] boot\n"]))


def test_a_table_keeps_its_odd_row_and_counts_the_rest():
    rows = [f"web-{n}     {'Pending' if n == 700 else 'Running'}     3d" for n in range(900)]
    text = summarise("\n".join(["NAME     STATUS     AGE", *rows]).encode(), 600).text
    assert "702: web-700  Pending  3d" in text
    assert "Running ×899" in text
    assert len(text) <= 600
