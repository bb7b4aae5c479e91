"""Web search through SearXNG, Brave or Tavily. It asks for one page, and opens no result."""

import html
from abc import abstractmethod
from typing import NamedTuple

from msgspec import Struct, field

from shello.sources.errors import SourceError
from shello.sources.protocol import SourceApi, SourceQuery, SourceReply
from shello.text import escaped, one_line

MAX_LINE_CHARS = 500


class _Result(Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Results(Struct):
    results: list[_Result]
    unresponsive_engines: list[tuple[str, str]] = []  # SearXNG's, each with its reason


class _BraveResult(Struct):
    url: str
    title: str
    description: str | None = None


class _BraveWeb(Struct):
    results: list[_BraveResult] = []


class _BraveReply(Struct):
    type: str
    web: _BraveWeb = field(default_factory=_BraveWeb)  # left out if nothing is found


class _Page(NamedTuple):
    results: list[_Result]
    partial: str = ""


class WebSearch(SourceApi):
    @abstractmethod
    def search(self, words: str, count: int) -> _Page: ...

    def query(self, query: SourceQuery) -> SourceReply:
        results, partial = self.search(query.text, query.limit)
        kept = [one for one in results if one.url][: query.limit]
        text = "".join(map(_lines, kept))
        summary = f"results: {len(kept)}, for: {escaped(query.text)}"
        return SourceReply(text.encode(), summary, partial, covers_range=False)

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        raise self.client.error("has nothing to list")

    def check(self) -> str:
        self.search("test", 1)
        return f"{self.client.type.title} answers searches"


class SearXng(WebSearch):
    def search(self, words: str, count: int) -> _Page:
        try:
            reply = self.client.get("/search", _Results, {"q": words, "format": "json"})
        except SourceError as error:
            if error.status != 403:
                raise
            advice = "SearXNG also answers so unless its search.formats has json."
            raise SourceError(f"{error} {advice}", error.status) from None
        failed = ", ".join(f"{name} ({why})" for name, why in reply.unresponsive_engines)
        return _Page(reply.results, failed and f"these engines did not answer: {failed}")


class Brave(WebSearch):
    def search(self, words: str, count: int) -> _Page:
        params = {"q": words, "count": count, "result_filter": "web", "text_decorations": False}
        results = self.client.get("/res/v1/web/search", _BraveReply, params).web.results
        return _Page(
            [
                _Result(one.url, html.unescape(one.title), html.unescape(one.description or ""))
                for one in results
            ]
        )


class Tavily(WebSearch):
    def search(self, words: str, count: int) -> _Page:
        body = {"query": words, "max_results": count}
        return _Page(self.client.post("/search", _Results, body).results)


def _lines(result: _Result) -> str:
    title, url, content = (
        escaped(one_line(text or "", MAX_LINE_CHARS))
        for text in (result.title, result.url, result.content)
    )
    return f"{title}\n" + "".join(f"  {line}\n" for line in (url, content) if line)
