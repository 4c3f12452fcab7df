"""Check a count matrix, and read what a TermMatrix carries with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_array

from sktopic.text import Document, TermMatrix, parse_times

# The core works in float32, and squares counts.
SMALLEST_COUNT, LARGEST_COUNT = 1e-15, 1e15


@dataclass
class Description:
    """All that a model needs to know of its input besides the counts."""

    n_columns: int
    terms: NDArray[np.object_] | None
    times: Any
    token_order: Any = None
    citations: sp.csr_matrix | None = None


def describe(X: Any, matrix: sp.csr_matrix) -> Description:
    if isinstance(X, TermMatrix):
        return Description(matrix.shape[1], X.terms, X.times, X.token_order)
    names = list(getattr(X, "columns", []))
    named = bool(names) and all(isinstance(name, str) for name in names)
    return Description(matrix.shape[1], np.array(names, dtype=object) if named else None, None)


def placeholder_terms(n_columns: int) -> NDArray[np.object_]:
    """Names for the columns of a plain matrix, as scikit-learn gives them."""
    return np.array([f"x{column}" for column in range(n_columns)], dtype=object)


def read_counts(X: Any, whom: str) -> sp.csr_matrix:
    """Return X as CSR with no repeated or empty cells. X itself is never changed."""
    if _starts_with_text(X):
        raise ValueError(
            f"{whom} takes a matrix of counts, but got text. Put a vectorizer in front of it: "
            f"make_pipeline(EntityLinker(), EntityAwareVectorizer(), {whom}())."
        )
    matrix = check_array(X, accept_sparse="csr", ensure_non_negative=True, estimator=whom, input_name="X")
    if not isinstance(matrix, sp.csr_matrix):
        matrix = sp.csr_matrix(matrix, dtype=np.float64 if matrix.dtype == np.float16 else None)
    if matrix.nnz and (largest := float(matrix.data.max())) > LARGEST_COUNT:
        raise ValueError(
            f"X holds a count of {largest:g}, and the limit is {LARGEST_COUNT:g}. Scale it down."
        )
    if not matrix.has_canonical_format or (matrix.nnz and matrix.data.min() < SMALLEST_COUNT):
        matrix = sp.csr_matrix(matrix, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        matrix.data[matrix.data < SMALLEST_COUNT] = 0
        matrix.eliminate_zeros()
    return matrix


def _starts_with_text(X: Any) -> bool:
    if hasattr(X, "head"):  # A pandas or Polars frame or Series.
        X = np.asarray(X.head(1))
    cells = X[:1] if isinstance(X, list | tuple | np.ndarray) and getattr(X, "ndim", 1) > 0 else [X]
    if isinstance(cells, np.ndarray):
        cells = cells.ravel().tolist() if cells.dtype.kind in "OU" else []
    return any(isinstance(cell, str | Document) for cell in cells)


def with_times(X: Any, timestamps: Any) -> Any:
    """Return X as a TermMatrix that has these times, or X itself if there are none."""
    if timestamps is None:
        return X
    matrix = read_counts(X, "DynamicETM")
    times, data = parse_times(timestamps), describe(X, matrix)
    if len(times) != matrix.shape[0]:
        raise ValueError(f"timestamps has {len(times):,} entries, but X has {matrix.shape[0]:,} rows.")
    ids, names = getattr(X, "ids", None), getattr(X, "id_names", None)
    if isinstance(X, pd.DataFrame):
        ids, names = X.index, list(X.index.names)
    return TermMatrix(
        matrix, terms=data.terms, ids=ids, id_names=names, times=times, token_order=data.token_order
    )


def check_same_terms(terms: NDArray[np.object_] | None, expected: NDArray[np.object_] | None) -> None:
    if terms is None or expected is None or terms is expected or np.array_equal(terms, expected):
        return
    if len(terms) == len(expected):
        column = int(np.flatnonzero(terms != expected)[0])
        difference = f"column {column} is {terms[column]!r}, not {expected[column]!r}"
    else:
        difference = f"X has {len(terms):,} features, not {len(expected):,}"
    raise ValueError(
        f"X has other terms than the model's: {difference}. Make it with transform() of the same "
        "fitted vectorizer, rather than fitting a vectorizer again."
    )
