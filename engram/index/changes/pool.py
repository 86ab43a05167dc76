"""The codes of one project's claims, in memory, so that a new claim finds its nearest at once."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engram.index.changes.claim import Claim
from engram.index.vectors import Codes, Floats, code_of, code_scale

DIMENSIONS = 256
ALIKE = round(code_scale(DIMENSIONS) ** 2)  # the product of a code with itself
UNCOMPARED = 2**30  # a bar that no product reaches
ROW = np.dtype([("seq", np.int64), ("at", np.float64), ("since", np.float64), ("bar", np.int32)])
_WORDS = 0.6  # beside the meaning's 1


def code_for(claim: Claim, meaning: Floats | None) -> bytes:
    """Near the codes of claims with the same meaning, or the same words."""
    vector = np.zeros(DIMENSIONS, np.float32)
    if claim.stems:
        summed = np.sum([_signs(stem) for stem in claim.stems], axis=0, dtype=np.float32)
        vector += summed * np.float32(_WORDS / (np.linalg.norm(summed) or 1))
    if meaning is not None:
        for start in range(0, len(meaning), DIMENSIONS):
            part = meaning[start : start + DIMENSIONS]
            vector[: len(part)] += part
    return code_of(vector / np.float32(np.linalg.norm(vector) or 1)).tobytes()


@lru_cache(20_000)
def _signs(stem: str) -> Codes:
    bits = hashlib.blake2b(stem.encode(errors="replace"), digest_size=DIMENSIONS // 8).digest()
    return np.unpackbits(np.frombuffer(bits, np.uint8)).astype(np.int8) * 2 - 1


class Pool:
    def __init__(self) -> None:
        self._codes, self._rows = bytearray(), bytearray()
        self._places: dict[int, int] = {}

    @property
    def rows(self) -> NDArray[Any]:
        return np.frombuffer(self._rows, ROW)

    def add(self, seq: int, at: float, since: float, bar: int, code: bytes) -> None:
        self._places[seq] = len(self._rows) // ROW.itemsize
        self._rows += np.array((seq, at, since, bar), ROW).tobytes()
        self._codes += code

    def remove(self, seq: int) -> None:
        """A code of zeros is near to nothing."""
        if (place := self._places.pop(seq, None)) is not None:
            self._codes[place * DIMENSIONS : (place + 1) * DIMENSIONS] = bytes(DIMENSIONS)

    def set_bar(self, seq: int, bar: int) -> None:
        self.rows["bar"][self._places[seq]] = bar

    def products(self, codes: list[bytes]) -> NDArray[np.int32]:
        """A table of code by row. They are whole numbers, and so the same in any batch."""
        asked, held = (
            np.frombuffer(each, np.int8).reshape(-1, DIMENSIONS)
            for each in (b"".join(codes), self._codes)
        )
        try:
            import numkong
        except ImportError:  # it has no wheel for the newest Python
            return np.asarray(np.matmul(asked, held.T, dtype=np.int32))
        products = np.empty((len(asked), len(held)), np.int32)
        numkong.cdist(asked, held, "dot", out=products)
        return products
