"""The embedding model, run in this process."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from buffer.config import Config
from engram.index.vectors import Floats
from engram.recall.model_choices import CHOICES, DEFAULT, choice_of

_WINDOW_TOKENS, _WINDOW_STEP = 126, 100
_QUERY_TOKENS = 254
_UNRELATED = (
    ("how do I renew the certificate", "The soup needs more salt and a bay leaf."),
    ("who won the match on Sunday", "Retry the upload with exponential backoff."),
    ("what time does the museum open", "The compiler warns about an unused variable."),
)
_TRANSLATED = ("The children are playing in the garden.", "Дети играют в саду.")
_SAME_MEANING = 0.4


@dataclass(frozen=True)
class ModelSettings:
    model: str = CHOICES[DEFAULT].repository
    url: str = ""
    allow_remote: bool = False
    revision: str = ""
    file: str = ""
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""

    @classmethod
    def of(cls, config: Config) -> ModelSettings:
        name = config.get("embedding", "model", DEFAULT)
        short = name in CHOICES and not config.get("embedding", "url", "")
        defaults = vars(cls.named(name) if short else cls())
        given = {each: config.get("embedding", each, defaults[each]) for each in defaults}
        return cls(**given | {"model": defaults["model"]} if short else given)

    @classmethod
    def named(cls, name: str) -> ModelSettings:
        choice = CHOICES[name]
        return cls(choice.repository, file=choice.file, pooling=choice.pooling)


class Model(Protocol):
    fingerprint: str  # differs whenever the vectors would
    dimensions: int
    floor: float  # see `unrelated_cosine`
    choice: str | None  # its short name, if it has one
    multilingual: bool

    def question(self, text: str) -> Floats: ...

    def passages(self, text: str) -> list[Floats]: ...


class OnnxModel:
    """Texts are run one at a time: a quantised model's output depends on what shares its batch,
    which would make a rebuilt index rank differently."""

    def __init__(self, settings: ModelSettings, weights: str, tokenizer: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reports to Microsoft otherwise
        import onnxruntime
        from tokenizers import Tokenizer

        self._settings = settings
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        loaded = Tokenizer.from_file(tokenizer)
        loaded.padding = loaded.truncation = None
        self._tokenizer = loaded.compile()
        self._opening, *self._closing = self._tokenizer.encode("").ids
        self._document_prefix = self._token_ids(settings.document_prefix)
        with open(weights, "rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{settings.pooling}\0{settings.document_prefix}".encode())
        self.fingerprint = digest.hexdigest()
        self.dimensions = len(self.question("probe"))
        self.choice = choice_of(settings.model, settings.pooling)
        self.floor = unrelated_cosine(self)
        self.multilingual = knows_other_languages(self)

    def question(self, text: str) -> Floats:
        return self._run(self._token_ids(self._settings.query_prefix + text)[:_QUERY_TOKENS])

    def passages(self, text: str) -> list[Floats]:
        ids = self._token_ids(text)
        return [
            self._run(self._document_prefix + ids[window])
            for window in windows(len(ids), _WINDOW_TOKENS, _WINDOW_STEP)
        ]

    def _token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _run(self, token_ids: list[int]) -> Floats:
        ids = np.array([[self._opening, *token_ids, *self._closing]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {name: feed.get(name, np.zeros_like(ids)) for name in self._inputs}
        states: Floats = self._session.run([self._output], inputs)[0][0]
        return unit(states[0] if self._settings.pooling == "cls" else states.mean(axis=0))


def windows(length: int, size: int, step: int) -> list[slice]:
    """Overlapping, and reaching the end, so that all of a long text is findable."""
    return [slice(start, start + size) for start in range(0, max(length - size, 0) + step, step)]


def unrelated_cosine(model: Model) -> float:
    """Near 0 for some models and over 0.7 for others. Cosines are measured from here up to 1."""
    cosines = [model.question(asked) @ model.passages(said)[0] for asked, said in _UNRELATED]
    return max(round(float(np.mean(cosines)), 1), 0)


def knows_other_languages(model: Model) -> bool:
    cosine = model.question(_TRANSLATED[0]) @ model.passages(_TRANSLATED[1])[0]
    return bool(cosine - model.floor > _SAME_MEANING * (1 - model.floor))


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
