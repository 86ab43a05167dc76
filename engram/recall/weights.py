"""What `benchmarks.recall.fit` wrote to `weights.json`, for each model that has a short name."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import orjson

from engram.index.vectors import Floats
from engram.recall.model_choices import DEFAULT

Measures = dict[str, Floats]  # each has a value for every row in hand


@dataclass(frozen=True)
class Weights:
    ranking: dict[str, float]  # in units of cosine
    weak: dict[str, float]  # a hit has the grade if its weighted sum is positive
    strong: dict[str, float]


@cache
def weights_of(choice: str | None) -> Weights:
    """Any other model, and search by words alone, take those of the default."""
    fitted = orjson.loads(files(__package__).joinpath("weights.json").read_bytes())
    return Weights(**fitted[choice or DEFAULT])


def weighted_sum(measures: Measures, weights: dict[str, float]) -> Floats:
    names = [name for name in weights if name in measures]
    factors = np.array([weights[name] for name in names], np.float32)
    return np.asarray(factors @ np.array([measures[name] for name in names], np.float32))
