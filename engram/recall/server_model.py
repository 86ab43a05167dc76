"""Embeddings from a local Ollama or OpenAI-style server. Both answer at `/v1/embeddings`."""

from __future__ import annotations

import http.client  # which follows no redirect and uses no proxy
import threading
from concurrent.futures import Future
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import orjson

from buffer.errors import Unavailable
from engram.index.vectors import Floats
from engram.local_server import checked_model, checked_url, json_in, reason_in
from engram.recall.model import (
    ModelSettings,
    knows_other_languages,
    unit,
    unrelated_cosine,
    windows,
)

_WINDOW_CHARACTERS, _WINDOW_STEP = 800, 640
_WINDOWS_A_REQUEST = 16
_QUESTION_TIMEOUT, _REQUEST_TIMEOUT = 5, 120
_SLOW = "it has not answered yet, and may be loading the model"


class ServerModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._overdue: Future[Floats] | None = None
        base = checked_url(settings.url, settings.model, allow_remote=settings.allow_remote)
        self._url = urlsplit(base.removesuffix("/v1"))
        status, shown = self._post("/api/show", {"model": settings.model}, _QUESTION_TIMEOUT)
        checked_model(settings.model, status, shown)
        self.dimensions = len(self.passages("probe")[0])
        self.fingerprint = f"{settings.model}\0{self.dimensions}\0{settings.document_prefix}"
        self.choice: str | None = None
        self.floor = unrelated_cosine(self)
        self.multilingual = knows_other_languages(self)

    def question(self, text: str) -> Floats:
        """A slow request is left open: Ollama stops loading a model when its client hangs up."""
        if self._overdue and not self._overdue.done():
            raise self._failure(_SLOW)
        asked = self._settings.query_prefix + text[: 2 * _WINDOW_CHARACTERS]
        answer: Future[Floats] = Future()
        threading.Thread(target=self._answer, args=(asked, answer), daemon=True).start()
        try:
            return answer.result(_QUESTION_TIMEOUT)
        except TimeoutError:
            self._overdue = answer
            raise self._failure(_SLOW) from None

    def _answer(self, asked: str, answer: Future[Floats]) -> None:
        try:
            answer.set_result(np.asarray(self._embed([asked])[0]))
        except Exception as error:  # raised again in the thread that asked
            answer.set_exception(error)

    def passages(self, text: str) -> list[Floats]:
        parts = [
            self._settings.document_prefix + text[window]
            for window in windows(len(text), _WINDOW_CHARACTERS, _WINDOW_STEP)
        ]
        return [
            vector
            for start in range(0, len(parts), _WINDOWS_A_REQUEST)
            for vector in self._embed(parts[start : start + _WINDOWS_A_REQUEST])
        ]

    def _embed(self, texts: list[str]) -> Floats:
        asked = {"model": self._settings.model, "input": texts}
        status, reply = self._post("/v1/embeddings", asked, _REQUEST_TIMEOUT)
        if status != 200:
            raise self._failure(f"HTTP {status}{reason_in(reply)}")
        try:
            items = sorted(reply["data"], key=lambda item: item["index"])
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (ValueError, KeyError, TypeError) as error:
            raise self._failure("its answer holds no vectors") from error
        expected = len(texts), getattr(self, "dimensions", vectors.shape[-1])
        if vectors.shape != expected or not np.isfinite(vectors).all():
            raise self._failure("its vectors are not of the expected shape")
        return unit(vectors)

    def _post(self, path: str, body: object, timeout: float) -> tuple[int, Any]:
        url, headers = self._url, {"Content-Type": "application/json"}
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(kind(url.netloc, timeout=timeout)) as connection:
                connection.request("POST", url.path + path, orjson.dumps(body), headers)
                reply = connection.getresponse()
                return reply.status, json_in(reply.read())
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise self._failure(error) from error

    def _failure(self, cause: object) -> Unavailable:
        return Unavailable(f"the embedding server at {self._url.netloc} failed: {cause}")
