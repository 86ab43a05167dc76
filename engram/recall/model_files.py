"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them once."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from buffer.errors import Refused, Unavailable
from engram.recall.centred_model import centred_if_need_be
from engram.recall.model import Model, ModelSettings, OnnxModel
from engram.recall.model_choices import CHOICES
from engram.recall.server_model import ServerModel

Progress = Callable[[int, int], None]  # bytes done and in all
_USUAL_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_downloaded: set[ModelSettings] = set()  # by this process, so fetching them again would not help


def load_model(settings: ModelSettings, progress: Progress) -> Model:
    return centred_if_need_be(_load(settings, progress))


def _load(settings: ModelSettings, progress: Progress) -> Model:
    needed = ["numkong"] if settings.url else ["numkong", "onnxruntime"]
    if missing := [name for name in needed if not find_spec(name)]:
        raise Unavailable(
            f"{missing[0]} is not installed, as it has no build for some new Pythons; "
            "install Engram with Python 3.13 to search by meaning"
        )
    if settings.url:
        return ServerModel(settings)
    if settings.pooling not in ("mean", "cls"):
        raise Refused('[embedding] pooling must be "mean" or "cls"')
    folder = os.path.expanduser(settings.model)
    if os.path.isabs(folder):
        weights = (os.path.join(folder, name) for name in _weights_names(settings))
        if not (found := next(filter(os.path.isfile, weights), None)):
            raise Refused(f"{folder} holds none of {', '.join(_weights_names(settings))}")
        return OnnxModel(settings, found, os.path.join(folder, _TOKENIZER))
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    cached = _cached(settings)
    if cached:
        try:
            return OnnxModel(settings, *cached)
        except Exception as error:  # perhaps a cut file; the libraries have no common error type
            if isinstance(error, ImportError) or settings in _downloaded:
                raise
    files = _download(settings, progress, again=bool(cached))
    _downloaded.add(settings)
    return OnnxModel(settings, *files)


def _weights_names(settings: ModelSettings) -> tuple[str, ...]:
    return (settings.file,) if settings.file else _USUAL_WEIGHTS


def _revision(settings: ModelSettings) -> str | None:
    pinned = {each.repository: each.revision for each in CHOICES.values()}
    return settings.revision or pinned.get(settings.model)


def _cached(settings: ModelSettings) -> tuple[str, str] | None:
    from huggingface_hub import try_to_load_from_cache

    def cached(name: str) -> str | None:
        path = try_to_load_from_cache(settings.model, name, revision=_revision(settings))
        return path if isinstance(path, str) else None

    weights = next(filter(None, map(cached, _weights_names(settings))), None)
    tokenizer = cached(_TOKENIZER)
    return (weights, tokenizer) if weights and tokenizer else None


def _download(settings: ModelSettings, progress: Progress, *, again: bool) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), disable=True
            )

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(int(self.n), int(self.total or 0))

    def fetch(name: str) -> str:
        return hf_hub_download(
            settings.model,
            name,
            revision=_revision(settings),
            force_download=again,
            tqdm_class=Reporter,
        )

    progress(0, 0)
    tokenizer = fetch(_TOKENIZER)
    for name in _weights_names(settings):
        try:
            return fetch(name), tokenizer
        except RemoteEntryNotFoundError:
            continue
    raise Refused(f"{settings.model} has none of {', '.join(_weights_names(settings))}")
