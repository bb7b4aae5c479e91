"""Triage of logs: whose they are, which errors matter, and who is to blame."""

import pytest

from tests.support.bundles import evidence, names_of, suspects_of
from tests.support.service_logs import service_log
from tests.support.triage import EXAMPLE
from truncation.triage.evidence import EvidenceFile

REFUSED = "dial tcp db:5432: connection refused"
CRASH = """Traceback (most recent call last):
  File "/app/main.py", line 9, in <module>
    start(settings["region"])
KeyError: 'region'
"""


def log(error="", at=range(0), prefix=""):
    return "".join(
        f"{prefix}2031-03-14T09:{n // 60:02}:{n % 60:02}Z "
        + (f"ERROR {error}\n" if n in at else f"INFO handled job {n}\n")
        for n in range(200)
    )


def aligned(table):
    return "".join(
        "".join(f"{cell:14}" for cell in row.split()) + "\n" for row in table.splitlines()
    )


def failing(error, prefix=""):
    return log(error, range(120, 200, 2), prefix)


@pytest.mark.parametrize(
    "path",
    [
        "logs/billing.log",
        "billing.log.1",
        "logs/billing-7c9d5f6b8-x2lqp.log",
        "shop/billing-7c9d5f6b8-x2lqp/logs.txt",
        "namespaces/shop/pods/billing-7c9d5f6b8-x2lqp/app/app/logs/current.log",
        "var/log/pods/shop_billing-7c9d5f6b8-x2lqp_0a1b/app/0.log",
        "var/log/billing/error.log",
    ],
)
def test_a_path_says_whose_log_it_is(path):
    assert names_of({path: failing("invoice has no lines")}) == ["billing"]


@pytest.mark.parametrize(
    ("command", "origin", "subject"),
    [
        ("kubectl logs billing-x2lqp --tail=9", "billing-x2lqp", ("workload", "billing")),
        ("kubectl logs -n shop deploy/billing", "", ("workload", "billing")),
        ("journalctl -u billing.service", "", ("workload", "billing")),
        ("tail /var/log/app.log", "web1", ("host", "web1")),
    ],
)
def test_an_origin_or_a_command_says_whose_log_it_is(command, origin, subject):
    file = EvidenceFile("cmd_001", failing("invoice has no lines").encode(), command, origin)
    assert [one[:2] for one in suspects_of([file])] == [subject]


def test_records_say_whose_they_are_in_a_log_of_many():
    both = zip(
        log(prefix="web-1      | ").splitlines(keepends=True),
        failing("invoice has no lines", "billing-1  | ").splitlines(keepends=True),
        strict=True,
    )
    (suspect,) = suspects_of({"all.log": "".join(map("".join, both))})
    assert (suspect.name, suspect.evidence[0].line) == ("billing-1", 242)


def test_the_database_ranks_before_those_that_log_about_it():
    (suspect,) = suspects_of({f"caller{n}.log": failing(REFUSED) for n in range(9)})
    assert suspect.name == "db"
    assert suspect.reason.startswith("9 workloads cannot reach it")


def test_blame_follows_a_chain_to_the_resource_that_ran_out():
    files = {
        "web.log": failing("cannot reach http://api:8080/orders"),
        "api.log": failing(REFUSED),
        "db.log": log("could not write block: No space left on device", [195]),
    }
    (suspect,) = suspects_of(files)
    assert suspect.name == "db"
    assert "No space left" in suspect.reason


@pytest.mark.parametrize(
    "error", ["dial tcp: lookup db on 10.0.0.10:53: no such host", "wrong password for db:5432"]
)
def test_a_wrong_name_or_password_is_the_callers_fault(error):
    assert names_of({"api.log": failing(error)}) == ["api"]


@pytest.mark.parametrize(
    "error",
    [
        "FATAL: sorry, too many clients already",
        "cannot execute INSERT in a read-only transaction",
        "The MySQL server is running with the --read-only option",
    ],
)
def test_a_database_that_refuses_its_clients_is_the_cause_though_they_do_not_name_it(error):
    pods = "NAME  READY  STATUS  RESTARTS  AGE\n" + "".join(
        f"{name}  1/1  Running  0  5d\n" for name in ("ledger-db-0", "api-0", "mail-0")
    )
    files = {"pods.txt": aligned(pods), "api.log": failing(error), "mail.log": failing(error)}
    (suspect,) = suspects_of(files)
    assert suspect.name == "ledger-db"
    assert suspect.reason.startswith("it refuses api, mail: ")


def test_one_caller_does_not_convict_a_workload_that_the_cluster_finds_sound():
    files = {path.name: path.read_text() for path in EXAMPLE.glob("*.yaml")}
    files["sales-report.log"] = failing("cannot reach http://storefront:81")
    assert names_of(files) == ["orders-db", "sales-report"]


@pytest.mark.parametrize(
    "text",
    [
        log(),
        log("coupon has expired", range(0, 200, 9)),
        log(REFUSED, range(12)),
        log(REFUSED, [190]),
        'Error from server (BadRequest): previous terminated container "api" not found\n',
    ],
    ids=["clean", "background", "start-up", "blip", "kubectl's own"],
)
def test_a_healthy_system_has_no_suspect(text):
    assert names_of({"api.log": text, "web.log": log()}) == []


def test_errors_count_by_what_the_baseline_has():
    usual, other = log("coupon has expired", range(0, 200, 40)), log("no rate", range(0, 200, 40))
    assert names_of({"api.log": usual}, {"api.log": usual}) == []
    assert "never does in the baseline" in suspects_of({"api.log": other}, {"api.log": usual})[0][2]
    surge = log("coupon has expired", range(0, 200, 3))
    assert "against 2.5%" in suspects_of({"api.log": surge}, {"api.log": usual})[0].reason


def test_a_previous_containers_last_words_are_told():
    data = (log() + CRASH).encode()
    file = EvidenceFile("cmd_002", data, "kubectl logs api-x2lqp --previous", "api-x2lqp")
    (suspect,) = suspects_of([file, *evidence({"web.log": log()})])
    assert suspect.reason == "its log ends with \"KeyError: 'region'\""


def test_any_text_with_an_error_has_a_suspect_when_it_is_alone():
    text = "Compiling\nsrc/a.c:3:1: error: unknown type name 'foo'\nDone\n"
    assert "unknown type name" in suspects_of({"build.txt": text})[0].reason
    assert names_of({"build.txt": text, "api.log": log()}) == []


@pytest.mark.parametrize(("fault", "told"), [("errors", "502|pool"), ("slow", "rose"), ("", "")])
def test_a_logs_findings_are_its_problems(fault, told):
    text = "\n".join(service_log(fault, count=800))
    reasons = [one.reason for one in suspects_of({"api.log": text})]
    assert [any(word in one for word in told.split("|")) for one in reasons] == [True] * bool(fault)


def test_a_message_that_the_baseline_has_is_missed():
    usual = log().replace("handled job 1", "sent receipt 1")
    (suspect,) = suspects_of({"api.log": log()}, {"api.log": usual})
    assert suspect.reason.startswith('it no longer logs "sent receipt')


def test_a_step_of_a_request_that_is_skipped_names_the_service_that_owes_it():
    def steps(skipped):
        def lines(milliseconds, message, seconds):
            return "".join(
                f"2031-03-14T09:00:{n:02}.{milliseconds}Z INFO {message}\n" for n in seconds
            )

        done = range(60 - skipped)
        return {
            "web.log": lines(100, "asking for a quote", range(60)),
            "rates.log": lines(200, "found the rate", done),
            "audit.log": lines(300, "stored the quote", done),
        }

    (suspect,) = suspects_of(steps(20), steps(0))
    assert suspect.name == "rates"
    assert "only 40 times for 60 of web's" in suspect.reason
    assert names_of(steps(3), steps(0)) == []
