"""Time and memory for a made-up model with as many rows as the English Wikipedia2Vec (7 GB of disk).

    python examples/benchmarks/vector_files.py make big
    python examples/benchmarks/vector_files.py lookup big.txt
    python examples/benchmarks/vector_files.py gensim big.txt
    python examples/benchmarks/vector_files.py convert big.txt
    python examples/benchmarks/vector_files.py convert big.pkl

Each task is a command of its own, so that its peak memory is its own. Linux and macOS only.
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import joblib
import numpy as np
from common import peak_bytes
from marisa_trie import RecordTrie, Trie

from sktopic import KnowledgeBase
from sktopic.embeddings import lookup_vectors

N_WORDS, N_ENTITIES, N_REDIRECTS, DIMENSIONS = 1_900_000, 2_600_000, 6_000_000, 100


def made_up_words(n):
    syllables = np.array([consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"])
    codes = np.random.default_rng(0).choice(80**4, n, replace=False)
    return list(map("".join, syllables[np.transpose(np.unravel_index(codes, [80] * 4))].tolist()))


def made_up_titles(words, n, rng):
    """Two or three words, the common ones more often, and sometimes a qualifier."""
    picks = (rng.random((2 * n, 3)) ** 3 * 400_000).astype(np.int32)
    titles = {}
    for pick, shape in zip(picks, rng.random(2 * n), strict=True):
        a, b, c = (words[i].title() for i in pick)
        titles[
            f"{a} {b} ({c.lower()})" if shape < 0.15 else f"{a} {b} {c}" if shape < 0.5 else f"{a} {b}"
        ] = 0
        if len(titles) == n:
            break
    return list(titles)


def make(path):
    rng = np.random.default_rng(0)
    words = made_up_words(N_WORDS)
    titles = made_up_titles(words, N_ENTITIES + N_REDIRECTS, rng)
    titles, redirects = titles[:N_ENTITIES], titles[N_ENTITIES:]
    keys = words + ["ENTITY/" + title.replace(" ", "_") for title in titles]
    vectors = rng.normal(scale=0.4, size=(100_003, DIMENSIONS)).astype(np.float32)
    values = [" ".join(f"{value:.4f}" for value in vector) for vector in vectors.tolist()]
    with path.with_suffix(".txt").open("w") as stream:
        stream.write(f"{len(keys)} {DIMENSIONS}\n")
        stream.writelines(
            f"{keys[i]} {values[i % len(values)]}\n" for i in rng.permutation(len(keys)).tolist()
        )

    counts = (np.minimum(rng.zipf(1.7, len(keys)), 10**6) + 4).astype(np.int32)[:, None].repeat(2, axis=1)
    dictionary = {
        "word_dict": Trie(words).tobytes(),
        "entity_dict": Trie(titles).tobytes(),
        "redirect_dict": RecordTrie(
            "<I", ((r, (i % N_ENTITIES,)) for i, r in enumerate(redirects))
        ).tobytes(),
        "word_stats": counts[:N_WORDS],
        "entity_stats": counts[N_WORDS:],
        "meta": {"language": "en"},
    }
    vectors = np.resize(vectors, (len(keys), DIMENSIONS))
    joblib.dump({"syn0": vectors, "syn1": vectors.view(), "dictionary": dictionary}, path.with_suffix(".pkl"))


@contextmanager
def measured(label):
    start = time.process_time()
    yield
    print(f"{label}: {time.process_time() - start:.1f} s of CPU, peak {peak_bytes() / 1e9:.2f} GB")


def lookup(path):
    with path.open(encoding="utf-8") as lines:
        words = [line.partition(" ")[0] for line in islice(lines, 1, 128_000, 4)]
    with measured("30,000 terms"):
        lookup_vectors(path, words[:30_000])
    with measured("again, 2,000 of them new"):
        lookup_vectors(path, words[2_000:])


def gensim(path):
    from gensim.models import KeyedVectors

    with measured("gensim"):
        KeyedVectors.load_word2vec_format(path)


def convert(path):
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, measured("convert"):
        print(KnowledgeBase.from_wikipedia2vec(path, Path(folder, "base"), verbose=False).info())


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (make, lookup, gensim, convert)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("path", type=Path)
    arguments = parser.parse_args()
    tasks[arguments.task](arguments.path)
