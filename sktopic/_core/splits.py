"""Random-looking choices that depend on a row's content alone.

They come out the same whatever the order of the rows, the batch or the worker that holds them.
"""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def draw_lots(matrix: sp.csr_matrix) -> NDArray[np.float32]:
    """Give each row a number that is uniform on [0, 1).

    A few copies of a row share one number, so that they fall on one side of a split. Further copies
    draw their own, or a sample could miss most of a repetitive corpus.
    """
    hashes = _hash_rows(matrix)
    order = hashes.argsort(kind="stable")
    copies = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    hashes[order] += np.where(copies < 4, 0, copies).astype(np.uint64)
    return (_scramble(hashes) >> np.uint64(40)).astype(np.float32) / np.float32(2**24)


def observed_half(matrix: sp.csr_matrix) -> NDArray[np.float32]:
    """Toss a coin for each token, and return how much of each cell came up heads.

    The fraction of a count that is not whole goes to one side as a piece. A row that would leave
    nothing to predict has its two sides swapped.
    """
    counts = matrix.data.astype(np.float32)
    sizes = np.diff(matrix.indptr)
    coins = _scramble(np.repeat(_hash_rows(matrix), sizes) + matrix.indices.astype(np.uint64))
    whole = np.floor(counts)
    tossed = np.minimum(whole, 63)
    heads = np.bitwise_count(coins & ((np.uint64(1) << tossed.astype(np.uint64)) - np.uint64(1)))
    # A hash holds 63 coins and one for the fraction. Larger counts scale up their spread.
    observed = whole / 2 + (heads - tossed / 2) * np.sqrt(whole / np.maximum(tossed, 1))
    observed = np.minimum(observed + (counts - whole) * (coins >> np.uint64(63) > 0), counts)
    left = sp.csr_matrix((counts - observed, matrix.indices, matrix.indptr), matrix.shape)
    all_observed = left @ np.ones(matrix.shape[1], np.float32) == 0
    return np.where(np.repeat(all_observed, sizes), np.float32(0), observed)


def _hash_rows(matrix: sp.csr_matrix) -> Hashes:
    # Integer sums wrap around exactly, so the order of a row's cells cannot matter.
    bits = np.asarray(matrix.data, np.float32).view(np.uint32).astype(np.uint64)
    columns = _scramble(np.arange(matrix.shape[1], dtype=np.uint64))
    return _scramble(sp.csr_matrix((bits, matrix.indices, matrix.indptr), matrix.shape) @ columns)


def _scramble(numbers: Hashes) -> Hashes:
    """The SplitMix64 mixing function (Steele, Lea and Flood, 2014)."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))
