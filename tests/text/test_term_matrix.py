import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from sktopic.text import TermMatrix, TokenOrder

ROWS = [[2, 0, 2], [], [3, 1], [1, 1, 0, 3], [2]]


def make():
    order = TokenOrder(np.array([c for row in ROWS for c in row], np.int32), np.array([0, 3, 3, 5, 9, 10]))
    return TermMatrix(
        order.to_counts(4), terms=list("abcd"), ids=list("vwxyz"), times=range(5), token_order=order
    )


def indices(size):
    position, bound = st.integers(-size, size - 1), st.none() | st.integers(-size - 1, size + 1)
    masks = st.lists(st.booleans(), min_size=size, max_size=size).map(np.array)
    return (
        position | st.lists(position) | masks | st.builds(slice, bound, bound, st.sampled_from([None, 2, -1]))
    )


def check(result, rows, columns):
    terms = ["abcd"[column] for column in columns]
    assert result.toarray().tolist() == [[ROWS[row].count(column) for column in columns] for row in rows]
    assert result.terms.tolist() == terms
    assert result.ids.tolist() == ["vwxyz"[row] for row in rows]
    assert result.times.tolist() == list(rows)
    if len(set(terms)) < len(terms):
        assert result.token_order is None
    else:
        expected = [["abcd"[column] for column in ROWS[row] if column in columns] for row in rows]
        assert [result.terms[row].tolist() for row in result.token_order] == expected


@settings(derandomize=True, deadline=None, max_examples=150)
@given(indices(5), indices(4))
def test_indexing_keeps_attributes_in_step_with_the_counts(row_key, column_key):
    X = make()
    rows, columns = np.arange(5)[row_key].ravel(), np.arange(4)[column_key].ravel()
    check(X[row_key], rows, range(4))
    check(X[row_key, ...], rows, range(4))
    check(X[row_key][:, column_key], rows, columns)
    check(X[np.ix_(rows, columns)], rows, columns)
    if isinstance(row_key, slice):
        check(X[row_key, column_key], rows, columns)


def test_single_cells_are_plain_values():
    assert make()[0, 2] == 2
    assert make()[[0, 3], [2, 0]].tolist() == [[2, 1]]


@pytest.mark.parametrize(
    "operation",
    [copy.deepcopy, lambda X: pickle.loads(pickle.dumps(X)), TermMatrix.copy, lambda X: X.astype(float)],
)
def test_copies_keep_the_attributes(operation):
    check(operation(make()), range(5), range(4))


def test_scikit_learn_splits_keep_the_attributes():
    X, _, rows, _ = train_test_split(make(), np.arange(5), random_state=0)
    check(X, rows, range(4))


def test_labels_and_times_keep_their_values():
    dates = [pd.Timestamp("1790-01-08"), pd.Timestamp("2020-05-01 10:30")]
    X = TermMatrix(np.eye(2), ids=[("a", 1), ("b", 2)], times=dates)
    assert X.ids.tolist() == [("a", 1), ("b", 2)]
    assert X.times.dtype.kind == "M"
    assert list(X.times) == dates


def test_attributes_must_match_the_shape():
    with pytest.raises(ValueError, match="terms has 1 entries, but the matrix has 2 columns"):
        TermMatrix(np.eye(2), terms=["a"])
