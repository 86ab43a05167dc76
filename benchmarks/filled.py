"""A home of a given size, ready to be searched."""

import hashlib
import itertools
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import corpus, harness
from engram import Engram
from engram.daemon import process
from engram.index.projection import Projection
from engram.index.vectors import Embedding, code_of
from engram.recall.model import ModelSettings, unit
from engram.recall.model_files import load_model

REAL_VECTORS = 100_000  # past this many memories, vectors are blends of real ones
_LINES_A_FILE = 20_000


def default_model():
    return load_model(ModelSettings(), lambda done, size: None)


@contextmanager
def filled_home(size, memories=corpus.memories):
    """Memories go in through `emit --jsonl`. Their vectors are put in directly, from a cache that
    outlasts the run, since embedding takes most of the time."""
    with harness.scratch_home() as home:
        lines = memories(size)
        while part := list(itertools.islice(lines, _LINES_A_FILE)):
            harness.run([harness.EMIT, "--jsonl", harness.write_jsonl("memories.jsonl", part)])
            Engram().drain()
        process.stop(home)
        _fill_vectors(home, min(size, REAL_VECTORS if memories is corpus.memories else 1000))
        Path(home.config).write_text("")
        yield home


def real_vectors(count):
    texts = [memory["text"] for memory in corpus.memories(count)]
    path = harness.CACHE / f"vectors-{hashlib.sha256(''.join(texts).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        print(f"embedding {count:,} texts, once", flush=True)
        model = default_model()
        path.parent.mkdir(exist_ok=True)
        np.save(path, np.array([model.passages(text)[0] for text in texts], np.float16))
    return np.load(path).astype(np.float32)


def _fill_vectors(home, real_count):
    model, real = default_model(), real_vectors(real_count)
    chance = np.random.default_rng(0)
    index = Projection(home.log, home.index)
    index.vectors.use_model(model.fingerprint, model.dimensions)
    first = index.db.execute("SELECT min(seq) FROM versions").get

    def embedding(item, vector):
        """The pieces of a long exchange are blends of its own vector and of others."""
        blends = unit(vector + real[chance.integers(len(real), size=len(item.pieces))])
        return Embedding(
            [vector], dict(zip(item.pieces.values(), map(code_of, blends), strict=True))
        )

    while waiting := index.vectors.waiting(5000):
        numbers = np.array([item.seq - first for item in waiting])
        others = real[chance.integers(len(real), size=len(waiting))]
        vectors = unit(real[numbers % len(real)] + others * (numbers >= len(real))[:, np.newaxis])
        embedded = [(item, embedding(item, v)) for item, v in zip(waiting, vectors, strict=True)]
        index.vectors.add(embedded, model.fingerprint)
    index.close()
