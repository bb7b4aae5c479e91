"""Works out a source's address and credentials, from its settings, variables and the keyring."""

import base64
import os
import re
import ssl
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from shello.settings import SettingsError
from shello.settings.credentials import headers, keys
from shello.settings.credentials.secrets import SECRET_NAME, secrets_in, secrets_read_by
from shello.settings.schema import SourceConfig
from shello.settings.value_types import is_url
from shello.settings.variables import UnsetVariable, expand_variables
from shello.sources.errors import SourceError
from shello.sources.registry import SOURCE_TYPES

if TYPE_CHECKING:
    import boto3


class SourceCredentials:
    """Finds each part on first use, and adds every secret that it finds to `secrets`."""

    def __init__(self, name: str, config: SourceConfig, env: Mapping[str, str]):
        self.secrets: set[str] = set()
        self._name = name
        self._config = config
        self._env = env
        self._type = SOURCE_TYPES[config.type]

    @cached_property
    def url(self) -> str:
        """The address, which may hold a login. It is empty only if the type needs none."""
        url = self._expanded("url") or self._type.default_url
        if not url and self._type.needs_url:
            raise self._wrong("url", "is not set")
        if url and not is_url(url):
            raise self._wrong("url", "is not an http or https address")
        self.secrets.update(secrets_in(url))
        return url

    @cached_property
    def headers(self) -> dict[str, str]:
        """The headers of every request, by lower-case name."""
        try:
            found = headers.expanded(self._config.headers, self._env)
        except SettingsError as error:
            raise SettingsError(f"sources.{self._name}: {error}") from None
        if self._type.token_header not in found and (authorization := self._authorization()):
            found[self._type.token_header] = authorization
        if tenant := self._expanded("tenant"):
            found["x-scope-orgid"] = tenant
        if not all(value.isascii() and value.isprintable() for value in found.values()):
            raise self._wrong("token", "or tenant is not one line of ASCII characters")
        self.secrets.update(secrets_read_by(self._config.headers, self._env))
        self.secrets.update(
            _without_scheme(text) for name, text in found.items() if re.search(SECRET_NAME, name)
        )
        return found

    def tls(self) -> ssl.SSLContext | bool:
        """Returns what httpx takes as `verify`."""
        import httpx2

        ca, cert, key = map(self._file, ("ca_file", "cert_file", "key_file"))
        if not (ca or cert):  # loading the system's certificates takes longer than most queries
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if self.url[:5] == "http:" else True
        try:
            context = ssl.create_default_context(cafile=ca) if ca else httpx2.create_ssl_context()
        except OSError:
            raise self._wrong("ca_file", "has no certificate in PEM form") from None
        try:
            if cert:  # without a password, OpenSSL would ask for one on the terminal
                context.load_cert_chain(cert, key or None, password="")
        except OSError:
            problem = "and key_file are not a certificate and its unencrypted key, in PEM form"
            raise self._wrong("cert_file", problem) from None
        return context

    @cached_property
    def aws(self) -> "boto3.Session":
        """The AWS chain, with the variables of the user's shell. It raises botocore's errors."""
        import boto3

        env, config = self._env, self._config
        region = config.aws_region or env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
        key, secret = env.get("AWS_ACCESS_KEY_ID"), env.get("AWS_SECRET_ACCESS_KEY")
        if key and secret and not config.aws_profile:  # a source's profile says which account it is
            return boto3.Session(key, secret, env.get("AWS_SESSION_TOKEN") or None, region)
        profile = config.aws_profile or env.get("AWS_PROFILE") or None
        return boto3.Session(profile_name=profile, region_name=region)

    def _authorization(self) -> str:
        address = urlsplit(self.url)
        if user := self._expanded("username") or unquote(address.username or ""):
            password = (
                self._expanded("password") or unquote(address.password or "") or self._stored()
            )
            self.secrets.update((password, quote(password, safe="")))
            return (
                "Basic " + base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()
            )
        if self._config.password:
            raise self._wrong("password", "needs a username beside it")
        if not (token := self._expanded("token") or self._stored()):
            return ""
        self.secrets.add(_without_scheme(token))
        has_scheme = " " in token  # as in "ApiKey …", or a pasted "Bearer …"
        return token if has_scheme else self._type.token_prefix + token

    def _stored(self) -> str:
        try:
            return keys.stored_key(self.url, self._name) or ""
        except keys.KeyringUnavailable as error:
            raise SourceError(
                f"The credential of {self._name} is in the keyring, which {error}. "
                "Unlock it, or run `shello setup` to store it again."
            ) from None

    def _file(self, key: str) -> str:
        path = os.path.expanduser(self._expanded(key))
        if path and not os.path.isabs(path):  # it would change with every `cd`
            raise self._wrong(key, "is a relative path; write the whole path")
        if path and not os.path.isfile(path):
            raise self._wrong(key, "names no file")
        return path

    def _expanded(self, key: str) -> str:
        try:
            return expand_variables(getattr(self._config, key) or "", self._env).strip()
        except UnsetVariable as error:
            raise self._wrong(
                key, f"needs the variable {error.name}, which is not exported"
            ) from None

    def _wrong(self, key: str, problem: str) -> SettingsError:
        return SettingsError(f"sources.{self._name}.{key} {problem}.")


def _without_scheme(credential: str) -> str:
    return re.sub(r"^\w+ +(token=)?", "", credential)
