import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.differences import changes_of, difference_of

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  resourceVersion: "81231"
  creationTimestamp: "2031-03-14T02:00:00Z"
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: app
        image: shop:2.4.1
        args:
        - --workers=4
        env:
        - name: POOL
          value: "20"
      - name: proxy
        image: envoy:1.30
"""
DESCRIBED = """\
Name:         shop-7d9f8b6c5-x7k2p
Start Time:   Fri, 14 Mar 2031 02:00:00 +0000
Labels:       app=shop
              tier=web
IP:           10.1.2.3
Containers:
  app:
    Container ID:   containerd://5f1c0e7a9d0b4c52
    State:          Running
    Restart Count:  0
    Limits:
      memory:  512Mi
"""
PODS = """\
NAME                    READY   STATUS    RESTARTS      AGE
cart-5c6b7d8f9-qwxzp    1/1     Running   2 (5h ago)    3d4h
shop-7d9f8b6c5-x7k2p    1/1     Running   0             41m
"""
NGINX = "http {\n  server {\n    listen 80;\n    keepalive_timeout 65s;\n  }\n}\n"
SERVICES = {"services": [{"name": "db", "port": 5432}, {"name": "mq", "tls": {"on": True}}]}
TWO_DOCUMENTS = f"{DEPLOYMENT}---\n{DEPLOYMENT.replace('shop', 'cart').replace(': 3', ': 2')}"
CONTAINER = "spec.template.spec.containers[app]"


@pytest.mark.parametrize(
    ("text", "old", "new", "key"),
    [
        ("replicas: 3\n", "3", "0", "replicas"),
        (DEPLOYMENT, "shop:2.4.1", "shop:2.4.2", f"{CONTAINER}.image"),
        (DEPLOYMENT, '"20"', '"2"', f"{CONTAINER}.env[POOL].value"),
        (DEPLOYMENT, "--workers=4", "--workers=1", f"{CONTAINER}.args[0]"),
        (DESCRIBED, "512Mi", "256Mi", "Containers.app.Limits.memory"),
        (DESCRIBED, "web", "api", "Labels.tier"),
        (DESCRIBED, "10.1.2.3", "10.1.2.4", "IP"),
        (json.dumps(SERVICES), "5432", "5433", "services[db].port"),
        (json.dumps(SERVICES, indent=2), "true", "false", "services[mq].tls.on"),
        ("[client]\nport = 1\n[mysqld]\nport = 3306\n", "3306", "3307", "mysqld.port"),
        ("export A=1\nDB_HOST=db-a\n", "db-a", "db-b", "DB_HOST"),
        ("vm.swappiness = 60\nnet.core.somaxconn = 4096\n", "4096", "128", "net.core.somaxconn"),
        ("maxmemory 1073741824\nport 6379\n", "1073741824", "1879048192", "maxmemory"),
        ("backup_at: 03:00\n", "03:00", "04:00", "backup_at"),
        ("window: 03:00:00\n", "03:00:00", "04:00:00", "window"),
        ("retention   30d\n", "30d", "7d", "retention"),
        ("max_age: 30d\nserver_id: 7\n", "7", "8", "server_id"),
        ("notAfter=Mar  1 12:00:00 2032 GMT\n", "Mar  1 12:00:00 2032 GMT", "never", "notAfter"),
        ("requests==2.31.0\nrich==14.0\n", "2.31.0", "2.32.0", "requests"),
        (NGINX, "65s", "75s", "http.server.keepalive_timeout"),
        ("name,size\nalpha,17\nbeta,3\n", "17", "90", "alpha size"),
        ("| max_connections | 151 |\n| port | 1 |\n", "151", "90", "max_connections"),
    ],
)
def test_a_changed_setting_is_shown_with_its_path(text, old, new, key):
    old_value = " ".join(old.split())
    assert changes_of(text, text.replace(old, new)) == [f"{key}: {old_value} → {new}"]


def test_documents_and_items_are_found_by_name_wherever_they_stand():
    shop, cart = TWO_DOCUMENTS.replace("replicas: 2", "replicas: 0").split("---\n")
    found = difference_of(TWO_DOCUMENTS, f"{cart}---\n{shop}")
    assert [(one.text, one.line) for one in found.changes] == [
        ("Deployment/cart.spec.replicas: 2 → 0", 8)
    ]
    assert found.set_aside == ["the order of lines"]


def test_keys_that_come_and_go():
    assert changes_of("a: 1\nb:\n  c: 2\n", "a: 1\nd: 4\n") == ["b is gone: c: 2", "d is new: 4"]


def test_the_cells_of_a_row_are_compared_by_its_name():
    later = PODS.replace("7d9f8b6c5-x7k2p    1/1", "6b7c8d9f4-zzbcd    0/1")
    later = later.replace("0             41m", "57 (2m ago)   12m").replace("3d4h", "3d5h")
    assert changes_of(PODS, later) == [
        "shop-6b7c8d9f4-zzbcd READY: 1/1 → 0/1",
        "shop-6b7c8d9f4-zzbcd RESTARTS: 0 → 57 (2m ago)",
    ]
    assert changes_of(PODS, PODS.rpartition("shop")[0]) == [
        "shop-7d9f8b6c5-x7k2p is gone: 1/1 Running 0 41m"
    ]


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("web 1/1 Running 0", "web 0/1 Running 57", "web: 1/1 Running 0 → 0/1 Running 57"),
        ("1/1 Running 0", "0/1 Running 57", "line 1: 1/1 Running 0 → 0/1 Running 57"),
        ("200", "503", "line 1: 200 → 503"),
        ("the job exited with code 1", "the job exited with code 137", "code: 1 → 137"),
        ("built the image in 2.1 s", "built the image in 95.3 s", "2.1 s → 95.3 s"),
        ("error[E0308]: see below", "error[E0502]: see below", "E0308"),
        ("✓ refunds", "✕ refunds", "✕ refunds"),
        ("db", "cd", "+ cd"),
    ],
)
def test_plain_text_is_compared_too(before, after, shown):
    assert shown in changes_of([before], [after])[0]


@pytest.mark.parametrize(
    ("before", "after", "set_aside"),
    [
        (PODS, PODS.replace("41m", "2h1m").replace("5h ago", "6h ago"), ["ages"]),
        (PODS, PODS.replace("x7k2p", "bcdfg"), ["the suffixes of pods"]),
        (DEPLOYMENT, DEPLOYMENT.replace("81231", "9").replace("T02", "T07"), ["ids", "times"]),
        ("a = 1\n", "# why\na=1\n", ["comments"]),
        ("a\nb\n", "b\na\n", ["the order of lines"]),
        ("a: 1\n", "a:  1\n\n", ["spacing and punctuation"]),
        ("a: 1\n", "\ufeffa: 1\r\n", ["colours, line ends and encodings"]),
        ("Jan  4 03:00:00 served in 901 ms\n", "Feb 16 11:22:33 served in 1.2 s\n", ["durations"]),
        (json.dumps(SERVICES), json.dumps(SERVICES, indent=4), ["spacing and punctuation"]),
    ],
)
def test_what_moves_by_itself_is_named_and_is_no_change(before, after, set_aside):
    found = difference_of(before, after)
    assert (found.has_changes, found.is_identical, found.set_aside) == (False, False, set_aside)


def test_a_replaced_pod_has_an_address_of_its_own():
    later = DESCRIBED.replace("x7k2p", "b2c4d").replace("10.1.2.3", "10.1.9.9").replace("5f1", "e")
    assert changes_of(DESCRIBED, later) == []


def test_measurements_that_moved_a_little_come_last():
    heading = "Filesystem  Size  Used  Use%  Mounted on\n"
    before = f"{heading}/dev/sda1   50G   11G   22%   /\n/dev/sdb1   200G  82G   41%   /data\n"
    after = before.replace("11G", "12G").replace("82G ", "196G").replace("41%", "98%")
    assert [(one.text, one.is_minor) for one in difference_of(before, after).changes] == [
        ("/data Used: 82G → 196G", False),
        ("/data Use%: 41% → 98%", False),
        ("/ Used: 11G → 12G", True),
    ]


def test_one_edit_in_a_long_list_of_like_lines():
    rules = [f"allow 10.0.{n // 200}.{n % 200};" for n in range(1000)]
    edited = [*rules[:700], "allow 10.9.9.9;", *rules[701:]]
    assert changes_of(rules, edited) == ["allow: 10.0.3.100 → 10.9.9.9"]


def test_a_long_value_is_shown_where_it_differs():
    (text,) = changes_of([f"opts: {'x' * 300} -Xmx4g"], [f"opts: {'x' * 300} -Xmx1g"])
    assert "-Xmx4g → …" in text and text.endswith("-Xmx1g")


def test_binary_files_are_not_called_alike():
    found = difference_of("\0\1\2" * 99, "\0\1\3" * 99)
    assert not found.is_identical and "binary" in found.caveats[0]


LINES = st.lists(st.text(' -:=[]{}"#,aB1.\t', max_size=12), max_size=8)


@given(LINES, LINES)
def test_only_the_same_text_is_identical_and_all_else_is_accounted_for(before, after):
    found = difference_of(before, after)
    assert found.is_identical == (before == after)
    assert found.is_identical or found.has_changes or found.set_aside
