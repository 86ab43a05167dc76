"""Fit what the prompt hook volunteers: python -m benchmarks.reminders HOME QUESTIONS [--write]

HOME is an Engram home with scanned and embedded transcripts, and is only read. QUESTIONS has JSON
lines with a `type`, a `query` and the `answer` phrases; those of the type `task` are prompts. Each
figure is of prompts that were left out of the fit, a fifth at a time.
"""

import argparse
import json
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.filled import default_model
from benchmarks.harness import report
from benchmarks.reminders import cases
from engram.recall import lessons

FOLDS = 5
SILENCE = 0.9  # that the threshold keeps, at the least, on the prompts that it was fitted on
STEPS, RATE, SHRINKING = 600, 0.3, 1.0


def table(rows, names):
    return np.array([[row[name] for name in names] for row in rows], float)


def fit_ranking(fitting):
    """The weights under which the pieces that hold a lesson are likeliest."""
    taught = [case for case in fitting if any(case.holding)]
    names = list(taught[0].offers[0][1])
    x = table([measures for case in taught for _, measures in case.offers], names)
    good = np.concatenate([case.holding for case in taught])
    owner = np.repeat(np.arange(len(taught)), [len(case.offers) for case in taught])
    weight = np.array([case.weight for case in taught])
    spread, weights = x.std(axis=0) + 1e-6, np.zeros(len(names))
    x = (x - x.mean(axis=0)) / spread
    for _ in range(STEPS):
        odds = np.exp(x @ weights)
        held, any_ = (each / np.bincount(owner, each)[owner] for each in (odds * good, odds))
        weights += RATE * ((weight[owner] * (held - any_)) @ x - SHRINKING * weights) / weight.sum()
    return dict(zip(names, np.round(weights / spread, 3).tolist(), strict=True))


def fit_speaking(prompts):
    """Logistic regression, in which each set's prompts with and without a lesson count the same."""
    names = list(prompts[0].evidence)
    x = table([case.evidence for case in prompts], names)
    wanted = np.array([bool(case.answers) for case in prompts])
    groups = [(case.group, bool(case.answers)) for case in prompts]
    weight = np.array([40 / groups.count(each) for each in groups])
    spread = x.std(axis=0) + 1e-6
    scaled, weights = (
        np.c_[(x - x.mean(axis=0)) / spread, np.ones(len(x))],
        np.zeros(len(names) + 1),
    )
    for _ in range(STEPS):
        miss = wanted - 1 / (1 + np.exp(-scaled @ weights))
        weights += 2 * ((weight * miss) @ scaled - SHRINKING * weights) / weight.sum()
    return dict(zip(names, np.round(weights[:-1] / spread, 3).tolist(), strict=True))


def fit_threshold(prompts, weights):
    """Where most prompts with a lesson lie well above the rest, it is halfway between."""
    with_one, without = (
        [lessons.weighted(case.evidence, weights) for case in prompts if bool(case.answers) == has]
        for has in (True, False)
    )
    least = np.quantile(without, SILENCE)
    size = np.mean([case.evidence["size"] for case in prompts])
    return round(size, 3), round(max(least, (least + np.quantile(with_one, 1 - SILENCE)) / 2), 3)


def fit(fitting):
    stores = defaultdict(list)
    for case in (prompts := [case for case in fitting if case.is_prompt]):
        stores[case.group.partition(";")[0]].append(case)
    speaking = fit_speaking(prompts)
    sizes, least = zip(
        *sorted(fit_threshold(each, speaking) for each in stores.values()), strict=True
    )
    return lessons.Fitted(speaking=speaking, sizes=sizes, least=least, ranking=fit_ranking(fitting))


def held_out(of_sort):
    for fold in range(FOLDS):
        weights = fit([case for case in of_sort if case.number % FOLDS != fold])
        for case in of_sort:
            if case.is_prompt and case.number % FOLDS == fold:
                yield (case.group, bool(case.answers)), case.went_well(weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights in use")
    args, model = parser.parse_args(), default_model()
    every = [*cases.of_transcripts(args.home, args.questions, model), *cases.written(model)]
    fitted = {}
    for sort in (lessons.TALK, lessons.NOTES):
        of_sort = [case for case in every if case.sort == sort]
        for (group, taught), marks in groupby(sorted(held_out(of_sort)), lambda mark: mark[0]):
            well = [mark for _, mark in marks]
            what = "gives the lesson" if taught else "silent otherwise"
            report(f"{group}: {what}, of {len(well)}", 100 * np.mean(well), "%")
        fitted[sort] = fit(of_sort)
    print(written := json.dumps(fitted, indent=2))
    if args.write:
        lessons.WEIGHTS.write_text(f"{written}\n")


if __name__ == "__main__":
    main()
