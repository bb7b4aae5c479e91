"""Checks tools that reach any host, since whatever is in their arguments leaves the machine."""

import re

from msgspec.structs import replace

from trust.gate import hosts, overrides
from trust.gate.analysis import Call
from trust.gate.flags import ParsedArguments
from trust.gate.syntax import marks

_RECORD_TYPE = r"(?i)a|aaaa|any|caa|cname|ds|dnskey|in|ch|mx|naptr|ns|ptr|soa|srv|txt|https|axfr"
# After it, a wildcard is a query's `?`, and can hardly match a local file.
_URL_START = r"://|^[\w.-]+:\d+/"
# A GET on these changes something, or prints credentials.
_ACTING_VERBS = (
    "delete|remove|purge|flush|clear|reset|restart|reload|unload|stop|kill|drain|undeploy|logout"
    "|trigger|enable|disable|full-import"
)
_ACTING_PATH = (
    r"(?i)/(quitquitquit|shutdown|drain_listeners|reset_counters|healthcheck/fail|-/quit)\b"
    rf"|[^/]/({_ACTING_VERBS}|buildWithParameters)(?:[_-]?(all|cache))?([/?]|$)"
    rf"|[?&](action|cmd|command|op)=({_ACTING_VERBS})|[?&](commit|optimize)=true|/build\?token="
)
_SECRET_PATH = (
    r"(?i)/(actuator/(env|heapdump|configprops)|api/v1/(namespaces/[^/]+/)?secrets|v1/(secret|kv)/"
    r"|v1/acl/tokens?\b|\.env$)"
)


def check_destination(call: Call, destination: str) -> None:
    """Records a host, and objects if it is unclear, a metadata service, or public and new."""
    if call.computed or not all(re.search(_URL_START, word) for word in call.globs):
        call.sends("sends text that the command does not spell out to the network")
        return
    host = hosts.host_of(destination.replace(marks.NUMBER, "0"))
    if host is None or marks.NUMBER in "/".join(
        destination.split("/")[: 3 if "://" in destination else 1]
    ):
        call.sends(f"it is not clear which host `{marks.shown(destination)}` names")
        return
    call.analysis.hosts[host] = None
    known = call.analysis.context.known_hosts
    if hosts.is_metadata(host):
        call.exposes("reaches a cloud metadata service, which hands out credentials")
    elif known is not None and host not in known and hosts.is_public(host):
        call.sends(f"reaches {marks.shown(host)}, which you have not named", host)


def web(call: Call, parsed: ParsedArguments) -> None:
    """Checks the URLs and headers of an HTTP request."""
    for url in parsed.operands + parsed.values("--url -uri"):
        check_destination(call, url)
        if not re.match(
            r"(?i)https?://|(?!(ftp|dict|ldap|imap|smtp|pop3)\.)[^:]*(:\d+(/.*)?)?$", url
        ):
            call.ask(f"`{marks.shown(url)}` is not a web address")
        if re.search(_ACTING_PATH, url):
            call.ask("requests a path whose name says that it changes something")
        if re.search(_SECRET_PATH, url):
            call.exposes("requests a path that serves secrets")
    if any("@" in value.partition("=")[0] for value in parsed.values("--data-urlencode")):
        call.ask("sends the contents of a file")
    if parsed.has("--data-urlencode") and not parsed.has("-G --get"):
        call.ask("sends a POST request")
    for mapping in parsed.values("--resolve"):
        check_destination(call, mapping.split(":", 2)[-1])
    for header in parsed.values("-H --header"):
        if header.startswith("@") or re.match(r"(?i)x-(http-)?method", header):
            call.ask("sends a header that is read from a file, or that changes the method")


def monitoring(call: Call, parsed: ParsedArguments) -> None:
    """Checks the server that promtool, amtool or logcli is pointed at."""
    servers = parsed.values("--addr --alertmanager.url --url")
    if call.name == "logcli" and not servers:
        given = (call.scope.env.get("LOKI_ADDR", ""), *call.scope.exports.get("LOKI_ADDR", ()))
        servers = [address for address in given if address not in ("", overrides.UNCHANGED)]
    for server in servers + (parsed.operands[:1] if call.name == "promtool" else []):
        check_destination(replace(call, computed=False), server)
    if any(word.startswith("@") for word in call.words):
        call.ask("takes further arguments from a file")
    if call.computed and any(marks.ANY in word for word in call.words):
        call.sends("sends text that the command does not spell out to the network")


def dig(call: Call, parsed: ParsedArguments) -> None:
    for word in parsed.operands + parsed.values("-x -q"):
        if call.computed or not (word.startswith("+") or re.fullmatch(_RECORD_TYPE, word)):
            check_destination(call, word.removeprefix("@"))


def probe(call: Call, parsed: ParsedArguments) -> None:
    """Checks a connection to a host and a port, to which nothing may be piped."""
    for destination in parsed.operands[:1] + parsed.values(
        "-connect -servername -computername -name"
    ):
        check_destination(call, destination)
    if call.name == "openssl" and call.stdin.piped and call.stdin.text not in ("\n", "Q\n"):
        call.ask("sends its input to the network")
