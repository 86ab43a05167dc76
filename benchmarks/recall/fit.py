"""Fit the weights of the ranking and the verdict: python -m benchmarks.recall.fit FOLDER...

The folders are recall sets, as for `benchmarks.quality`; the set that ships with Engram is added.
Every figure printed is from questions that the weights behind it were not fitted on.
"""

import argparse
import dataclasses
import json
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.recall import sets
from benchmarks.recall.bench import FOLDS, Bench, figures
from engram import recall
from engram.recall.model import ModelSettings
from engram.recall.model_choices import CHOICES, DEFAULT
from engram.recall.model_files import load_model
from engram.recall.ranking import OF_THREADS, UNFITTED
from engram.recall.weights import Weights, weights_of

WEIGHTS_FILE = Path(recall.__file__).with_name("weights.json")
RANKING = ["bm25", "coverage", "density", "agent", "date", *OF_THREADS]
VERDICT = "closest score margin lacks_identifier size terse history".split()
# The errors to stay under: answerable questions without the grade, and unanswerable ones with it.
# They differ because the sets do: in some, what has no answer is on another topic altogether.
ERRORS = {
    "weak": {
        None: (0.022, 0.5),
        "notes": (0.025, 0.4),
        "changes": (0.04, 0.78),
        "transcripts": (0.04, 0.6),
        "conversations": (0.004, 0.1),
        "commands": (0.01, 0.04),
    },
    "strong": {
        None: (0.34, 0.06),
        "changes": (0.53, 0.16),
        "transcripts": (0.45, 0.06),
        "conversations": (0.25, 0.03),
        "commands": (0.15, 0.03),
    },
}
_CANDIDATES = 60
_SHRINK = 0.01  # keeps the grades from turning on a few questions
_COLUMNS = (
    "first,recall@10,answerable strong,answerable none,unanswerable none,unanswerable strong"
).split(",")


def minimise(gradient, start, rate, steps=500):
    """Adam, slowing to a stop."""
    point, mean, square = np.array(start, float), 0, 0
    for step in range(1, steps + 1):
        slope = gradient(point)
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        scale = np.sqrt(square / (1 - 0.99**step)) + 1e-9
        point -= rate * (1 - step / steps) * mean / (1 - 0.9**step) / scale
    return point


def table(asked, names):
    """Question by hit by measure, and which of those hits exist."""
    longest = max(len(ranking.ranked) for _, ranking in asked)
    values = np.zeros((len(asked), longest, len(names)), np.float32)
    present = np.zeros((len(asked), longest), bool)
    for place, (_, ranking) in enumerate(asked):
        present[place, : len(ranking.ranked)] = True
        for column, name in enumerate(names):
            values[place, present[place], column] = ranking.measures.get(name, 0)
    return values, present


def fit_ranking(asked_by_set, names):
    """Makes the relevant hits likely under a softmax of the scores. Each set counts alike."""
    tables = []
    for asked in asked_by_set.values():
        found = [(q, r) for q, r in asked if any(hit.row in q.relevant for hit in r.ranked)]
        values, present = table(found, ["meaning", *names])
        relevant = np.zeros_like(present)
        relevant[present] = [hit.row in q.relevant for q, r in found for hit in r.ranked]
        tables.append((values, present, relevant / relevant.sum(axis=1, keepdims=True)))

    def gradient(weights):
        slope = 1e-3 * weights
        for values, present, wanted in tables:
            scores = np.where(present, values @ weights.astype(np.float32), -np.inf)
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            slope += np.tensordot((chances - wanted).astype(np.float32), values) / len(values)
        return slope

    meaning, *others = minimise(gradient, [10] + [0] * len(names), rate=0.3, steps=250)
    return UNFITTED | dict.fromkeys(RANKING, 0.0) | _rounded(names, np.array(others) / meaning)


def fit_grade(asked_by_set, names, errors):
    """Penalises each set's two rates of error as they near their bounds, and more beyond."""
    groups = []
    for name, asked in asked_by_set.items():
        for answerable, bound in zip((True, False), errors.get(name, errors[None]), strict=True):
            if group := [(q, r) for q, r in asked if bool(q.relevant) == answerable and r.ranked]:
                groups.append((*table(group, names), -1 if answerable else 1, bound))
    firsts = np.concatenate([values[:, 0] for values, *_ in groups])
    centre, spread = firsts.mean(axis=0), firsts.std(axis=0) + 1e-6
    groups = [
        (np.dstack([(values - centre) / spread, present]), present, sign, bound)
        for values, present, sign, bound in groups
    ]

    def gradient(weights):
        slope = _SHRINK * np.append(weights[:-1], 0)
        for values, present, sign, bound in groups:
            best = np.where(present, values @ weights, -np.inf).argmax(axis=1)
            deciding = values[np.arange(len(values)), best]
            wrong = _sigmoid(sign * deciding @ weights)
            leeway = 0.2 * np.sqrt(bound * (1 - bound))
            pressure = _sigmoid((wrong.mean() - bound) / leeway) / leeway
            slope += pressure * sign * (wrong * (1 - wrong)) @ deciding / len(values)
        return slope

    *weights, constant = minimise(gradient, [name == "score" for name in names] + [0], rate=0.2)
    weights = np.array(weights) / spread
    return _rounded([*names, "constant"], [*weights, constant - weights @ centre])


def fit(benches, candidates, without=(), folds=FOLDS):
    chosen = {
        each.name: [(q, r) for q, r in candidates[each.name] if q.fold in folds] for each in benches
    }
    ranking = fit_ranking(chosen, [name for name in RANKING if name not in without])
    weights = dataclasses.replace(weights_of(None), ranking=ranking)
    asked = {each.name: each.ask(weights, folds=folds) for each in benches}
    names = [name for name in VERDICT if name not in without]
    return Weights(ranking, **{grade: fit_grade(asked, names, ERRORS[grade]) for grade in ERRORS})


def by_folds(benches, candidates, without=()):
    asked = {each.name: [] for each in benches}
    for fold in FOLDS:
        weights = fit(benches, candidates, without, FOLDS - {fold})
        for each in benches:
            asked[each.name] += each.ask(weights, folds={fold})
    return {name: figures(answers) for name, answers in asked.items()}


def by_sets(benches, candidates, without=()):
    return {
        each.name: figures(each.ask(fit([b for b in benches if b != each], candidates, without)))
        for each in benches
    }


def show(title, figures_by_set):
    print(f"\n| {title} | {' | '.join(_COLUMNS)} |")
    for name, found in figures_by_set.items():
        cells = (f"{found[column]:.3f}" if column in found else "     " for column in _COLUMNS)
        print(f"| {name:14} | {' | '.join(cells)} |", flush=True)


def _sigmoid(values):
    return (1 + np.tanh(values / 2)) / 2


def _rounded(names, values):
    return {name: round(float(value), 3) for name, value in zip(names, values, strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", choices=CHOICES, default=DEFAULT)
    parser.add_argument("--homes", type=Path, help="keep the embedded sets here for the next run")
    parser.add_argument("--without", nargs="+", default=(), choices=RANKING + VERDICT)
    parser.add_argument("--write", action="store_true", help=f"fit on all, to {WEIGHTS_FILE.name}")
    options = parser.parse_args()
    os.environ.setdefault("HF_HUB_CACHE", str(harness.CACHE / "models"))
    model = load_model(ModelSettings.named(options.model), lambda done, size: None)
    config = f'[embedding]\nmodel = "{options.model}"\n'
    with tempfile.TemporaryDirectory() as scratch:
        homes = (options.homes or Path(scratch)).resolve()
        every = [*map(sets.read, options.folders), sets.notes()]
        benches = [Bench(each, model, config, homes) for each in every]
        current = weights_of(options.model)
        candidates = {each.name: each.ask(current, _CANDIDATES) for each in benches}
        show("Fitted on the other questions", by_folds(benches, candidates, options.without))
        show("Fitted on the other sets", by_sets(benches, candidates, options.without))
        if options.write:
            written = json.loads(WEIGHTS_FILE.read_text())
            written[options.model] = dataclasses.asdict(fit(benches, candidates, options.without))
            WEIGHTS_FILE.write_text(json.dumps(written, indent=2) + "\n")


if __name__ == "__main__":
    main()
