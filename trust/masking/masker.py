import hashlib
import re
from collections.abc import Iterable, Mapping

_NAME = r"(?i:password|passwd|secret|token|api_?key)"
_TOKEN = r"\b(?:gh[pousr]_|sk-|glpat-|xox[bp]-)[\w-]{20,}"


def holds_mask(text: str) -> bool:
    return re.search(r"\[masked:[a-z-]+:[0-9a-f]{6}\]", text) is not None


def is_secret_name(name: str) -> bool:
    return re.search(_NAME + "$", name) is not None


def looks_like_secret(token: str) -> bool:
    return re.fullmatch(_TOKEN, token) is not None


class Masker:
    def __init__(
        self, key: bytes, environment: Mapping[str, str] = {}, known: Iterable[str] = ()
    ) -> None:
        self._key = key[:64]
        self._known = frozenset(known)
        self.learn(environment)

    def learn(self, environment: Mapping[str, str]) -> None:
        self._known |= {v for k, v in environment.items() if is_secret_name(k) and len(v) > 7}

    def mask(self, text: str) -> str:
        for value in filter(None, self._known):
            text = text.replace(value, self._mask_of(value))
        return re.sub(_TOKEN, lambda found: self._mask_of(found[0]), text)

    def stream(self, command: str = "") -> "MaskStream":
        return MaskStream(self)

    def _mask_of(self, value: str) -> str:
        tag = hashlib.blake2b(value.encode(), key=self._key, digest_size=3).hexdigest()
        return f"[masked:secret:{tag}]"


class MaskStream:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker

    def feed(self, data: bytes) -> bytes:
        return self._masker.mask(data.decode("latin-1")).encode("latin-1")

    def finish(self) -> bytes:
        return b""
