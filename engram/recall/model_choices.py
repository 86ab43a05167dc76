"""The models that have a short name, and weights fitted to them."""

from __future__ import annotations

from dataclasses import dataclass

NO_MODEL = "none"


@dataclass(frozen=True)
class Choice:
    summary: str
    repository: str
    revision: str
    file: str = ""
    pooling: str = "mean"


DEFAULT = "english"
CHOICES = {
    DEFAULT: Choice(
        "English only; 22 MB",
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
    ),
    "multilingual": Choice(
        "many languages, also across them; 123 MB, and slower",
        "ibm-granite/granite-embedding-97m-multilingual-r2",
        "835ad14087e140460703cf0fae09f97d469d65c2",
        file="onnx/model_quint8_avx2.onnx",
        pooling="cls",
    ),
}


def choice_of(model: str, pooling: str) -> str | None:
    """By the last part of its name, so that a copy in a folder is recognised too."""
    ending = "/" + model.rstrip("/").rpartition("/")[2].casefold()
    for name, each in CHOICES.items():
        if each.repository.casefold().endswith(ending) and each.pooling == pooling:
            return name
    return None
