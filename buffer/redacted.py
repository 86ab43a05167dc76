"""Recognising a redacted secret in any text, from a *fingerprint* that does not hold it.

That is the secret's length, a salted *sieve* of 18 bits and a salted scrypt digest. The sieve is
cheap to roll along a text, and the few places that pass it are put to the digest.

The daemon publishes the fingerprints in a file, for writers that reach the disk without it.
"""

from __future__ import annotations

import os
import sys

from buffer import durable, state_file
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.errors import Refused
from buffer.policy.view import marker
from buffer.project import is_ref
from buffer.typed import cast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Sequence
    from typing import Any

    from buffer.home import Home
    from buffer.records import Body, Draft, DraftBody, Fingerprint, Foreign

MARKER = marker("redacted")
SIEVE_BITS = 18
REACH_ALL, REACH_EVIDENCE = "all", EVIDENCE  # the second spares what a person confirmed
_STRUCTURE = ("kind", "at", "expires", "trust", "replaces", "global_key")  # of a draft
_WORD = 1 << 64
_BYTES_AT_ONCE = 256 * 1024
_CHEAPER_THAN_NUMPY = 256 * 1024  # bytes to sieve
_DIGESTS_KEPT = 256
_digests: dict[tuple[bytes, str], str] = {}


def fingerprint(secret: str) -> Body:
    salt, raw = os.urandom(16).hex(), secret.encode()
    _, sieve = next(_sieves(raw, len(raw), salt))
    return {"length": len(raw), "salt": salt, "sieve": sieve, "digest": _digest(raw, salt)}


def publish(home: Home, entries: Sequence[Fingerprint]) -> bool:
    """Whether the file had to be written. A home with no redaction has none."""
    if not entries:
        durable.remove(home.redactions)
        return False
    try:
        if published(home) == entries:
            return False
    except Refused:
        pass
    state_file.write(home.redactions, {"redactions": entries})
    return True


def published(home: Home, trust: str = EVIDENCE) -> list[Fingerprint]:
    """The fingerprints that bear on text of this trust."""

    def checked(fields: Foreign) -> list[Fingerprint]:
        entries: list[Fingerprint] = fields["redactions"]
        for each in entries:
            if not (
                each["length"] > 0
                and each["sieve"] >= 0
                and len(bytes.fromhex(each["salt"] + each["digest"])) == 32
                and each["reach"] in (REACH_ALL, REACH_EVIDENCE)
            ):
                raise ValueError
        return entries

    remedy = "`engram drain` writes it anew"
    entries = state_file.read(home.redactions, checked, remedy) or []
    return [each for each in entries if trust != CONFIRMED or each["reach"] == REACH_ALL]


def masked_drafts(home: Home, drafts: Sequence[Draft]) -> list[Draft]:
    """As the daemon would store them. One that holds no secret comes back as the same object."""
    secrets = {
        trust: found_in(
            strings_in([_content(each) for each in drafts if each["body"]["trust"] == trust]),
            published(home, trust),
        )
        for trust in {each["body"]["trust"] for each in drafts}
    }
    return [_masked_draft(each, secrets[each["body"]["trust"]]) for each in drafts]


def _content(draft: Draft) -> Foreign:
    return {name: value for name, value in draft["body"].items() if name not in _STRUCTURE}


def _masked_draft(draft: Draft, secrets: Collection[str]) -> Draft:
    if not secrets:
        return draft
    content = _content(draft)
    clean = {
        name: {part: cleaned(each, secrets, may_be_ref=True) for part, each in value.items()}
        if name in ("project", "here")
        else cleaned(value, secrets)
        for name, value in content.items()
    }
    if clean.get("key") != content.get("key"):
        raise Refused("the key holds a redacted secret, and masking it would name another memory")
    return (
        draft if clean == content else {**draft, "body": draft["body"] | cast("DraftBody", clean)}
    )


def found_in(texts: Iterable[str], fingerprints: Collection[Fingerprint]) -> set[str]:
    found = set()
    for raw in _joined(texts) if fingerprints else ():
        short = len(raw) * len(fingerprints) < _CHEAPER_THAN_NUMPY and "numpy" not in sys.modules
        for each in fingerprints:
            length, salt, sieve = each["length"], each["salt"], each["sieve"]
            if short:
                places = [start for start, value in _sieves(raw, length, salt) if value == sieve]
            else:
                places = (_sieves_at_once(raw, length, salt) == sieve).nonzero()[0].tolist()
            for window in {raw[start : start + length] for start in places}:
                if _digest(window, salt) == each["digest"]:
                    found.add(window.decode(errors="replace"))
    return found


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from strings_in(item)
    else:
        yield str(value)


def cleaned(value: Any, secrets: Collection[str], may_be_ref: bool = False) -> Any:
    if isinstance(value, dict):
        return {masked(name, secrets): cleaned(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item, secrets, may_be_ref) for item in value]
    if may_be_ref and is_ref(value):  # it keeps its scheme, and a typed name is case-folded
        scheme, _, rest = value.partition(":")
        return f"{scheme}:{masked(rest, [*secrets, *map(str.casefold, secrets)])}"
    clean = masked(str(value), secrets)
    return value if clean == str(value) else clean


def masked(text: str, secrets: Collection[str]) -> str:
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        if secret in text:
            text = MARKER.join(part.replace(secret, MARKER) for part in text.split(MARKER))
    return text


def _joined(texts: Iterable[str]) -> Iterator[bytes]:
    batch = bytearray()
    for text in texts:
        batch += text.encode(errors="replace") + b"\0"
        if len(batch) > _BYTES_AT_ONCE:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _base(salt: str) -> int:
    return int(salt[:16], 16) | 1


def _sieves(raw: bytes, length: int, salt: str) -> Iterator[tuple[int, int]]:
    """Each window's start, and the top bits of the sum of byte * base ^ place, modulo 2 ^ 64."""
    base, total = _base(salt), 0
    leaving, last = pow(base, length, _WORD), len(raw) - length
    padded = raw + bytes(length)
    for start in reversed(range(len(raw))):
        total = (total + padded[start] - padded[start + length] * leaving) * base % _WORD
        if start <= last:
            yield start, total >> (64 - SIEVE_BITS)


def _sieves_at_once(raw: bytes, length: int, salt: str) -> Any:
    """The same values as an array, by start."""
    import numpy as np

    count = len(raw) - length + 1
    if count < 1:
        return np.zeros(0, np.uint64)
    powers = np.full(len(raw), _base(salt), np.uint64).cumprod()
    sums = np.zeros(len(raw) + 1, np.uint64)
    (np.frombuffer(raw, np.uint8) * powers).cumsum(out=sums[1:])
    shifts = np.full(count, pow(_base(salt), -1, _WORD), np.uint64)
    shifts[0] = 1
    return ((sums[length:] - sums[:count]) * shifts.cumprod()) >> np.uint64(64 - SIEVE_BITS)


def _digest(window: bytes, salt: str) -> str:
    """Cached by hand, because `functools` is a slow import."""
    if (digest := _digests.get((window, salt))) is None:
        import hashlib

        if len(_digests) >= _DIGESTS_KEPT:
            _digests.clear()
        key = hashlib.scrypt(window, salt=bytes.fromhex(salt), n=1 << 14, r=8, p=1, dklen=16)
        _digests[window, salt] = digest = key.hex()
    return digest
