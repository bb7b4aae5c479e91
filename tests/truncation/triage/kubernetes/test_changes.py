"""What changed in a cluster, and what a baseline adds."""

import pytest

from tests.support.kube_objects import (
    DAY,
    NOW,
    ago,
    app,
    as_json,
    as_yaml,
    crashing,
    env,
    event,
    made,
    observed,
    replica_set,
    service,
    suspects,
    template,
)
from truncation.triage.ranking import rank_suspects

HELM = """\
NAME                        TYPE                 DATA   AGE   LABELS
sh.helm.release.v1.web.v1   helm.sh/release.v1   1      9d    owner=helm,status=superseded
sh.helm.release.v1.web.v2   helm.sh/release.v1   1      2m    owner=helm,status=failed
"""


def changes(*texts, **options):
    found = sorted(observed(*texts, **options).changes, key=lambda one: one.time)
    return [(one.subject.name, NOW - one.time, one.text) for one in found]


def rolled_out(new, state=None):
    objects = app("web", state, env=env(MODE="a", LEVEL="1"))
    return [*objects, replica_set(objects[0], new, 2, age=300, hash="5c4b9d7f8")]


@pytest.mark.parametrize("form", [as_json, as_yaml])
def test_a_rollout_tells_the_difference(form):
    new = template("web", image="r.example/web:2", env=env(LEVEL="1", MODE="b"))
    text = form(rolled_out(new, crashing()))
    said = "rolled out as revision 2: app image 1 → 2, app env MODE a → b"
    assert changes(text) == [("web", 300, said)]
    [suspect] = rank_suspects(observed(text))
    assert "r.example/web:2" in suspect.change.evidence[0].text


def test_a_restart_is_no_difference():
    new = template("web", env=env(MODE="a", LEVEL="1"))
    new["metadata"]["annotations"] = {"kubectl.kubernetes.io/restartedAt": ago(300)}
    assert changes(as_json(rolled_out(new))) == [("web", 300, "was restarted, as revision 2")]


def test_a_rollback_is_timed_by_its_event():
    deployment, old, pod = app("web")
    old["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "3"
    bad = replica_set(deployment, template("web", args=["-x"]), 2, 0, 0, 900, "5c4b9d7f8")
    said = f"Scaled up replica set {old['metadata']['name']} from 0 to 1"
    scaled = event(deployment, "ScalingReplicaSet", said, kind="Normal")
    [found] = changes(as_json([deployment, old, pod, bad, scaled]))
    assert found == ("web", 10, "rolled back as revision 3: app args removed (-x)")


def test_revisions_of_a_stateful_set():
    owner = made("StatefulSet", "db", DAY)
    revisions = [
        made("ControllerRevision", f"db-{n}", age, None, owner, revision=n,
             data={"spec": {"template": template("db", image=f"db:{n}")}})
        for n, age in ((1, DAY), (2, 60))
    ]  # fmt: skip
    said = "rolled out as revision 2: app image 1 → 2"
    assert changes(as_json([owner, *revisions])) == [("db", 60, said)]


def test_scaling_and_writes():
    objects = app("web", envFrom=[{"configMapRef": {"name": "settings"}}])
    scaled = event(objects[0], "ScalingReplicaSet", "Scaled down replica set x from 3 to 1")
    written = {"managedFields": [{"time": ago(90)}, {"time": ago(5), "subresource": "status"}]}
    configs = [made("ConfigMap", name, metadata=written) for name in ("settings", "unused")]
    assert changes(as_json([*objects, scaled, *configs])) == [
        ("web", 90, "the ConfigMap settings was written"),
        ("web", 10, "scaled down from 3 to 1"),
    ]


def test_helm_releases_from_a_table():
    objects = app("web")
    objects[0]["metadata"]["annotations"] = {"meta.helm.sh/release-name": "web"}
    texts = as_json(objects), HELM
    assert changes(*texts)[-1] == ("web", 120, "revision 2 of the Helm release web (failed)")
    assert [row.command for row in suspects(*texts)] == ["helm history web -n shop"]


def test_a_baseline_gives_changes_and_leftovers():
    def cluster(port, state):
        return as_json(
            [*app("ads", crashing(137, "OOMKilled")), *app("web", state), service("web", port=port)]
        )

    before, after = cluster(80, None), cluster(81, crashing())
    assert [row.name for row in suspects(after)] == ["ads", "web"]
    first, second = suspects(after, baseline=before)
    assert first.name == "web" and second.reason.endswith("(in the baseline too)")
    [(name, _, text)] = changes(after, baseline=before)
    assert (name, text) == (
        "web",
        "the Service web differs from the baseline: ports 1 port 80 → 81",
    )
