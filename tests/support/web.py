"""Runs `shello web`, and asks it for pages."""

import http.client
import json
import shutil
import subprocess
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support.program import SHELLO


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


def fetch(url, method="GET", **headers):
    """Sends the path as it is, and follows no redirect."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=300)
    try:
        connection.request(method, url.partition(parts.netloc)[2], headers=headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


def lines_reply(link, cache_id, **query):
    return fetch(f"{link}/{cache_id}?{urlencode(query)}")


def all_lines(link, cache_id, **query):
    """Returns the lines by number, from every page, as the viewer would fetch them."""
    found, query = {}, {"start": 1} | query
    while query["start"]:
        reply = lines_reply(link, cache_id, **query)
        assert reply.status == 200, reply.text
        page = json.loads(reply.text)
        found |= {number: "".join(parts) for number, parts in page["lines"]}
        query["start"] = page["resume"]
    return found


class WebProcess:
    """`shello web`, which serves at `link` until it is stopped."""

    def __init__(self, env, *arguments):
        self.process = subprocess.Popen(
            [SHELLO, "web", *arguments], env=env, cwd=env["HOME"], stdout=subprocess.PIPE, text=True
        )
        self.link = self.process.stdout.readline().strip()
        self.home, _, self.conversation = self.link.rpartition("/")
        self.origin, _, self.token = self.home.rpartition("/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()


@contextmanager
def chromium():
    """Yields the system's Chromium, driven by Playwright, which can reach only 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    arguments = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
