"""Word and entity vectors in one space, without a neural network.

Word vectors factorise the positive pointwise mutual information of words that occur close together.
An entity's vector is the mean of the word vectors around its links, in its article and in its title.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.utils.extmath import randomized_svd

from sktopic.linking.dump.counting import Links
from sktopic.linking.ranking import word_contexts
from sktopic.linking.scanning import scan
from sktopic.linking.spotting import Reading, read
from sktopic.linking.tables import Tables, unit

_PASSAGE_WORDS = 20
_MAX_CONTEXT_WORDS = 20_000
_ROWS_AT_ONCE = 5_000
# In units of one link's context.
_ARTICLE_WEIGHT, _TITLE_WEIGHT, _LINKING_PAGE_WEIGHT = 4.0, 1.0, 0.4


def word_vectors(rows: NDArray, n_rows: int, dim: int) -> NDArray[np.float32]:
    """Learn unit vectors from running text, given as each word's row. Low rows are common words."""
    bounds = np.append(np.arange(0, len(rows), _PASSAGE_WORDS), len(rows))
    passages = csr_array((np.ones(len(rows), np.float32), rows, bounds), shape=(len(bounds) - 1, n_rows))
    passages.sum_duplicates()
    passages.data[:] = 1
    words, contexts = passages.T.tocsr(), passages[:, :_MAX_CONTEXT_WORDS]
    word_totals = words @ contexts.sum(axis=1)
    context_shares = (contexts.T @ passages.sum(axis=1)) ** 0.75  # Flattened, to damp rare contexts.
    context_shares /= max(context_shares.sum(), 1)

    blocks = []
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        block = words[first : first + _ROWS_AT_ONCE] @ contexts
        totals = np.repeat(word_totals[first : first + _ROWS_AT_ONCE], np.diff(block.indptr))
        information = np.log(block.data / (totals * context_shares[block.indices]))
        # One co-occurrence is weak evidence.
        block.data = np.maximum(information, 0) * block.data / (block.data + 1)
        block.eliminate_zeros()
        blocks.append(block)
    matrix = vstack(blocks, format="csr")
    left, values, _ = randomized_svd(matrix, min(dim, *matrix.shape), n_iter=3, random_state=0)
    vectors = unit(np.pad(left * values**0.25, ((0, 0), (0, dim - len(values)))))
    return _centered(vectors * (np.diff(matrix.indptr) > 0)[:, None])


def entity_contexts(
    reading: Reading, links: Links, targets: NDArray, subjects: NDArray, wanted: NDArray, tables: Tables
) -> tuple[NDArray, NDArray]:
    """Sum the contexts on the `wanted` pages by vector row. Returns the rows and their sums."""
    row_of = np.append(tables.entities["row"], 0).astype(np.int64)
    used = np.flatnonzero((row_of[targets] > 0) & wanted[links.owners])
    near, whole = word_contexts(reading, tables, links.firsts[used], links.stops[used])
    near, whole = unit(near), unit(whole)
    contexts = np.vstack([near + _LINKING_PAGE_WEIGHT * whole[links.owners[used]], _ARTICLE_WEIGHT * whole])
    rows, groups = np.unique(np.append(row_of[targets[used]], row_of[subjects] * wanted), return_inverse=True)
    members = (np.ones(len(groups), np.float32), (groups, np.arange(len(groups))))
    return rows[rows > 0], (csr_array(members, shape=(len(rows), len(groups))) @ contexts)[rows > 0]


def title_contexts(titles: Sequence[str], tables: Tables) -> NDArray[np.float32]:
    """What the words of each title say about its entity."""
    contexts = np.zeros((len(titles), len(tables.center)), dtype=np.float32)
    nowhere = np.zeros(0, dtype=np.int64)
    for first in range(0, len(titles), _ROWS_AT_ONCE):
        tokens = scan([title.replace("_", " ") for title in titles[first : first + _ROWS_AT_ONCE]])
        contexts[first : first + _ROWS_AT_ONCE] = unit(
            word_contexts(read(tokens, tables), tables, nowhere, nowhere)[1]
        )
    return _TITLE_WEIGHT * contexts


def entity_vectors(sums: NDArray) -> NDArray[np.float32]:
    return _centered(unit(sums))


def _centered(vectors: NDArray) -> NDArray[np.float32]:
    present = vectors.any(axis=1)
    # Shrunk, since the mean of a handful of vectors is no background to remove.
    vectors[present] -= vectors.sum(axis=0) / (present.sum() + 10)
    return unit(vectors)
