"""A guard against regressions, on the set that ships with Engram. It is no measure of quality:
the weights were fitted on these notes too, though dealt into other stores."""

from benchmarks.recall import fit, sets
from benchmarks.recall.bench import Bench, figures
from engram.index.glossary import gloss
from engram.recall.model import ModelSettings
from engram.recall.model_choices import CHOICES
from engram.recall.model_files import load_model
from engram.recall.weights import weights_of


def test_recall_and_the_verdict_hold_as_shipped_and_as_fitted_afresh(tmp_path):
    model = load_model(ModelSettings(), lambda done, size: None)
    bench = Bench(sets.notes(seed=1), model, "", tmp_path / "homes")
    shipped = bench.ask(weights_of(None))
    refitted = bench.ask(fit.fit([bench], {bench.name: shipped}, folds={0, 1}), folds={2, 3})
    for found in map(figures, (shipped, refitted)):
        assert found["first"] >= 0.87
        assert found["answerable strong"] >= 0.65
        assert found["answerable none"] <= 0.07
        assert found["unanswerable none"] >= 0.55
        assert found["unanswerable strong"] <= 0.08


def test_every_named_model_has_a_weight_for_every_measure():
    for weights in map(weights_of, CHOICES):
        assert weights.ranking.keys() == {*fit.RANKING, *fit.UNFITTED}
        assert weights.weak.keys() == weights.strong.keys() == {*fit.VERDICT, "constant"}


def test_a_command_is_glossed_by_its_subcommands_and_behind_a_runner():
    for command, words in {
        "git stash pop": "set aside uncommitted changes, bring back",
        "uv run pytest -x tests": "python, run python tests, stop at first failure",
        "python -m venv .venv": "create python virtual environment",
        "docker compose up -d": "container, services, start",
        "git commit --amend": "change fix last",
        "find . -type f -exec rm {} ;": "regular files, delete remove",
        'git commit -m "drop the stash"': "",
    }.items():
        assert gloss(command) == words
