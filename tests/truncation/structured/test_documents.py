import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support import listings
from tests.support.digests import word
from truncation import Digester, OutputCache, read_selection
from truncation.structured import Unstructured, json_pieces, summarise
from trust import Masker

PODS = listings.pod_list(240)
FORMS = {
    "indented": lambda value: json.dumps(value, indent=4),
    "compact": lambda value: json.dumps(value, separators=(",", ":")),
    "yaml": lambda value: yaml.dump(value, Dumper=yaml.CSafeDumper),
}
TRACE = "".join(f"step {n} done\n" for n in range(900))


def digest(text, budget=4000):
    digester = Digester(budget=budget, redactor=Masker(b"key").stream())
    digester.feed(text.encode())
    made = digester.finish()
    assert len(made.text) <= budget
    return made


def jq(folder, text, source):
    cache = OutputCache(folder)
    with cache.writer("a") as writer:
        writer.write(text.encode())
    return list(map(json.loads, read_selection(cache.open("a", writer.id), jq=source)))


def records(count, odd):
    usual = (
        {"id": n, "state": "ok", "took": 20 + n % 499, "note": f"job {n}"} for n in range(count)
    )
    return [record | odd.get(record["id"], {}) for record in usual]


@pytest.mark.parametrize("form", FORMS)
def test_an_outline_names_the_odd_pods_and_what_ails_them(form):
    text = digest(FORMS[form](PODS)).text
    for number in 41, 150, 222:
        assert PODS["items"][number]["metadata"]["name"] in text
    assert 'lastState.terminated.reason = "OOMKilled", beside exitCode=137' in text
    assert "20 Insufficient cpu" in text
    assert '.items[222].spec.containers[0].env[0].value = "dry-run"' in text
    assert '.items[].status.phase  string ×240: "Running" ×239, "Pending" ×1' in text
    assert "FallbackToLogsOnError" not in text.partition("Outline")[0]


@pytest.mark.parametrize(
    "text",
    [
        FORMS["yaml"](PODS),
        json.dumps(
            [{"a-b": {"é": [n == 7], 'q"\\(': n, "if": "error: x" * (n == 9)}} for n in range(900)]
        ),
        json.dumps({f"host.{n}": {"0": "down" if n == 5 else "up"} for n in range(900)}),
    ],
    ids=["yaml", "awkward keys", "map"],
)
def test_every_path_works_in_jq(tmp_path, text):
    lines = digest(text, 8000).text.splitlines()
    found = [re.match(r"\s*(\.\S*) = (.*?)(?: \(\d|, beside|$)", line) for line in lines]
    values = {match[1]: json.loads(match[2]) for match in found if match}
    paths = [line.partition("  ")[0] for line in lines[lines.index("Outline, by jq path:") + 1 :]]
    assert values and paths
    assert jq(tmp_path, text, ", ".join(values)) == list(values.values())
    assert all(jq(tmp_path, text, ", ".join(f"([{path}] | length)" for path in paths)))


@pytest.mark.parametrize(
    ("odd", "said"),
    [
        ({"state": "stale"}, '.data[31234].state = "stale" (1 of 40,000)'),
        ({"took": 90_000}, ".data[31234].took = 90000, the greatest"),
        ({"took": None}, ".data[31234].took = null"),
        ({"note": "switched to the replica"}, '.data[31234].note = "switched to the replica"'),
        ({"held": {"by": "ops"}}, '.data[31234].held.by = "ops"'),
        ({"error": "quota"}, '.data[31234].error = "quota"'),
        (
            {"note": f"{TRACE}fatal: no space left\n{TRACE}"},
            r"step 899 done\nfatal: no space left\nstep 0",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_odd_value_among_many(odd, said):
    assert said in digest(json.dumps({"data": records(40_000, {31234: odd})}), 4000).text


def test_a_stack_trace_in_a_string_is_shown_whole():
    frames = "".join(f'  File "/app/m{n}.py", line {n}, in step\n    go()\n' for n in range(14))
    trace = f"Traceback (most recent call last):\n{frames}KeyError: 'region'"
    assert json.dumps(trace) in digest(json.dumps(records(500, {9: {"note": trace}}))).text


def test_a_document_that_fits_without_its_indentation_is_whole():
    document = {"data": {"jobs": records(60, {})}}
    assert json.loads(digest(FORMS["indented"](document)).text.splitlines()[-1]) == document


@pytest.mark.parametrize("form", FORMS)
def test_a_warning_may_come_first(tmp_path, form):
    text = "Warning: v1 Pod is deprecated\n" + FORMS[form](PODS)
    assert "1: Warning: v1 Pod is deprecated\nWhat stands out:" in digest(text).text
    assert jq(tmp_path, text, ".items[150].status.phase") == ["Pending"]


def test_a_flood_of_one_failure_does_not_hide_another():
    notes = [f"request {n} failed" for n in range(30_000)]
    notes[20_000] = "KeyError: 'region'"
    assert ".[20000] = \"KeyError: 'region'\"" in digest(json.dumps(notes)).text


def test_each_distinct_error_is_kept_while_there_is_room():
    odd = {n * 9: {"note": f"error: {app} lost its lease"} for n, app in enumerate(listings.APPS)}
    text = digest(json.dumps(records(500, odd)), 2000).text
    assert all(f"error: {app} lost" in text for app in listings.APPS)


def test_containers_larger_than_a_piece_keep_their_counts_and_places(tmp_path):
    tricky = ['],"x":[{', "\\", '\\"}'] * 60_000
    document = {"a": [[0] * 600_000 + [5], tricky], "b": {"c": [{"d": 1}] * 150_000}, "e": "Failed"}
    text = digest(json.dumps(document)).text
    assert ".a[0][600000] = 5" in text
    assert ".a[]  array ×2, 780,001 items in all" in text
    assert ".b.c[].d  number ×150,000 = 1" in text
    assert '.e = "Failed"' in text


def test_a_masked_value_leaves_yaml_readable():
    pods = listings.pod_list(230)
    pods["items"][3]["metadata"]["note"] = "ghp_" + "a1B2c3" * 6 + " was used"
    made = digest(FORMS["yaml"](pods))
    assert made.strategy == "jq outline"
    assert "a1B2c3" not in made.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[" * 5000 + "]" * 5000, "nested too deeply"),
        (json.dumps(records(300, {}), indent=1)[:-40], "broken near line"),
        (json.dumps(records(30_000, {}), indent=1)[:-40], "broken near line"),
        (json.dumps(records(30_000, {})).replace('"id": 29000,', '"id": ,'), "broken near line 1"),
        (json.dumps(records(300, {}), indent=1) * 2, "not one JSON document"),
        ("apiVersion: v1\nitems:\n" + "- a: 1\n" * 900 + "- a: [\n", "YAML is broken"),
    ],
    ids=["deep", "cut", "large and cut", "large and bad", "two", "yaml"],
)
def test_what_cannot_be_outlined_says_why(text, reason):
    assert reason in digest(text).text


@pytest.mark.parametrize(
    "line", ['{"n":%d}', '{"open":"{","n":%d}', "[INFO] up %d", "[   0.%d] boot", '["a", %d] ok']
)
def test_json_lines_and_bracketed_logs_are_left_as_text(line):
    made = digest("".join(line % n + "\n" for n in range(3000)))
    assert made.kind != "json"
    assert "as text" not in made.text


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("Error: x"),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4)
    ),
    max_leaves=12,
)


@given(st.lists(VALUES, min_size=1, max_size=4), st.integers(0, 3000))
def test_any_document_fits_any_budget(values, budget):
    made = digest(json.dumps({"usual": values[:1] * 600 + values, "pad": "x" * 3000}), budget)
    assert budget < 1000 or made.strategy == "jq outline"


def test_a_rare_value_is_found_among_hundreds_of_common_ones():
    places = [{"zone": "z4000" if n == 3210 else f"z{n % 700}"} for n in range(8000)]
    assert '.[3210].zone = "z4000" (1 of 8,000)' in digest(json.dumps(places)).text


def test_an_outline_says_what_it_did_not_count():
    notes = [{"note": f"error: {word(n)} is down"} for n in range(400)]
    text = digest(json.dumps(notes)).text
    assert "too many to count" in text
    assert "[no room for over " in text


def test_deep_nesting_and_many_paths_are_outlined():
    nested = "[" * 55 + '"Failed"' + "]" * 55
    assert '[0] = "Failed"' in digest(f'{{"pad": "{"x" * 30_000}", "a": {nested}}}').text
    wide = {f"g{i}": {f"k{i}_{j}": j for j in range(141)} for i in range(141)}
    wide["g140"]["k140_7"] = "OOMKilled"
    assert '.g140.k140_7 = "OOMKilled"' in digest(json.dumps(wide)).text


@pytest.mark.parametrize("level", [('{"a":', "}"), ('{"children": [', "]}")])
def test_containers_that_hold_only_each_other_are_digested_as_text(level, monkeypatch):
    monkeypatch.setattr(json_pieces, "_MANY_CONTAINERS", 50_000)
    item = level[0] * 27 + "1" + level[1] * 27
    assert "Outline" in digest(f"[{','.join([item] * 500)}]").text
    made = digest(f"[{','.join([item] * 7000)}]").text
    assert "digested as text: it is millions of nested objects" in made
    assert f"1: [{item}" in made


@pytest.mark.parametrize(
    "item", ["[a] [b] {c} [d] [e] {f} done", {"after": {"tags": [{}], "rule": [{"on": [True]}]}}]
)
def test_many_brackets_in_text_or_among_values_keep_the_outline(item, monkeypatch):
    monkeypatch.setattr(json_pieces, "_MANY_CONTAINERS", 50_000)
    assert "40,000 items" in summarise(json.dumps([item] * 40_000).encode(), 8000).text


def test_millions_of_nested_arrays_are_refused_at_once():
    text = "[" + ",".join(["[" * 55 + "1" + "]" * 55] * 60_000) + "]"
    with pytest.raises(Unstructured, match="millions of nested arrays"):
        summarise(text.encode(), 8000)
