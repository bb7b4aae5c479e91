"""Stand-ins for Slack's incoming webhooks, Telegram's sendMessage and a plain webhook.

They follow each service's API documents, and refuse what those say it refuses.

with ChannelServer("slack") as slack:
    shello.write_settings(settings_for(team=slack))
    ...
    assert "Failing" in slack.wait_for("Failing")["text"]
"""

import contextlib
import json
import re
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

SECRET = "Zq8vK2mWx7Lp4Rt9Yb3Nc6Hd"
BOT_TOKEN = f"7301945:{SECRET}"
CHAT_ID = 4815162342
PATIENCE = 60


class ChannelServer:
    def __init__(self, kind="webhook"):
        self.kind = kind
        self.messages = []  # the bodies that were accepted
        self.tries = []  # the time and the headers of every request
        self.replies = deque()  # (status, body, headers), given before any message is accepted
        self.is_down = False
        self.answering = threading.Event()
        self.answering.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.channel = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.path = {
            "slack": f"/services/T0001/B0001/{SECRET}",
            "telegram": f"/bot{BOT_TOKEN}/sendMessage",
            "webhook": f"/hooks/{SECRET}",
        }[kind]
        self.url = self.address + self.path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def config(self):
        if self.kind == "telegram":
            return {"type": "telegram", "url": self.address, "token": BOT_TOKEN, "chat_id": CHAT_ID}
        return {"type": self.kind, "url": self.url}

    @property
    def texts(self):
        return [message["text"] for message in self.messages]

    def wait_for(self, text):
        """Returns the first message that holds the text."""
        deadline = time.monotonic() + PATIENCE
        while not (found := [one for one in self.messages if text in one["text"]]):
            assert time.monotonic() < deadline, f"never got {text!r} in {self.texts}"
            time.sleep(0.02)
        return found[0]

    def limit_rate(self, seconds):
        """Answers the next request as the service does when its rate limit is passed."""
        if self.kind == "telegram":
            said = f"Too Many Requests: retry after {seconds}"
            self.replies.append(telegram_error(429, said, retry_after=seconds))
        else:
            self.replies.append((429, "rate_limited", {"Retry-After": str(seconds)}))

    def answer(self, path, headers, raw):
        self.tries.append((time.time(), headers))
        self.answering.wait()
        if self.is_down:
            return 503, "<html>Service Unavailable</html>", {}
        if self.replies:
            return self.replies.popleft()
        body = json.loads(raw)
        check = {"slack": _slack, "telegram": _telegram, "webhook": _webhook}[self.kind]
        reply = check(path, path == self.path, body)
        if reply[0] < 300:
            self.messages.append(body)
        return reply


def settings_for(**channels):
    configs = {name: getattr(one, "config", one) for name, one in channels.items()}
    return json.dumps({"notify": configs})


def end_processes_of(home):
    """Kills the jobs and senders that a test has left, and first the watchdogs that guard them."""
    mine = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_helper = {"_job", "_send"} & set(process.cmdline())
            if is_helper and process.environ().get("HOME") == str(home):
                mine.append(("--crashed" not in process.cmdline(), process))
    for _, process in sorted(mine, key=lambda pair: pair[0]):
        with contextlib.suppress(psutil.Error):
            process.kill()
    psutil.wait_procs([process for _, process in mine], timeout=0.2)


def telegram_error(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return status, json.dumps(body | ({"parameters": parameters} if parameters else {})), {}


def slack_markup(body):
    """Returns what Slack would make more of than text: mentions, links, previews and styles."""
    text = body["text"]
    found = re.findall(r"<[^>]*>", text)
    found += re.findall(r"@\w+", text) if body.get("link_names") else []
    found += re.findall(r"\*\S+\*|`\S+`", text) if body.get("mrkdwn", True) else []
    is_plain = body.get("parse") == "none" and not body.get("unfurl_media", True)
    return found + ([] if is_plain else re.findall(r"https?://\S+", text))


def telegram_markup(body):
    """Returns what Telegram would find in a message by itself, outside code."""
    units = body["text"].encode("utf-16-le")
    for entity in body.get("entities", ()):
        if entity["type"] in ("pre", "code"):
            start, size = 2 * entity["offset"], 2 * entity["length"]
            units = units[:start] + bytes(size) + units[start + size :]
    found = re.findall(r"@\w+|https?://\S+|(?<!\S)[/#]\w+", units.decode("utf-16-le"))
    return found + ([body["parse_mode"]] if "parse_mode" in body else [])


def _slack(path, is_known, body):
    if not is_known:
        return 404, "no_service", {}
    return (200, "ok", {}) if body.get("text") else (400, "no_text", {})


def _telegram(path, is_known, body):
    if not is_known:
        return telegram_error(401, "Unauthorized")
    if body.get("chat_id") != CHAT_ID:
        return telegram_error(400, "Bad Request: chat not found")
    length = len(body["text"].encode("utf-16-le")) // 2
    if not 0 < length <= 4096:
        return telegram_error(
            400, f"Bad Request: message {'is too long' if length else 'is empty'}"
        )
    if any(one["offset"] + one["length"] > length for one in body.get("entities", ())):
        return telegram_error(400, "Bad Request: can't parse entities")
    return 200, json.dumps({"ok": True, "result": {"message_id": 1, "text": body["text"]}}), {}


def _webhook(path, is_known, body):
    return (204, "", {}) if is_known else (404, f"Cannot POST {path}", {})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        status, body, headers = self.server.channel.answer(self.path, self.headers, raw)
        with contextlib.suppress(OSError):  # the sender has been killed
            self.send_response(status)
            for name, value in {"content-length": len(body.encode()), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
