"""What the fold concludes from a record, and what it refuses to conclude."""

from itertools import count

import pytest

from shello.conversation import Store
from shello.conversation import events as e
from shello.messages import AssistantMessage
from shello.report.effects import effect_of
from shello.report.findings import topic_of
from shello.report.fold import read_incident

NOW = 1_700_000_000
HEALTH, FIX = "curl -fsS localhost/health", "systemctl restart api"


def ran(command, code=0, **fields):
    return lambda name, at: [
        e.CommandStarted(name, command, "/", "user", changes=command == FIX, at=at),
        e.CommandFinished(e.Evidence(name, "1: x"), code, "/", 2, 1, at=at + 1, **fields),
    ]


def checked(command, passed, by):
    return lambda _, at: [e.Checked(command, passed, by, at=at)]


def goal_done(_, at):
    return [e.JobEnded("done", "The check passes, after 1 round.", at=at)]


def found(began, ended=None, text="502s began at 22:00:00 (9% of requests, ×40)"):
    finding = e.StoredFinding(text, 1, 3, NOW + began, ended and NOW + ended)
    return ran("cat log", findings=(finding,))


def answered(question, answer):
    return lambda _, at: [
        e.Asked(question, "/", at=at),
        e.Replied(AssistantMessage(answer), "p", "m", at=at),
        e.TurnEnded("answered", at=at),
    ]


def fold(*steps):
    """The steps come a minute apart, from `NOW`."""
    times = count(NOW, 60)
    events = [one for n, step in enumerate(steps, 1) for one in step(f"cmd_{n:03}", next(times))]
    return read_incident(Store(), "c0ffee", str, events)


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([ran(HEALTH, 22), ran(FIX), ran(HEALTH)], "recovered"),
        ([ran(HEALTH, 22), ran(FIX), ran(HEALTH, 22)], "failing"),
        ([ran(HEALTH, 22), ran(FIX)], "unknown"),
        ([ran(FIX), ran(HEALTH)], "passing"),
        ([ran(HEALTH, 22), ran(HEALTH), ran(FIX)], "unknown"),
        ([ran(HEALTH, 22), ran(HEALTH), found(began=100)], "unknown"),
        ([found(began=9000), ran(HEALTH, 22), ran(HEALTH)], "recovered"),  # its clock is ahead
        ([ran("cat a", 1), ran(FIX), ran("cat a")], "unknown"),
        ([ran("curl localhost", 7), ran(FIX), ran("curl localhost")], "unknown"),  # a 500 exits 0
        ([ran(f"{HEALTH} | head", 1), ran(f"{HEALTH} | head")], "unknown"),
        ([ran("make", 2), ran("make"), goal_done], "recovered"),
        ([ran("./check.sh", 127)], "unknown"),
        ([checked("kubectl get pods", True, "watch")], "unknown"),
        ([ran(HEALTH, 22), ran(FIX), checked(HEALTH, True, "watch")], "recovered"),
        ([checked("make", False, "verify"), ran(FIX), ran("make")], "recovered"),
        ([checked("make", False, "verify"), ran(HEALTH, 7), ran(FIX), ran(HEALTH)], "unknown"),
    ],
)
def test_the_status(steps, status):
    assert fold(*steps).status == status


@pytest.mark.parametrize(
    ("steps", "window"),
    [
        ([found(-600), ran(HEALTH, 22), ran(FIX), ran(HEALTH)], (-600, 181)),
        ([found(-600, -300)], (-600, -300)),
        ([found(-600, -300), ran(HEALTH, 22)], (-600, None)),
        ([found(-600), ran(FIX), found(-590, 70)], (-590, 70)),  # the later look is the whole
        ([found(-90_000, -80_000), ran(HEALTH, 22), ran(HEALTH)], (61, 121)),  # yesterday's
    ],
)
def test_the_window_of_the_impact(steps, window):
    impact = fold(*steps).impact
    assert (impact.began - NOW, impact.ended and impact.ended - NOW) == window


def test_the_cause_is_an_answer_about_the_cause():
    other = answered("how many pods are there?", "Three.")
    assert fold(other).cause is None
    assert (
        fold(answered("why is it slow?", "A lock."), other).cause.answer.message.text == "A lock."
    )


def test_a_flapping_check_and_old_rollouts_do_not_fill_the_timeline():
    rollouts = tuple(e.StoredChange(NOW - age, "api", f"{age} s ago") for age in (90_000, 200))
    flaps = [checked(HEALTH, bool(n % 2), "watch") for n in range(30)]
    timeline = fold(ran("shello triage", system_changes=rollouts), *flaps).timeline
    kinds = [entry.kind for entry in timeline if entry.kind != "routine"]
    assert kinds == ["rollout", "trouble", "recovery", "trouble", "recovery"]


def test_a_finding_loses_its_times_and_counts_but_not_what_it_quotes():
    text = 'new error at 2024-05-01 10:00:00 on a: "job (x) at 10:00:00; no" ×~1,200'
    assert topic_of(text) == 'new error on a: "job (x) at 10:00:00; no"'


EFFECTS = {
    "read": [
        "logs/",
        "..",
        'psql -h db -c "SELECT count(*) FROM loans WHERE updated > now()"',
        "sqlite3 app.db 'select 1; select * from t;'",
        "kubectl exec db-0 -- psql -c 'SELECT state, my_age(t) FROM pg_stat_activity'",
        "ssh db1 \"mysql -e 'SHOW PROCESSLIST'\"",
        "kubectl -n deploy get deploy api -o yaml > before.yaml",
        "acme-cli get queue jobs | grep restart",
        "echo done >&2; acme status",
        'mcp__tickets__get_issue {"id": 1}',
    ],
    "change": [
        "psql -c 'UPDATE pools SET size = 50'",
        "psql -c 'SELECT pg_terminate_backend(pid) FROM pg_stat_activity'",
        "psql -c 'WITH gone AS (DELETE FROM jobs RETURNING id) SELECT count(*) FROM gone'",
        "kubectl -n shop rollout undo deploy/api && kubectl rollout status deploy/api",
        "kubectl get pods -o name | xargs kubectl delete",
        "ssh web1 'sudo systemctl restart api'",
        "shello each --hosts a,b -- 'systemctl restart api'",
        "sed -i s/5/50/ pool.conf",
        "echo 50 > /etc/pool",
        "echo 50 | sudo tee /etc/pool",
        "sudo sh -c 'echo 3 > /proc/sys/vm/drop_caches'",
        'mcp__cloud__restart_service {"id": 1}',
    ],
    "unknown": [
        "./fix.sh",
        "(date; uptime) > motd",
        "> app.log",
        "python3 migrate.py --only list",
        "psql -c 'SELECT clean_up()'",
        "vim a",
    ],
}


@pytest.mark.parametrize(("effect", "line"), [(k, one) for k in EFFECTS for one in EFFECTS[k]])
def test_only_what_changes_something_is_a_change(effect, line):
    assert effect_of(e.CommandStarted("cmd_001", line, "/", "user", changes=True)) == effect
