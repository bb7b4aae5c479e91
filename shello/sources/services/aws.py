"""Calls one of AWS's services with a source's credentials, and translates the errors."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from botocore import exceptions
from botocore.config import Config

from shello.settings.addresses import is_loopback
from shello.sources.client import CONNECT_SECONDS, SourceClient

_SIGN_IN = "Sign in with `aws login` or `aws sso login`, or set aws_profile."


class AwsApi:
    """Its methods raise `SourceError`."""

    def __init__(self, source: SourceClient, service: Literal["logs", "cloudwatch"]) -> None:
        self._source, self._service = source, service

    @property
    def region(self) -> str:
        return str(self._client.meta.region_name)

    def call(self, operation: str, **params: Any) -> dict[str, Any]:
        error = self._source.error
        try:
            reply: dict[str, Any] = getattr(self._client, operation)(**params)
            return reply
        except exceptions.ClientError as refusal:
            said = refusal.response.get("Error", {})
            raise error(f"answered {said.get('Code')}", said.get("Message") or "") from None
        except exceptions.NoRegionError:
            raise error("has no AWS region", advice="Set its aws_region.") from None
        except exceptions.ParamValidationError as wrong:
            raise error("cannot be sent that", str(wrong)) from None
        except (exceptions.HTTPClientError, exceptions.ConnectionError) as failure:
            raise error("cannot be reached", str(failure)) from None
        except exceptions.BotoCoreError as failure:
            raise error("has no AWS credentials", str(failure), _SIGN_IN) from None
        except RuntimeError as failure:  # botocore's word for a time that is out of range
            raise error("sent a reply that cannot be read", str(failure)) from None

    def pages(self, operation: str, token: str, **params: Any) -> Iterator[dict[str, Any]]:
        """Yields each page of a reply. `token` is the key that leads to the next."""
        while True:
            self._source.check_interrupt()
            yield (page := self.call(operation, **params))
            if not page.get(token):
                return
            params[token] = page[token]

    @cached_property
    def _client(self) -> Any:
        credentials, timeout = self._source.credentials, self._source.config.timeout
        if chain := credentials.aws.get_credentials():
            keys = chain.get_frozen_credentials()
            credentials.secrets.update(filter(None, (keys.secret_key, keys.token)))
        config = Config(
            connect_timeout=min(timeout, CONNECT_SECONDS),
            read_timeout=timeout,
            retries={"mode": "standard"},  # three tries, as AWS throttles these calls readily
            proxies={} if credentials.url and is_loopback(credentials.url) else None,
        )
        session: Any = credentials.aws
        return session.client(self._service, endpoint_url=credentials.url or None, config=config)
