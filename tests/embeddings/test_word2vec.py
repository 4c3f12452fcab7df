import os
import subprocess
import sys

import numpy as np
import pytest

from sktopic.embeddings import train_word2vec
from sktopic.text import TokenOrder


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
def test_learns_themes_from_the_end_of_a_long_document(method):
    rng = np.random.default_rng(0)
    # So many filler terms that none is subsampled: gensim's limit counts the tokens that it keeps.
    filler = rng.integers(201, 1201, size=11_000)
    passages = 100 * (np.arange(200) % 2)[:, None] + rng.integers(100, size=(200, 50))
    columns = np.concatenate([filler, passages.ravel()]).astype(np.int32)

    vectors, found = train_word2vec(TokenOrder(columns, np.array([0, 0, len(columns)])), 1201, method, 0)

    assert np.flatnonzero(~found).tolist() == [200]
    assert not vectors[200].any()
    themed = vectors[:200] - vectors[:200].mean(axis=0)
    sides = np.sign(themed @ np.linalg.svd(themed)[2][0])
    assert abs(sides[:100].mean() - sides[100:].mean()) > 1.8


def test_a_seed_repeats_in_another_process():
    setup = (
        "import numpy as np; from sktopic.embeddings import train_word2vec;"
        "from sktopic.text import TokenOrder;"
        "order = TokenOrder(np.arange(900, dtype=np.int32) ** 2 % 53, np.arange(0, 901, 30));"
        "train = lambda seed: train_word2vec(order, 53, 'cbow', seed)[0].tobytes().hex();"
    )
    command = [sys.executable, "-c", setup + "print(train(1))"]
    there = subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": "7"}, text=True).strip()
    exec(setup, here := {})
    assert here["train"](1) == there != here["train"](2)


def test_counts_alone_are_refused():
    with pytest.raises(ValueError, match="EntityAwareVectorizer"):
        train_word2vec(None, 5, "cbow", 0)
