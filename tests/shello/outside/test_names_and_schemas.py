import json
import re

from hypothesis import example, given
from hypothesis import strategies as st

from shello.outside import schemas
from shello.outside.names import owner_of, server_name, tool_name

NAMES = st.text("ab_-./ é", max_size=6) | st.text(max_size=100)


def fit(schema):
    return schemas.fit(schema, lambda text, limit: text.replace("hunter2", "[mask]")[:limit])


@given(NAMES, NAMES, NAMES, NAMES)
@example("a__b", "c", "a", "b__c")
@example("a_", "b", "a", "_b")
@example("a", "x" * 90 + "1", "a", "x" * 90 + "2")
def test_names_are_valid_distinct_and_lead_to_their_server(server, tool, other_server, other_tool):
    name = tool_name(server, tool)
    assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", "mcp__shello__" + name)
    assert owner_of(name) == owner_of(server_name(server)) == server_name(server)
    is_same = (server, tool) == (other_server, other_tool)
    assert (name == tool_name(other_server, other_tool)) == is_same


def test_plain_names_stay_plain():
    assert tool_name("my-grafana", "query_loki") == "mcp__my-grafana__query_loki"


def test_a_schema_becomes_one_object_with_its_meaning_kept():
    title = {"type": "string", "title": "Title", "enum": ["hunter2"], "description": "as hunter2"}
    branches = [{"properties": {"title": title}}, {"properties": {"ids": {"type": "array"}}}]
    schema = {"oneOf": branches, "properties": {"a b": {}}, "required": ["title", "gone"]}
    assert fit(schema) == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "enum": ["[mask]"], "description": "as [mask]"},
            "ids": {"type": "array", "items": {}},
        },
        "required": ["title"],
    }


def test_a_long_schema_loses_its_prose_before_its_fields():
    fields = {f"field{n}": {"type": "string", "description": "word " * 500} for n in range(150)}
    assert fit({"properties": fields})["properties"].keys() == fields.keys()
    endless = {"properties": {"a": {"enum": list(range(100_000))}}}
    assert len(json.dumps(fit(endless))) < schemas.LARGEST


KEYS = st.sampled_from(["type", "properties", "items", "anyOf", "required", "description", "a"])
JUNK = st.recursive(
    st.none() | st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)


@given(st.dictionaries(KEYS, JUNK))
def test_any_json_gives_an_object(schema):
    assert fit(schema)["type"] == "object"
