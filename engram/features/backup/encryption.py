"""One age file under a passphrase (https://age-encryption.org/v1), a chunk at a time.

The framing is here because pyrage takes a passphrase only for what is in memory at once.
"""

from __future__ import annotations

import base64
import hmac
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from buffer.errors import Refused

MAGIC = b"age-encryption.org/v1\n"
CHUNK = 64 * 1024
_TAG = 16
_WORK, _MOST_WORK = 18, 22  # as in age. Scrypt takes 2 ** work KiB
_HEADER = re.compile(
    rb"(?P<signed>%b-> scrypt (?P<salt>[A-Za-z0-9+/]{22}) (?P<work>[1-9][0-9]?)\n"
    rb"(?P<key>[A-Za-z0-9+/]{43})\n---) (?P<mac>[A-Za-z0-9+/]{43})\n(?P<nonce>.{16})"
    % re.escape(MAGIC),
    re.DOTALL,
)
_BY_HAND = "decrypt it with `age -d`, and restore the result"
_BROKEN = "it is cut short (truncated) or damaged"


class Unreadable(Refused):
    """An archive cannot be read, for the reason given."""


def encrypted(pieces: Iterable[bytes], passphrase: str) -> Iterator[bytes]:
    key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, _WORK).encrypt(bytes(12), key, None)
    signed = b"%b-> scrypt %b %d\n%b\n---" % (MAGIC, _encoded(salt), _WORK, _encoded(wrapped))
    yield b"%b %b\n%b" % (signed, _mac(key, signed), nonce)
    cipher, numbers = ChaCha20Poly1305(_derived(key, nonce, b"payload")), count()
    held = bytearray()
    for piece in pieces:
        held += piece
        while len(held) > CHUNK:  # a full chunk may yet prove to be the last
            yield cipher.encrypt(_nonce(next(numbers), last=False), held[:CHUNK], None)
            del held[:CHUNK]
    yield cipher.encrypt(_nonce(next(numbers), last=True), held, None)


def decrypted(file: BinaryIO, passphrase: str) -> BinaryIO:
    """Reading gives only bytes that are authentic, and raises `Unreadable` at any others."""
    file.seek(0)
    start = file.read(1024)
    recipient = start[len(MAGIC) :]
    if recipient.startswith(b"-> ") and not b"-> scrypt ".startswith(recipient[:10]):
        raise Unreadable(f"it is encrypted to a key; {_BY_HAND}")
    if not (header := _HEADER.match(start)):
        raise Unreadable(_BROKEN)
    if (work := int(header["work"])) > _MOST_WORK:
        raise Unreadable(f"its passphrase takes too much work to try; {_BY_HAND}")
    try:
        wrapper = _wrapper(passphrase, _decoded(header["salt"]), work)
        key = wrapper.decrypt(bytes(12), _decoded(header["key"]), None)
    except InvalidTag:
        raise Unreadable("the passphrase is wrong") from None
    if not hmac.compare_digest(header["mac"], _mac(key, header["signed"])):
        raise Unreadable(_BROKEN)
    cipher = ChaCha20Poly1305(_derived(key, header["nonce"], b"payload"))
    return io.BufferedReader(_Payload(file, header.end(), cipher), CHUNK)


class _Payload(io.RawIOBase):
    def __init__(self, file: BinaryIO, start: int, cipher: ChaCha20Poly1305) -> None:
        self._file, self._start, self._cipher = file, start, cipher
        self._last = max(file.seek(0, os.SEEK_END) - start - 1, 0) // (CHUNK + _TAG)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        number = min(self._position // CHUNK, self._last)
        self._file.seek(self._start + number * (CHUNK + _TAG))
        nonce = _nonce(number, last=number == self._last)
        try:
            chunk = self._cipher.decrypt(nonce, self._file.read(CHUNK + _TAG), None)
        except InvalidTag:
            raise Unreadable(_BROKEN) from None
        wanted = chunk[self._position - number * CHUNK :][: len(buffer)]
        buffer[: len(wanted)] = wanted
        self._position += len(wanted)
        return len(wanted)


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    scrypt = Scrypt(b"age-encryption.org/v1/scrypt" + salt, 32, n=1 << work, r=8, p=1)
    try:
        return ChaCha20Poly1305(scrypt.derive(passphrase.encode()))
    except MemoryError:
        raise Refused(f"the passphrase's key needs {1 << work >> 10} MiB of free memory") from None


def _derived(key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(key)


def _mac(key: bytes, signed: bytes) -> bytes:
    return _encoded(hmac.digest(_derived(key, b"", b"header"), signed, "sha256"))


def _nonce(number: int, *, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])


def _encoded(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")


def _decoded(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")
