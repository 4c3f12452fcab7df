"""A sparse matrix of counts that remembers its terms, and its rows' ids, times and token order."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sktopic.text.token_order import TokenOrder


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
    id_names : list, optional
        The names of the pandas index that the labels came from.
    times : sequence, optional
        The rows' times, parsed or not.
    token_order : TokenOrder, optional
        Each row's tokens in reading order, for word2vec and for coherence over windows.
    """

    terms: NDArray[np.object_] | None = None
    ids: np.ndarray | None = None
    id_names: list | None = None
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
        id_names: list | None = None,
        times: Any = None,
        token_order: TokenOrder | None = None,
        **options: Any,
    ) -> None:
        super().__init__(arg1, shape=shape, dtype=dtype, copy=copy, **options)
        self.id_names = id_names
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

    def row_index(self) -> pd.Index | None:
        """The rows' ids as a pandas index, if they have any."""
        if self.ids is None:
            return None
        # Only from a list does pandas make a MultiIndex of tuples, or a date index of dates.
        index = pd.Index(self.ids.tolist() if self.ids.dtype == object else self.ids)
        return index.set_names(self.id_names) if len(self.id_names or ()) == index.nlevels else index

    def _annotate(self, other: "TermMatrix") -> "TermMatrix":
        other.terms, other.ids, other.times = self.terms, self.ids, self.times
        other.id_names, other.token_order = self.id_names, self.token_order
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
