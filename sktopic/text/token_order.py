"""Each document's tokens in reading order, in one flat array."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True, eq=False)
class TokenOrder:
    """The column of each counted token, in reading order.

    Attributes
    ----------
    columns : int32 array of shape (n_tokens,)
        All rows, end to end.
    offsets : int64 array of shape (n_rows + 1,)
        Row ``i`` is ``columns[offsets[i]:offsets[i + 1]]``.
    """

    columns: NDArray[np.int32]
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        return (self.columns[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def take(self, rows: NDArray[np.integer]) -> "TokenOrder":
        """Select rows by their positions, which must not be negative."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_of(lengths)
        return TokenOrder(self.columns[spans(starts, lengths)], offsets)

    def renumber(self, new_columns: NDArray[np.integer]) -> "TokenOrder":
        """Move column ``j`` to ``new_columns[j]``, dropping its tokens where that is negative."""
        return self.without_negatives(new_columns.astype(np.int32, copy=False)[self.columns], self.offsets)

    @classmethod
    def without_negatives(cls, columns: NDArray[np.int32], offsets: NDArray[np.int64]) -> "TokenOrder":
        """Build an order from one in which a negative column marks a token to leave out."""
        kept = np.flatnonzero(columns >= 0)
        return cls(columns[kept], np.searchsorted(kept, offsets))

    @classmethod
    def concatenate(cls, orders: Sequence["TokenOrder"]) -> "TokenOrder":
        """Put the rows of several orders one after another."""
        if len(orders) == 1:
            return orders[0]
        lengths = np.concatenate([np.diff(order.offsets) for order in orders])
        return cls(np.concatenate([order.columns for order in orders]), offsets_of(lengths))

    def to_counts(self, n_columns: int) -> sparse.csr_matrix:
        """Count each row's tokens."""
        # One sort of all the cells is several times quicker than SciPy's sort of each row.
        row_starts = np.arange(len(self.offsets), dtype=np.int64) * n_columns
        cells = np.repeat(row_starts[:-1], self.offsets[1:] - self.offsets[:-1]) + self.columns
        cells.sort()
        edges = np.ones(len(cells) + 1, dtype=bool)
        edges[1:-1] = cells[1:] != cells[:-1]
        runs = np.flatnonzero(edges)
        cells = cells[runs[:-1]]
        counts = (runs[1:] - runs[:-1]).astype(np.int32)
        parts = counts, (cells % n_columns).astype(np.int32), np.searchsorted(cells, row_starts)
        return sparse.csr_matrix(parts, shape=(len(self), n_columns))


def offsets_of(lengths: Any) -> NDArray[np.int64]:
    """Where each of some runs begins when they are laid end to end, and then their total length."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """The ranges ``start, ..., start + length - 1``, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
