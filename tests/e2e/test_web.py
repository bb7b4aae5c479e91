"""The live page's server, over HTTP. tests/rigs/test_web_page.py has the page in a browser."""

import hmac
import os
import re
import shutil
import socket
import time

import psutil

from tests.support.incident import HOSTILE
from tests.support.program import ROOT
from tests.support.web import WebProcess, all_lines, fetch, lines_reply

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
EXPORTED = "plain-words-that-look-like-no-secret"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_only_the_holder_of_the_link_is_served_and_only_reads(shello, tmp_path):
    (tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    (tmp_path / "browser").chmod(0o755)
    with WebProcess(shello.env | {"BROWSER": str(tmp_path / "browser")}) as web:
        page = fetch(web.link)
        assert page.status == 200 and "None yet" in page.text
        assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
        assert fetch(web.link, **{"If-None-Match": page.headers["ETag"]}).status == 304
        for name in re.findall(r'"(static/[\w.]+)"', page.text):
            assert fetch(web.link + name).status == 200
        processes = [root := psutil.Process(web.process.pid), *root.children()]
        sockets = [one for process in processes for one in process.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}

        wrong = "/", "/static/web.css", "/latest", f"/{web.token[:-1]}/", f"/{web.token}x/", "/%ff"
        assert {fetch(web.origin + path).status for path in wrong} == {403}
        assert fetch(web.origin + "/", "POST").status == 403
        for host in "evil.example", "127.0.0.1.evil.example", "":
            assert fetch(web.link, Host=host).status == 403
        assert fetch(web.link, Host="127.0.0.1:8000").status == 200  # through a tunnel
        assert {fetch(web.link, method).status for method in ("POST", "PUT", "DELETE")} == {405}
        missing = "static/../routes.py", "static/%2e%2e%2froutes.py", "nothing", "latest"
        assert {fetch(web.link + path).status for path in missing} == {404}

        opened = tmp_path / "opened"
        ticket = wait_until(lambda: opened.exists() and opened.read_text().strip())
        assert web.token not in ticket
        assert fetch(ticket).headers["Location"] == web.link
        assert fetch(ticket).status == 403

        proof = fetch(web.origin + "/", **{"Shello-Challenge": "abc"}).headers["Shello-Proof"]
        assert proof == hmac.digest(web.token.encode(), b"abc", "sha256").hex()


def test_a_link_outlives_a_restart_but_not_its_port_or_its_time(shello, home):
    with WebProcess(shello.env, "--no-open") as first:
        assert fetch(first.link).status == 200
    (stored,) = (home / ".shello_cli/web").iterdir()
    assert stored.stat().st_mode & 0o077 == 0
    with WebProcess(shello.env, "--no-open") as again:
        assert again.link == first.link
    with socket.create_server(("127.0.0.1", int(stored.name))), WebProcess(shello.env) as moved:
        assert moved.token != first.token and fetch(moved.link).status == 200
    for path in stored.parent.iterdir():
        os.utime(path, (0, time.time() - 13 * 3600))
    with WebProcess(shello.env, "--no-open") as later:
        assert later.token not in (first.token, moved.token)


def test_a_conversation_is_shown_live_and_masked(shello, tmp_path):
    log = [f"2027-01-02T03:{n // 60:02}:{n % 60:02}Z INFO [job] step {n + 1}" for n in range(600)]
    log[299] += f" with {TOKEN} and {EXPORTED} {HOSTILE}"
    (tmp_path / "app.log").write_text("\n".join(log) + "\n")
    (tmp_path / ".env").write_text("COLOUR=aubergine\n")
    terminal = shello.repl()
    link = terminal.run("/web").split()[0]
    assert "Nothing has happened yet" in fetch(link).text
    terminal.run(f" export API_TOKEN={EXPORTED}")
    terminal.run("cat app.log")
    terminal.run("cat .env")
    assert terminal.run("/web").split()[0] == link

    with WebProcess(shello.env, "latest", "--no-open") as web:  # it never saw the export
        assert web.conversation == link.rpartition("/")[2]
        lines = all_lines(web.link, "cmd_001")
        assert list(lines) == list(range(1, 601)) and lines[17] == log[16]
        assert lines[300].count("[masked") == 2 and lines[300].endswith(HOSTILE)
        for secret in TOKEN, TOKEN[:9], EXPORTED[:9]:
            assert all_lines(web.link, "cmd_001", find=secret) == {}
        assert list(all_lines(web.link, "cmd_001", find="[JOB] step 60")) == [60, 600]
        assert list(all_lines(web.link, "cmd_001", find="p (7|9)$", regex=True)) == [7, 9]
        window = {"since": 1798858860, "until": 1798858862}  # 03:01:00 to 03:01:02
        assert list(all_lines(web.link, "cmd_001", **window)) == [61, 62, 63]

        def refusal(cache_id, **query):
            reply = lines_reply(web.link, cache_id, **query)
            return f"{reply.status} {reply.text}"

        assert refusal("cmd_002", find="aub").startswith("404 cmd_002 is withheld")
        assert refusal("2").startswith("404 There is no 2 ")
        assert refusal("cmd_001", find="(", regex=True).startswith("400 Bad grep pattern")
        assert refusal("cmd_001", start=-1).startswith("400 ")

        terminal.enter("sed -n 300p app.log; echo '<i>'; read -r")
        wait_until(lambda: "&lt;i&gt;" in fetch(web.link).text)
        assert refusal("cmd_003").startswith("409 cmd_003 is still running")
        assert wait_until(lambda: all_lines(link, "cmd_003"))[1] == lines[300]
        terminal.run("")
        assert all_lines(web.link, "cmd_003")[1] == lines[300]

        shutil.copytree(ROOT / "examples/outage", tmp_path / "outage")
        with (tmp_path / "outage/pods.yaml").open("a") as pods:
            pods.write(f"# noted: {EXPORTED}\n")
        cited = re.search(r"\[(cmd_\d+):\d+\] reason: OOMKilled", terminal.run("/triage outage"))
        (noted,) = all_lines(web.link, cited[1], find="# noted").values()
        assert noted.startswith("# noted: [masked")

        job = re.search(r"[0-9a-f]{12}", terminal.run("/schedule every 1m for 2m true"))[0]
        for page in fetch(web.link).text, fetch(web.home + "/").text:
            assert f'href="./{job}"' in page and "cat app.log" in page
            assert not re.search(f"{TOKEN}|{EXPORTED}|aubergine|<i>|<img", page)
        terminal.run(f"/jobs cancel {job}")
        wait_until(lambda: "cancelled</b>" in fetch(web.link).text)

        terminal.enter("cat app.log; read -r")
        terminal.wait_until(lambda: "running</span>" in fetch(web.link).text)
        terminal.close()
        last = max(re.findall(r"output=(cmd_\d+)", fetch(web.link).text))
        assert "withheld: Shello was killed" in refusal(last)
