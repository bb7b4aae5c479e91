"""The forms in which objects come, and what is not taken for one."""

import json
import random
import shlex

import pytest
import yaml

from tests.support.kube_faults import CALLER, DB, FAULTS
from tests.support.kube_objects import (
    NOW,
    app,
    as_json,
    as_yaml,
    condition,
    crashing,
    env,
    event,
    made,
    observed,
    service,
    suspects,
)
from tests.support.kube_printing import recorded
from truncation.triage.analysers import observe
from truncation.triage.evidence import EvidenceFile
from truncation.triage.kubernetes.analyser import KubernetesAnalyser
from truncation.triage.observations import Subject
from truncation.triage.render import TriageRenderer

PODS = """\
$ kubectl get pods,nodes -A -o wide
NAMESPACE   NAME                       READY   STATUS             RESTARTS      AGE   NODE
shop        pod/web-7d9f8b6c5-x2k4z    1/1     Running            0             3d    n1
shop        pod/db-0                   0/1     CrashLoopBackOff   7 (20s ago)   3d    n2
mail        pod/once-bbbbb             0/1     Error              0             3d    n1
mail        pod/send-5c4b9d7f8-bbbbb   0/1     Completed          0             3d    n2

NAME   STATUS   ROLES    AGE   VERSION
n1     Ready    <none>   9d    v1.31.0
n2     {}    <none>   9d    v1.31.0
"""
EVENTS = """\
2h     Warning   FailedMount   pod/old-5c4b9d7f8-bbbbb   secret "a" not found
15s    Warning   Failed        pod/web-7d9f8b6c5-x2k4z   Error: secret "b" not found
9s     Normal    Pulled        pod/db-0                  Pulled
"""


def names(*texts, **options):
    return [row.name for row in suspects(*texts, **options)]


@pytest.mark.parametrize(("state", "culprit"), [("Ready", "db"), ("NotReady", "n2")])
def test_tables_alone(state, culprit):
    assert names(PODS.format(state), now=None) == [culprit]


def test_events_alone_and_with_no_header():
    [row] = suspects(EVENTS, now=None)
    assert (row.name, row.reason) == ("web", 'the secret "b" that it needs does not exist')


def test_a_dump_has_lists_whose_items_state_no_kind_and_logs_between_them():
    def typed(kind):
        items = [one.copy() for one in app("web", crashing()) if one["kind"] == kind]
        items = [{key: one[key] for key in one.keys() - {"kind", "apiVersion"}} for one in items]
        return json.dumps({"kind": f"{kind}List", "metadata": {}, "items": items}, indent=4) + "\n"

    logs = '==== START logs for container app of pod a\n{"level": broken\n==== END logs for a\n'
    dump = typed("Deployment") + logs + typed("Pod")
    assert names(dump) == ["web"]
    assert "the logs in 0" in observed(dump).not_looked_at[0]


def test_single_objects_and_several_documents():
    objects = json.loads(json.dumps(app("web", crashing())))
    assert names(*map(json.dumps, objects)) == names(yaml.safe_dump_all(objects)) == ["web"]


def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so():
    text = as_json([*app("web", crashing()), *app("db")])
    cut = text[: text.index('"Deployment-db"')]
    assert names(cut) == ["web"]
    assert observed(cut).not_looked_at == ["the rest of 0, which is cut short or broken"]


def test_manifests_that_were_never_applied_are_not_down():
    deployment = app("web")[0]
    del deployment["status"], deployment["metadata"]["uid"]
    assert names(as_yaml([deployment])) == []


def test_a_list_that_was_filtered_proves_nothing_missing():
    objects = [*app("mail"), *app("web", env=env(MAIL_HOST="mail"))]
    for flags, expected in ("-n shop", 1), ("-A", 1), ("-n shop -l a=b", 0), ("-n other", 0):
        services = EvidenceFile("s", as_json([]).encode(), f"kubectl get services {flags} -o json")
        seen = observe([EvidenceFile("o", as_json(objects).encode()), services], now=NOW)
        assert len(seen.problems) == expected, flags


@pytest.mark.parametrize(
    "text",
    [
        '{"kind":"Event","apiVersion":"audit.k8s.io/v1","verb":"get"}\n' * 2,
        '{"items": [1, 2]}',
        "kind: dog\nlegs: 4\n",
        "NAME   CPU(cores)   MEMORY(bytes)\nweb    1m           2Mi\n",
        "2027-01-02 10:00:00 INFO Name: x\n",
    ],
)
def test_other_files_are_left(text):
    assert not KubernetesAnalyser().read(EvidenceFile("f", text.encode()))


def test_any_other_kind_is_known_by_its_conditions():
    failing = condition("Ready", "False", "Expired", "the certificate has expired")
    [row] = suspects(as_json([made("Certificate", "tls", status={"conditions": [failing]})]))
    assert row.reason == 'the Certificate tls is not ready: "the certificate has expired"'


def test_events_of_an_earlier_namesake_are_not_its_own():
    objects = app("web", pods=0)
    stale = event(objects[1], "FailedCreate", "the moon is full")
    stale["involvedObject"]["uid"] = "another"
    assert "moon" not in suspects(as_json([*objects, stale]))[0].reason


@pytest.mark.parametrize("form", [as_json, as_yaml])
def test_no_value_of_a_secret_is_told(form):
    def cluster(value):
        copy = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": value}}
        secret = made(
            "Secret", "db", 5, metadata=copy, data={"url": value}, stringData={"a": value}
        )
        return form([*app("web", envFrom=[{"secretRef": {"name": "db"}}]), secret])

    seen = observed(cluster("http://hidden:1"), baseline=cluster("http://hidden:2"))
    assert "hidden" not in repr(seen)


def test_text_from_the_cluster_stays_text():
    said = "a\x1b[2J\nb \ud800"
    objects = [*app("web", crashing(message=said)), *app("--all; x", crashing())]
    objects[2]["spec"]["containers"][0]["name"] = "$(x)"
    objects[2]["status"]["containerStatuses"][0]["name"] = "$(x)"
    [row] = suspects(as_json(objects))
    assert row.reason.isprintable()
    assert shlex.split(row.command) == row.command.split() and "$" not in row.command


def test_names_and_dependencies():
    seen = observed(as_json([*DB, service("sql", "db"), *CALLER]), now=None)
    db, web = (Subject("workload", name, "shop") for name in ("db", "web"))
    assert {seen.names[one] for one in ("sql.shop.svc", "10.0.0.9", "db-7d9f8b6c5-x0000")} == {db}
    assert seen.dependencies == {
        (web, db),
        (web, Subject("node", "n1")),
        (db, Subject("node", "n1")),
    }
    assert seen.now == NOW - 120


def scrambled(value, chance):
    if chance.random() < 0.02:
        return chance.choice([None, "", "é²", -1, 1e99, True, [], [None], [[1]], {}, {"name": {}}])
    if isinstance(value, dict):
        return {key: scrambled(one, chance) for key, one in value.items()}
    return [scrambled(one, chance) for one in value] if isinstance(value, list) else value


def damaged(text, chance):
    lines = text.split("\n")
    for _ in range(chance.randint(1, 6)):
        at, other = chance.randrange(len(lines)), chance.choice(lines)
        line, cut = lines[at], chance.randrange(60)
        lines[at] = chance.choice([other, line[:cut], line[cut:], line.strip(), f"  {line}", ""])
    return "\n".join(lines)


def try_damaged_input(seed):
    chance = random.Random(seed)
    name = chance.choice(list(FAULTS))
    objects, (described, now) = FAULTS[name].objects, recorded()[name]
    form = chance.choice([as_json, as_json, as_yaml])
    for texts in (
        [form(scrambled(objects, chance))],
        [damaged(form(objects), chance)],
        [damaged(text, chance) for text in described],
    ):
        seen = observed(
            *texts, baseline=as_json(scrambled(objects, chance)), now=chance.choice([None, now])
        )
        assert TriageRenderer(seen).suspects().text.encode()


def test_damaged_input_crashes_nothing():
    for seed in range(60):
        try_damaged_input(seed)


def test_a_file_in_a_config_map_is_quoted_at_its_own_line():
    described, now = recorded()["route"]
    for texts in [as_json(FAULTS["route"].objects)], described:
        target, name = suspects(*texts, now=now)[0].evidence
        assert (target.text, name.text) == ("proxy_pass http://maps-svc;", "location /api/tolls {")
    assert target.line == name.line + 1


def test_masks_do_not_break_yaml():
    config = made("ConfigMap", "c", data={"a": "HIDDEN", "b": "x: 1\npassword: HIDDEN\ny: 2\n"})
    text = as_yaml([config, *app("web", crashing(message="HIDDEN again"))])
    [row] = suspects(text.replace("HIDDEN", "[masked:secret:1a2b3c]"))
    assert row.evidence[0].text == "message: [masked:secret:1a2b3c] again"
