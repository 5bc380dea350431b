"""The text that may serve as a key in both databases."""

import hashlib
import re

from ..errors import InputError

LONGEST_KEY = 500  # characters; PostgreSQL cannot index more than 2,700 bytes
_UNFIT = re.compile(r"[\x00-\x1f\ud800-\udfff]")


def key_fault(key: str) -> str | None:
    if not 0 < len(key) <= LONGEST_KEY:
        return f"it must have 1 to {LONGEST_KEY} characters"
    return "it holds a control character" if _UNFIT.search(key) else None


def checked_key(key: str, field: str) -> str:
    if fault := key_fault(key):
        raise InputError(f"{field}: {fault}", field)
    return key


def person_key(identity: str) -> int:
    """A hash that fits a signed 64-bit column, and is the same on every machine."""
    digest = hashlib.blake2b(identity.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
