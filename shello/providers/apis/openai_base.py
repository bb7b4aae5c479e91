"""The base class of Chat Completions and Responses."""

import os
from collections.abc import Iterator

from shello.providers.apis.http_base import HttpApi

ACCOUNT_VARIABLES = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class OpenAIApi(HttpApi):
    default_url = "https://api.openai.com/v1"

    def api_headers(self) -> dict[str, str]:
        if not f".{self.url.host}".endswith(".api.openai.com"):
            return {}
        values = {header: os.environ.get(name) for header, name in ACCOUNT_VARIABLES.items()}
        return {header: value for header, value in values.items() if value}

    def models(self) -> Iterator[str]:
        page = self.get_list("/models")
        for model in page if isinstance(page, list) else page["data"] or ():
            # Gemini lists its models under a prefix that requests do without.
            name = model["id"]
            yield name.removeprefix("models/") if "googleapis" in self.url.host else name
