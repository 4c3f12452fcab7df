"""Learning word2vec vectors from a corpus's token order."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from sktopic.text import TokenOrder

_DIMENSIONS = 100
# gensim silently ignores what a sentence has beyond this many tokens.
_MAX_SENTENCE = 10_000
# After gensim's usual five epochs, a small corpus's vectors all still point the same way.
_TOKENS_TO_SEE = 3_000_000
_MIN_EPOCHS, _MAX_EPOCHS = 5, 40


class _Sentences:
    """The documents as lists of columns, in pieces that gensim reads whole. It iterates once an epoch."""

    def __init__(self, token_order: TokenOrder) -> None:
        self._order = token_order

    def __iter__(self) -> Iterator[list[int]]:
        for columns in self._order:
            for start in range(0, len(columns), _MAX_SENTENCE):
                yield columns[start : start + _MAX_SENTENCE].tolist()


def train_word2vec(
    token_order: TokenOrder | None, n_terms: int, method: Literal["cbow", "skipgram"], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Train gensim's word2vec on a corpus. The same seed gives the same vectors in any process.

    Parameters
    ----------
    token_order : TokenOrder
        The columns of each document's tokens, as a `TermMatrix` carries them.
    n_terms : int
        The matrix's number of columns.
    method : {"cbow", "skipgram"}
    seed : int

    Returns
    -------
    vectors : float32 ndarray of shape (n_terms, 100)
        Zeros for the terms that never occur.
    found : bool ndarray of shape (n_terms,)
    """
    if method not in ("cbow", "skipgram"):
        raise ValueError(f"method must be 'cbow' or 'skipgram', not {method!r}.")
    if token_order is None:
        raise ValueError(
            f"embeddings={method!r} learns from the order of the words, and X holds only their counts. "
            "Make X with EntityAwareVectorizer, or use embeddings=None, which learns from counts."
        )
    from gensim.models import Word2Vec

    counts = np.bincount(token_order.columns, minlength=n_terms)
    found = counts > 0
    vectors = np.zeros((n_terms, _DIMENSIONS), dtype=np.float32)
    if not found.any():
        return vectors, found
    n_tokens = len(token_order.columns)
    epochs = min(max(_TOKENS_TO_SEE // n_tokens, _MIN_EPOCHS), _MAX_EPOCHS)
    # A second worker would make the result depend on the threads' timing.
    model = Word2Vec(vector_size=_DIMENSIONS, sg=method == "skipgram", min_count=1, workers=1, seed=seed)
    model.build_vocab_from_freq({column: count for column, count in enumerate(counts.tolist()) if count})
    model.train(_Sentences(token_order), total_words=n_tokens, epochs=epochs)
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors, found
