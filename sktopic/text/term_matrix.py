"""A sparse matrix of counts that remembers its terms, and its rows' ids, times and token order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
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


def object_array(values: Any) -> NDArray[np.object_]:
    """A one-dimensional array of the values, even if they are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def _compact_array(values: list) -> np.ndarray:
    """An array of row labels or times, of a native type where that loses nothing: it pickles far faster."""
    types = set(map(type, values))
    if types in ({int}, {float}):
        return np.array(values)
    if types in ({pd.Timestamp}, {datetime}) and all(value.tzinfo is None for value in values):
        return pd.DatetimeIndex(values).to_numpy()
    return object_array(values)


class TermMatrix(sparse.csr_matrix):
    """A SciPy CSR matrix of documents by terms that also carries what its rows and columns mean.

    The attributes survive indexing, ``copy``, ``astype`` and pickling. Other SciPy operations, such as
    arithmetic and stacking, leave them None.

    Parameters
    ----------
    arg1, shape, dtype, copy
        As for :class:`scipy.sparse.csr_matrix`.
    terms : sequence of str, optional
        One for each column.
    ids : sequence, optional
        The rows' labels.
    times : sequence, optional
        The rows' times, parsed or not.
    token_order : TokenOrder, optional
        Each row's tokens in reading order, for word2vec and for coherence over windows.
    """

    terms: NDArray[np.object_] | None = None
    ids: np.ndarray | None = None
    times: np.ndarray | None = None
    token_order: TokenOrder | None = None

    def __init__(
        self,
        arg1: Any,
        shape: tuple[int, int] | None = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        terms: Any = None,
        ids: Any = None,
        times: Any = None,
        token_order: TokenOrder | None = None,
        **options: Any,
    ) -> None:
        super().__init__(arg1, shape=shape, dtype=dtype, copy=copy, **options)
        given = {"terms": terms, "ids": ids, "times": times, "token_order": token_order}
        for name, values in given.items():
            if values is None:
                continue
            size, axis = (self.shape[1], "columns") if name == "terms" else (self.shape[0], "rows")
            if len(values) != size:
                raise ValueError(f"{name} has {len(values):,} entries, but the matrix has {size:,} {axis}.")
            if name == "terms":
                values = np.asarray(values, dtype=object)
            elif not isinstance(values, np.ndarray | TokenOrder):
                values = _compact_array(list(values))
            setattr(self, name, values)

    def __getitem__(self, key: Any) -> Any:
        result = super().__getitem__(key)
        if not isinstance(result, TermMatrix) or (selection := self._selection(key)) is None:
            return result
        rows, columns = selection
        result = self._annotate(result)
        if rows is not None:
            result.ids = None if self.ids is None else self.ids[rows]
            result.times = None if self.times is None else self.times[rows]
            result.token_order = None if self.token_order is None else self.token_order.take(rows)
        if columns is not None:
            result.terms = None if self.terms is None else self.terms[columns]
            new_columns = np.full(self.shape[1], -1, dtype=np.int32)
            new_columns[columns] = np.arange(len(columns))
            # A repeated column would need each of its tokens twice.
            repeats = np.count_nonzero(new_columns >= 0) < len(columns)
            order = result.token_order
            result.token_order = None if order is None or repeats else order.renumber(new_columns)
        return result

    def copy(self) -> "TermMatrix":
        """Copy the counts. The attributes are shared."""
        return self._annotate(super().copy())

    def astype(self, dtype: Any, casting: str = "unsafe", copy: bool = True) -> "TermMatrix":
        """Convert the counts to another type. The attributes are shared."""
        return self._annotate(super().astype(dtype, casting=casting, copy=copy))

    def _annotate(self, other: "TermMatrix") -> "TermMatrix":
        other.terms, other.ids, other.times = self.terms, self.ids, self.times
        other.token_order = self.token_order
        return other

    def _selection(self, key: Any) -> tuple[np.ndarray | None, np.ndarray | None] | None:
        """The rows and the columns that a key takes (None for all), or None if it picks single cells."""
        parts: list[Any] = list(key) if isinstance(key, tuple) else [key]
        if len(parts) > 2:
            parts = [part for part in parts if part is not Ellipsis]
        if any(part is None or sparse.issparse(part) for part in parts):
            return None
        parts = [slice(None) if part is Ellipsis else part for part in [*parts, ...]]
        rows, columns = parts[:2]
        dimensions = np.ndim(rows), np.ndim(columns)
        is_grid = dimensions[1] > 0 and np.shape(rows)[1:] == (1,) and np.shape(columns)[:-1] in ((), (1,))
        if not is_grid and sum(dimensions) > 1:
            return None
        return _positions(rows, self.shape[0]), _positions(columns, self.shape[1])


def _positions(index: Any, size: int) -> np.ndarray | None:
    if isinstance(index, slice):
        return None if index == slice(None) else np.arange(*index.indices(size))
    index = np.ravel(index)
    return np.flatnonzero(index) if index.dtype == bool else index.astype(np.int64) % max(size, 1)
