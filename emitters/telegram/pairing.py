"""The one-time code that makes its sender the owner. Only its hash is stored."""

from __future__ import annotations

import hashlib
import secrets
import time

from emitters.telegram.settings import Settings

CODE_SECONDS = 600
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that look alike


def offer(settings: Settings) -> str:
    code = "".join(secrets.choice(_ALPHABET) for _ in range(12))
    settings.pairing = {"sha256": _digest(code), "expires": time.time() + CODE_SECONDS}
    return code


def is_open(settings: Settings) -> bool:
    return settings.pairing is not None and time.time() < settings.pairing["expires"]


def accepts(settings: Settings, code: str) -> bool:
    expected = settings.pairing["sha256"] if settings.pairing else ""
    return is_open(settings) and secrets.compare_digest(_digest(code), expected)


def _digest(code: str) -> str:
    return hashlib.sha256(code.strip().upper().encode(errors="replace")).hexdigest()
