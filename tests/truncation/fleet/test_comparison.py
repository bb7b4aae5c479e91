import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.fleet_logs import POOL_ERROR, service_log
from truncation import OutputCache
from truncation.fleet import (
    MaskedOutputs,
    Member,
    PeerReader,
    compare_fleet,
    compare_parts,
    digest_fleet,
    digest_parts,
    merge_by_time,
)
from trust import Masker


@pytest.fixture
def cache(tmp_path):
    return OutputCache(tmp_path / "cache")


def sources_of(cache):
    return MaskedOutputs(lambda cache_id: cache.open("c", cache_id), Masker(b"key").stream)


def member(name, output, cache=None, code=0):
    data = output if isinstance(output, bytes) else output.encode()
    reader, cache_id = PeerReader(name, peers=200), ""
    reader.feed(data)
    if cache:
        with cache.writer("c") as writer:
            writer.write(data)
        cache_id = writer.id
    printed = reader.finish()
    return Member(name, f"exit code {code}", bool(code), cache_id, printed, printed.lines)


def odd_ones(outputs):
    comparison = compare_fleet([member(f"web-{n}.example.org", o) for n, o in enumerate(outputs)])
    groups = (group for group in comparison.different if not group.is_occasional)
    names = (one.name for group in groups for one in group.members)
    return sorted(int(re.search(r"\d+", name)[0]) for name in names)


def digest_of(outputs, cache, budget=8000):
    members = [member(f"web-{n}", output, cache) for n, output in enumerate(outputs)]
    return digest_fleet(compare_fleet(members), sources_of(cache), budget=budget, noun="host")


def df(chance, used=None):
    used = used or chance.randrange(35, 70)
    return (
        "Filesystem      Size  Used Avail Use% Mounted on\n"
        f"/dev/nvme0n1p1   50G   {chance.randrange(9, 14)}G   38G  {chance.randrange(20, 28)}% /\n"
        f"tmpfs           3.9G  {chance.choice(('900K', '1.1M', '1.4M'))}  3.9G   1% /run\n"
        f"/dev/nvme1n1    200G  {used * 2}G  {200 - used * 2}G  {used}% /data\n"
    )


def uptime(chance, load=None):
    up = chance.choice(("1 day,  3:04", "41 days, 12:55", "7 days, 4 min", "3:17"))
    users = chance.choice(("1 user", "1 user", "2 users", "0 users"))
    loads = ", ".join(f"{load or chance.uniform(0, 0.9):.2f}" for _ in range(3))
    return f" 03:1{chance.randrange(10)}:07 up {up},  {users},  load average: {loads}\n"


def free(chance, available=None):
    left = available or chance.randrange(7000, 11000)
    return f"       total   used   available\nMem:   15900   {15900 - left}   {left}\n"


def status(chance, state="active (running)"):
    ago = chance.choice(("3 days", "2 weeks 1 day", "5h 12min", "40s"))
    day = chance.choice(("Mon 2026-12-28", "Fri 2027-01-01"))
    return (
        "shop.service\n"
        f"   Active: {state} since {day} 0{chance.randrange(10)}:11:52 UTC; {ago} ago\n"
        f" Main PID: {chance.randrange(300, 4_000_000)} (shop)\n"
        f"   Memory: {chance.uniform(200, 400):.1f}M\n"
        f"Invocation: {chance.getrandbits(128):032x}\n"
    )


def workers(chance, count=4):
    rows = (f"{chance.randrange(2, 32000):>7} www  shop-worker\n" for _ in range(count))
    return "    PID USER COMMAND\n" + "".join(rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("output", "fault"),
    [(df, 98), (uptime, 31.5), (free, 120), (status, "failed (Result: oom-kill)"), (workers, 3)],
)
def test_a_fault_stands_out_and_ordinary_scatter_does_not(output, fault, seed):
    chance = random.Random(seed)
    outputs = [output(chance) for _ in range(30)]
    assert odd_ones(outputs) == []
    outputs[11] = output(chance, fault)
    assert odd_ones(outputs) == [11]


@pytest.mark.parametrize("size", [2, 3, 20])
@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("nginx version: nginx/1.24.0", "nginx version: nginx/1.22.1"),
        ("6.1.0-18-amd64", "6.1.0-17-amd64"),
        ("OpenSSL 1.1.1w", "OpenSSL 1.1.1f"),
        ("Ubuntu 22.04 LTS", "Ubuntu 20.04 LTS"),
        ("200", "503"),
        ("HTTP/1.1 200 OK", "HTTP/1.1 204 OK"),
        ("active", "inactive"),
        ("max_connections = 200", "max_connections = 100"),
        ('{"ready":true,"replicas":3}', '{"ready":false,"replicas":3}'),
        (f"{'1f' * 16}  /etc/shop.conf", f"{'2e' * 16}  /etc/shop.conf"),
        ("nameserver 10.0.0.2", "nameserver 10.0.0.3"),
        ("nameserver fd00::53", "nameserver fd00::54"),
        ("default via 10.0.0.1 dev eth0", "default via 10.0.0.1 dev eth1"),
        ("port 8080", "port 8081"),
        ("commit a9f5c01", "commit b7e3d22"),
        ("memory: 512Mi", "memory: 256Mi"),
        ("work_mem = 12MB", "work_mem = 13MB"),
        ("retention 30d", "retention 7d"),
        ("maxmemory 1073741824", "maxmemory 1610612736"),
        ("notAfter=Mar  1 12:00:00 2027 GMT", "notAfter=Jan  9 08:30:00 2027 GMT"),
        ("pool min=5 max=100 idle=10 queue=50", "pool min=5 max=80 idle=10 queue=50"),
        ("a\nb\n", "a\n"),
        ("ok", ""),
    ],
)
def test_what_is_a_difference(usual, odd, size):
    assert odd_ones([usual] * (size - 1) + [odd]) == [size - 1]


@pytest.mark.parametrize(
    "line", ["shared_buffers = {}12MB", "nameserver 10.0.0.{}", "commit a9f{}c"]
)
def test_a_value_on_which_most_agree_is_no_id(line):
    assert odd_ones([line.format(n) for n in (5, 5, 4)]) == [2]
    assert odd_ones([line.format(n) for n in (5, 6, 4)]) == []


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("output", [df, free, status, workers])
def test_two_healthy_machines_are_alike(output, seed):
    chance = random.Random(seed)
    assert odd_ones([output(chance), output(chance)]) == []


@pytest.mark.parametrize("line", ["nameserver 10.0.0.{}", "shared_buffers = {}12MB", "ttl {}h"])
def test_an_even_split_is_a_difference(line):
    assert odd_ones([line.format(n) for n in (5, 5, 4, 4)]) == [2, 3]


def test_values_that_were_set_aside_are_quoted(cache):
    outputs = [f"web-{n} at 03:1{n}:00\nnameserver 10.0.0.{n}\n" for n in range(3)]
    text = digest_of(outputs, cache).text
    assert "web-1 has other values in 1 line:\n  [cmd_002:2] nameserver 10.0.0.1" in text


@pytest.mark.parametrize(
    ("errors", "lines", "figures"),
    [
        (4000, 2000, "has 4,000 (usual: 400) like"),
        (900, 100, "has 900 in 1,000 lines (usual: 400 in 10,400) like"),
        (0, 3000, "has none in 3,000 lines (usual: 400 in 10,400) like"),
    ],
)
def test_the_usual_count_is_one_that_the_others_have(cache, errors, lines, figures):
    def log(errors, lines):
        timed_out = "2027-01-02T03:00:00Z ERROR upstream timed out\n"
        return timed_out * errors + "2027-01-02T03:00:00Z INFO served a request\n" * lines

    assert figures in digest_of([log(400, 10_000)] * 3 + [log(errors, lines)], cache).text


def test_a_groups_figures_are_given_as_those_of_its_first(cache):
    logs = [service_log(n, 1000, errors=0.2 + n / 50 if n > 7 else 0) for n in range(10)]
    assert f"web-8 has {logs[8].count(b'ERROR')} (usual: 0)" in digest_of(logs, cache).text


def containers(cache, pods):
    members = [
        replace(member(pod, log, cache), name=f"{pod}/{part}", target=pod, part=part)
        for pod, logs in pods.items()
        for part, log in logs.items()
    ]
    return compare_parts(members)


def test_a_pod_is_alike_only_if_it_has_the_usual_containers_and_each_is_alike(cache):
    usual = {"proxy": "ready\n", "app": "serving\n"}
    pods = {
        "a": usual,
        "b": usual,
        "c": usual | {"app": "FATAL no disk\n"},
        "d": {"app": "serving"},
    }
    text = digest_parts(containers(cache, pods), sources_of(cache), budget=8000, noun="pod").text
    assert text.startswith("2 of 4 pods alike, 2 different.\n\nContainer app: 3 of 4 pods alike")
    assert re.search(r"c/app .*\n.*FATAL no disk", text)


def test_any_budget_holds_for_any_number_of_containers(cache):
    pods = {f"p{n}": {f"c{n // 2}": service_log(n, 80), "proxy": "ready\n"} for n in range(40)}
    pods["p39"]["c19"] = service_log(1, 80, odd=POOL_ERROR)
    parts = containers(cache, pods)
    for budget in (0, 100, 800, 3000, 8000):
        text = digest_parts(parts, sources_of(cache), budget=budget).text
        assert len(text) <= budget
    assert POOL_ERROR in text and re.search(r"Not shown: 10 more containers", text)


def test_the_digest_tells_identical_from_alike(cache):
    assert "Identical (2)" in digest_of(["took 15 ms"] * 2, cache).text
    assert "Alike (2)" in digest_of(["took 15 ms", "took 17 ms"], cache).text


def test_own_names_times_and_ids_are_no_difference():
    names = ["ash.example.org", "deploy@birch", "cedar"]
    said = ["ash ASH.example.org", "birch birch", "cedar Cedar"]
    members = [
        member(
            name, f"{words} at 10.0.0.{n} since Jan {n + 1} 0{n}:00:00, boot {n * 7919:08x}1\r\n"
        )
        for n, (name, words) in enumerate(zip(names, said, strict=True))
    ]
    assert len(compare_fleet(members).alike) == 3


@pytest.mark.parametrize("names", [("web1", "web2", "web3"), ("web", "db", "queue")])
@pytest.mark.parametrize("lead", ["", "2027-01-02T03:00:00Z INFO "])
def test_a_name_that_all_mention_is_no_difference(names, lead):
    def said(own):
        peers = "".join(f"{lead}peer {name} is reachable\n" for name in names)
        return f"{peers}{lead}this machine is {own}\n"

    assert len(compare_fleet([member(name, said(name)) for name in names]).alike) == 3


def test_disagreeing_about_who_leads_is_a_difference():
    leaders = {"web1": "web1", "web2": "web2", "web3": "web1", "web4": "web1"}
    comparison = compare_fleet([member(own, f"leader: {name}") for own, name in leaders.items()])
    assert [one.name for one in comparison.alike] == ["web1", "web3", "web4"]


def test_an_exit_code_alone_is_a_difference():
    comparison = compare_fleet([member(f"h{n}", "done", code=int(n == 2)) for n in range(4)])
    assert [[one.name for one in group.members] for group in comparison.different] == [["h2"]]


@pytest.mark.parametrize(
    "fault",
    [
        {"odd": POOL_ERROR},
        {"odd": "INFO configuration reloaded from disk"},
        {"version": "2.3.9"},
        {"errors": 0.05},
        {"slowness": 30},
        {"lines": 20},
        {"lines": 1},
    ],
)
def test_one_odd_log_among_replicas(fault):
    logs = [service_log(seed, 1000 + 50 * seed) for seed in range(15)]
    logs[4] = service_log(4, **fault)
    assert odd_ones(logs) == [4]


@pytest.mark.parametrize("lines", [300, 3000])
def test_replicas_with_background_errors_are_alike(lines):
    assert odd_ones([service_log(seed, lines) for seed in range(100, 125)]) == []


def test_a_rare_warning_is_a_difference_unless_many_logs_have_one_of_their_own():
    warnings = ["the disk is slow", "a client hung up", "the clock has drifted", "a lock was held"]
    logs = [service_log(seed, 1000) for seed in range(12)]
    logs[0] = service_log(0, 1000, odd=f"WARN {warnings[0]}")
    assert odd_ones(logs) == [0]
    logs[:4] = [service_log(n, 1000, odd=f"WARN {text}") for n, text in enumerate(warnings)]
    assert odd_ones(logs) == []


def test_an_error_is_found_among_lines_that_never_repeat():
    def log(seed):
        chance = random.Random(seed)
        words = ("".join(chance.choices("ghijklmnopqrstuvwxyz", k=9)) for _ in range(1500))
        return "".join(f"2027-01-02T03:00:00Z INFO indexed {word}\n" for word in words)

    logs = [log(seed) for seed in range(5)]
    logs[3] += f"2027-01-02T03:00:01Z {POOL_ERROR}\n"
    logs[1] += "2027-01-02T03:00:01Z WARN retrying the write\n" * 400
    assert odd_ones(logs) == [1, 3]


def test_one_flood_among_short_answers_does_not_hide_another_difference():
    outputs = ["version 1.2.3"] * 6 + ["version 1.2.4", service_log(1, 4000)]
    assert odd_ones(outputs) == [6, 7]


@given(st.binary(max_size=300), st.integers(1, 50))
def test_chunking_changes_nothing_and_equal_outputs_are_alike(data, size):
    reader = PeerReader("h", peers=200)
    for start in range(0, len(data), size):
        reader.feed(data[start : start + size])
    assert reader.finish() == member("h", data).output
    assert odd_ones([data] * 3) == []


def test_a_giant_line_keeps_the_numbers_of_later_ones(cache):
    usual = b"x" * 700_000 + b"\nfine\n"
    text = digest_of([usual, usual, usual + POOL_ERROR.encode()], cache).text
    assert f"[cmd_003:3] {POOL_ERROR}" in text


def test_the_digest_quotes_both_sides_and_says_which_lines_it_showed(cache):
    chance = random.Random(1)
    outputs = [df(chance) for _ in range(9)] + [df(chance, 98)]
    digest = digest_of(outputs, cache)
    assert digest.text.startswith("9 of 10 hosts alike, 1 different.")
    assert re.search(
        r"far higher \(98%\) \[cmd_010:4\] /dev/nvme1n1 .*\n.*\[cmd_001:4\]", digest.text
    )
    assert digest.shown["cmd_001"] == ((1, 4),) and digest.shown["cmd_010"] == ((4, 4),)
    assert digest.quoted["cmd_010"].startswith("4: /dev/nvme1n1")


def test_a_secret_is_compared_but_never_shown(cache):
    outputs = ["db_password = 73910428551"] * 3 + ["db_password = 99120463377"]
    text = digest_of(outputs, cache).text
    assert "1 different" in text
    assert not re.search("7391|9912", text)


def test_any_budget_holds_and_claims_only_what_it_shows(cache):
    chance = random.Random(2)
    words = ("".join(chance.choices("ghijklmnop", k=200)) for _ in range(60))
    members = [member(f"web-{n}", f"same\nerror: {w}\n", cache) for n, w in enumerate(words)]
    members += [member(f"ok-{n}", "same\n", cache) for n in range(5)]
    members += [Member(f"gone-{n}", f"reason {n % 20}", True) for n in range(100)]
    comparison = compare_fleet(members)
    for budget in (0, 10, 100, 400, 1500, 8000):
        digest = digest_fleet(comparison, sources_of(cache), budget=budget)
        assert len(digest.text) <= budget
        assert all(cache_id in digest.text for cache_id in digest.shown)
    for part in ("Identical (5)", "Also different", "Did not answer"):
        assert part in digest.text


def test_merging_goes_by_the_instant_and_keeps_traces_together(cache):
    logs = {
        "a": "2027-01-02T03:00:00.5Z one\n  at frame\n2027-01-02T03:00:02Z four",
        "bb": "2027-01-02T04:00:00.25+01:00 zero\n"
        "2027-01-02T04:00:01+01:00 password=hunter2hunter2\n",
    }
    ids = {name: member(name, log, cache).cache_id for name, log in logs.items()}
    lines = b"".join(merge_by_time(ids, sources_of(cache))).decode().splitlines()
    assert [line[:2] for line in lines] == ["bb", "a ", "a ", "bb", "a "]
    assert lines[2] == "a  |   at frame"
    assert "hunter2" not in lines[3]


def test_merging_long_logs_loses_nothing(cache):
    logs = [service_log(seed, 1500) for seed in range(3)]
    ids = {f"p{n}": member(f"p{n}", log, cache).cache_id for n, log in enumerate(logs)}
    merged = [line[5:] for line in b"".join(merge_by_time(ids, sources_of(cache))).splitlines()]
    assert merged == sorted(b"".join(logs).splitlines())
