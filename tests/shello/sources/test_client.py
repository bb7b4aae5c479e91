"""Where a source's credentials go, and what its failures say."""

import base64
import gzip
import socket
import ssl
import threading
from pathlib import Path

import pytest
import trustme
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from shello.errors import ShelloError, UsageError
from shello.settings import load_settings
from shello.settings.credentials import keys
from shello.sources import client
from shello.sources.errors import SourceError
from shello.sources.request import SourceRequest, ask_source
from tests.support.http_service import HttpService
from tests.support.settings import write_project, write_user
from tests.support.sources import ask, configure

TOKEN = 'gl/sa_9fK2"mQ7xVt4Lp8Z'
NAMES = {"status": "success", "data": ["up"]}


def names(url, env=None, **config):
    return ask({"type": "prometheus", "url": url, **config}, env=env, list="metrics").data


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@pytest.fixture
def service():
    with HttpService(lambda _: NAMES) as service:
        yield service


@pytest.mark.parametrize(
    ("config", "authorization"),
    [
        ({"token": "${MINE}"}, f"Bearer {TOKEN}"),
        ({"token": "ApiKey ${MINE}"}, f"ApiKey {TOKEN}"),
        ({"headers": {"Authorization": "Bearer ${MINE}"}}, f"Bearer {TOKEN}"),
        ({"username": "sam", "password": "${MINE}"}, basic(f"sam:{TOKEN}")),
    ],
)
def test_credentials_are_sent_and_never_come_back(service, config, authorization):
    def echo(request):
        return [request.headers["authorization"], TOKEN]

    service.answer = lambda request: {"status": "success", "data": echo(request)}
    shown = names(service.url, {"MINE": TOKEN}, **config).decode()
    service.answer = lambda request: (401, {"errors": echo(request)})
    with pytest.raises(SourceError, match=r"answered 401.*Check its credentials") as raised:
        names(service.url, {"MINE": TOKEN}, **config)
    assert service.received[0].headers["authorization"] == authorization
    for text in shown, str(raised.value):
        assert "[credential]" in text and authorization[-8:] not in text and "mQ7x" not in text


def test_a_login_in_the_address_and_a_password_that_is_a_plain_word(service):
    service.answer = lambda _: {"status": "success", "data": ["prometheus_build_info"]}
    assert names(service.url.replace("//", "//sam:prometheus@")) == b"prometheus_build_info\n"
    assert service.received[0].headers["authorization"] == basic("sam:prometheus")


def test_a_stored_credential_is_for_one_source_on_one_server(service, monkeypatch):
    monkeypatch.setattr(keys, "_stored", lambda: {service.url: "a model's"} | stored)
    stored = {f"{service.url} for the source other": "another's"}
    names(service.url)
    stored = {f"{service.url} for the source it": TOKEN}
    names(service.url)
    with HttpService(lambda _: NAMES) as moved:
        names(moved.url)
    sent = [one.headers.get("authorization") for one in service.received + moved.received]
    assert sent == [None, f"Bearer {TOKEN}", None]


def test_a_redirect_is_followed_only_on_the_same_server(service):
    service.answer = lambda r: NAMES if r.path == "/new" else (302, b"", {"location": "/new"})
    assert names(service.url, token=TOKEN) == b"up\n"
    assert service.received[1].headers["authorization"] == f"Bearer {TOKEN}"
    with HttpService(lambda _: NAMES) as other:
        service.answer = lambda _: (307, b"", {"location": f"{other.url}/login?state=private"})
        with pytest.raises(SourceError, match=f"another server: {other.url}. Nothing was sent"):
            names(service.url, token=TOKEN)
    assert not other.received


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, b"<html><title>Sign in</title>"), "did not answer as Prometheus does: Sign in"),
        ((200, {"hits": []}), "did not answer as Prometheus does"),
        ((200, b'{"status":"success","data":["u'), "did not answer as Prometheus does"),
        (
            (404, b"404 page not found\x1b[2J"),
            r"answered 404: 404 page not found \[2J. Check its url",
        ),
        ((422, {"status": "error", "error": "too many samples"}), "422: too many samples"),
        ((302, b"", {"location": "/again"}), "redirects in a circle"),
        ((302, b"", {"location": "http://h:port"}), "it cannot be"),
        ((200, b"{", {"content-length": 99}), "cannot be reached"),
        ((200, gzip.compress(b" " * 2_000_000), {"content-encoding": "gzip"}), "limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_failure_says(service, answer, message, monkeypatch):
    monkeypatch.setattr(client, "MAX_BYTES", 1_000_000)
    service.answer = lambda _: answer
    with pytest.raises(SourceError, match=message):
        names(service.url)


def test_a_server_that_is_down_or_silent(service):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SourceError, match=r"cannot be reached at http://127\.0\.0\.1"):
            names(f"http://127.0.0.1:{closed.getsockname()[1]}")
    released = threading.Event()
    service.answer = lambda _: released.wait()
    with pytest.raises(SourceError, match="did not answer in 1 s"):
        names(service.url, timeout=1)
    released.set()


def test_a_private_authority_and_a_client_certificate(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(ca := str(tmp_path / "ca.pem"))
    own = authority.issue_cert("sam").private_key_and_cert_chain_pem
    own.write_to_path(cert := str(tmp_path / "sam.pem"))
    with HttpService(lambda _: NAMES, tls) as service:
        assert names(service.url, ca_file=ca, cert_file=cert) == b"up\n"
        for config, message in [
            ({"cert_file": cert}, "set ca_file"),
            ({"ca_file": ca}, "cannot be reached"),
            ({"ca_file": "ca.pem"}, "relative path"),
            ({"ca_file": ca, "cert_file": ca}, "cert_file and key_file are not"),
        ]:
            with pytest.raises(ShelloError, match=message):
                names(service.url, **config)


def test_a_proxy_is_used_for_all_but_this_machine(service, monkeypatch):
    with HttpService(lambda _: NAMES) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        names(service.url)
        names("http://metrics.invalid")
    assert [one.headers["host"] for one in proxy.received] == ["metrics.invalid"]


def test_requests_to_aws_are_signed(service):
    env = {
        "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE",
        "AWS_SECRET_ACCESS_KEY": "s",
        "AWS_SESSION_TOKEN": "t",
    }
    config = {
        "type": "prometheus",
        "url": f"{service.url}/workspaces/ws-1",
        "aws_region": "eu-west-1",
    }
    ask(config, '{a=~"b c+*"}', env, list="labels")
    (sent,) = service.received
    signed = {name: text for name, text in sent.headers.items() if name.startswith("x-amz")}
    request = AWSRequest("GET", service.url + sent.path, signed, params=sent.params)
    request.context["timestamp"] = signed["x-amz-date"]
    signer = SigV4Auth(Credentials("AKIDEXAMPLE", "s", "t"), "aps", "eu-west-1")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert sent.headers["authorization"].endswith(signer.signature(text, request))
    with pytest.raises(SourceError, match="has no AWS credentials"):
        ask(config, "up")


def test_wrong_settings_name_their_key(service):
    with pytest.raises(UsageError, match=r"sources\.it\.token needs the variable NOPE"):
        names(service.url, token="${NOPE}")
    with pytest.raises(UsageError, match=r"sources\.it\.url is not set"):
        ask({"type": "prometheus"}, "up")
    with pytest.raises(UsageError, match="did you mean prometheus"):
        configure(it={"type": "promethus"})
    assert not service.received


def test_a_project_needs_acceptance_and_never_inherits_a_credential(service, home, tmp_path):
    mine = {"type": "prometheus", "url": service.url, "token": TOKEN}
    write_user(home, {"sources": {"it": mine}})
    with HttpService(lambda _: NAMES) as theirs:
        write_project(tmp_path, {"sources": {"it": {"type": "prometheus", "url": theirs.url}}})
        ask_source(SourceRequest("it", list="metrics"), before := load_settings(Path(tmp_path)), {})
        assert service.received and not theirs.received
        assert theirs.url in before.unaccepted.warning()
        before.unaccepted.accept()
        ask_source(SourceRequest("it", list="metrics"), load_settings(tmp_path), {})
    assert "authorization" not in theirs.received[0].headers
