"""What a mask looks like."""

import re

from trust.masking.formats import kind_of

OPENING = b"[masked:"
MASK = rb"\[masked:[a-z0-9-]{1,30}:[0-9a-f]{6}\]"


def mask_for(secret: bytes, key: bytes) -> bytes:
    """Depends on the secret alone, never on where it stood. Without the key, no guess can be tried."""
    from hashlib import blake2s  # loads OpenSSL, and most texts hold no secret

    tag = blake2s(secret, key=blake2s(key).digest(), digest_size=3).hexdigest()
    return f"[masked:{kind_of(secret)}:{tag}]".encode()


def holds_mask(text: str) -> bool:
    """Also true of a mask whose brackets were escaped, encoded or dropped."""
    return (
        re.search(r"(?i)masked(?:\\?:|%3A)[a-z0-9\\-]{1,30}(?::|%3A)[0-9a-f]{6}", text) is not None
    )
