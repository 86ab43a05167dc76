"""Fits the weights of `engram.index.changes.judging`: `python -m benchmarks.changes.fitting`."""

import json
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.changes import pairs
from engram.index.changes import judging
from engram.index.changes.claim import claim_of
from engram.index.vectors import Floats
from engram.recall.model import ModelSettings
from engram.recall.model_files import load_model

_FOLDS, _STEPS, _RATE, _SHRINKING = 10, 3000, 3.0, 0.0001
_SIBLINGS_LINKED = 0.025  # in the folds that the fit did not see
_STRANGERS, _A_STRANGERS_WEIGHT = 3, 0.15
_PROSE, _PROSE_WEIGHT = 2500, 0.05
_SAME_SUBJECT = 0.45  # the older halves of two pairs, whose crossing may then be a true change


def fitted(signs: Floats, labels: Floats, shares: Floats) -> Floats:
    """Logistic regression, in which no sign may speak for the opposite of what it stands for."""
    weights = np.zeros(signs.shape[1], np.float32)
    for _ in range(_STEPS):
        errors = (1 / (1 + np.exp(-signs @ weights)) - labels) * shares / shares.sum()
        weights = np.maximum(weights - _RATE * (errors @ signs + _SHRINKING * weights), 0)
    return weights


def main() -> None:
    model, given = load_model(ModelSettings(), lambda done, size: None), pairs("fitting")
    vectors = {text: model.passages(text)[0] for each in given for text in (each.older, each.newer)}
    cases = [(each.newer, each.older, each.is_change, 1.0, n) for n, each in enumerate(given)]
    for number, each in enumerate(given):  # what else a store would hold near the newer
        own = {word.stem for word in claim_of(each.older).words if word.value}
        others = sorted(
            {o.older for o in given if vectors[o.older] @ vectors[each.older] < _SAME_SUBJECT}
            - {o.older for o in given if claim_of(o.older).stems & own},
            key=lambda text: (-vectors[text] @ vectors[each.newer], text),
        )
        cases += [(each.newer, o, False, _A_STRANGERS_WEIGHT, number) for o in others[:_STRANGERS]]
    prose = corpus.sentences()[:_PROSE]  # nothing here replaces anything
    vectors |= {text: model.passages(text)[0] for text in prose}
    table = np.array([vectors[text] for text in prose])
    nearest = np.argsort(table @ table.T)[:, -2]
    cases += [(text, prose[nearest[n]], False, _PROSE_WEIGHT, n) for n, text in enumerate(prose)]
    found = {}
    for mode in ("meaning", "words"):
        rows = [
            judging.signs(claim_of(new), claim_of(old), float(vectors[new] @ vectors[old]))
            for new, old, *_ in cases
        ]
        names = list(next(filter(None, rows)))
        signs = np.array([[row.get(name, 0) for name in names] for row in rows], np.float32)
        if mode == "words":
            signs[:, [name.startswith("cosine") for name in names]] = 0
        labels, shares, folds = np.array([case[2:] for case in cases], np.float32).T
        unseen = np.zeros(len(cases))
        for fold in range(_FOLDS):
            out = folds % _FOLDS == fold
            unseen[out] = signs[out] @ fitted(signs[~out], labels[~out], shares[~out])
        unseen[~signs.any(axis=1)] = -99
        siblings, changes = (labels == 0) & (shares == 1), labels == 1
        bar = float(np.quantile(unseen[siblings], 1 - _SIBLINGS_LINKED))
        weights = fitted(signs, labels, shares)
        weights[names.index("always")] += bar
        found[mode] = {name: round(float(w), 2) for name, w in zip(names, weights, strict=True)}
        linked, others = unseen > bar, shares == np.float32(_A_STRANGERS_WEIGHT)
        print(
            f"By {mode}, linked in unseen folds: {linked[changes].mean():.0%} of changes, "
            f"{linked[siblings].mean():.0%} of siblings, {linked[others].mean():.0%} of others, "
            f"{linked[-len(prose) :].mean():.1%} of unrelated prose"
        )
        for at in np.flatnonzero((linked != changes) & (shares == 1)) if mode == "meaning" else ():
            kind = "missed" if changes[at] else "sibling"
            print(f"  {kind} {unseen[at] - bar:+.1f}: {cases[at][1]} | {cases[at][0]}")
    Path(judging.__file__).with_name("weights.json").write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
