import datetime
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse, stats

from sktopic import Document, load, save
from sktopic.metrics import coherence_scorer, fewest_topics
from sktopic.text import Timeline


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "value.sktopic"

    def round_trip(value):
        save([value], path)
        return load(path)[0]

    return round_trip


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, np.ndarray | np.generic | float):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


DTYPES = st.one_of(
    arrays.boolean_dtypes(),
    arrays.integer_dtypes(),
    arrays.floating_dtypes(),
    arrays.datetime64_dtypes(),
    arrays.unicode_string_dtypes(max_len=3),
)
KEYS = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.binary(max_size=3) | st.dates()
VALUES = st.recursive(
    KEYS
    | st.floats()
    | st.frozensets(KEYS, max_size=3)
    | DTYPES.flatmap(arrays.from_dtype)
    | arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)).map(np.transpose),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES)
def test_any_nesting_of_plain_values_comes_back_with_its_types(round_trip, value):
    assert_same(round_trip(value), value)


@pytest.mark.parametrize(
    "value",
    [
        {"array": "arrays/0.npy"},
        "\ud83c half a pair",
        {3, "a"},
        range(5, 50, 5),
        slice(1, None),
        Path("some/vectors.txt"),
        re.compile(r"\w+", re.ASCII),
        datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC),
        datetime.timedelta(days=7),
        pd.Timestamp("2020-01-02 03:04", tz="Europe/Paris"),
        pd.Timedelta("7D"),
        pd.Period("2020Q3"),
        np.int32,
        float,
        np.dtype("float32"),
        np.array([["a", None], [1, 2.5]], dtype=object),
        str.split,
        coherence_scorer,
        fewest_topics,
        Document("text", time=2004, id="a"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_parameter_values_come_back(round_trip, value):
    assert_same(round_trip(value), value)


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020-01", periods=2, freq="M", name="period"),
        pd.date_range("2020-01-01", periods=2, tz="Asia/Tokyo"),
        pd.Index(["a", "b"]),
        pd.RangeIndex(2),
    ],
)
def test_pandas_objects_come_back(round_trip, index):
    frame = pd.DataFrame({"loss": [1.5, 2.0], 7: [1, 2]}, index)
    pd.testing.assert_frame_equal(round_trip(frame), frame)
    pd.testing.assert_series_equal(round_trip(frame["loss"]), frame["loss"])


def test_random_states_go_on_where_they_stopped(round_trip):
    for source in np.random.RandomState(3), np.random.default_rng(3):
        source.normal(size=3)
        assert round_trip(source).normal(size=3).tolist() == source.normal(size=3).tolist()


def test_other_parts_of_a_model_or_search_come_back(round_trip):
    matrix = sparse.csc_matrix(np.eye(3, k=1))
    masked = np.ma.array([1, 2], mask=[True, False])
    timeline = Timeline.fit(["2001-05-01", "2004-01-01"], "year")
    found = round_trip([matrix, masked, stats.randint(2, 9), partial(coherence_scorer, n=3), timeline])
    assert type(found[0]) is sparse.csc_matrix and (found[0] != matrix).nnz == 0
    assert found[1].tolist() == [None, 2]
    assert found[2].support() == (2, 8)
    assert (found[3].func, found[3].keywords) == (coherence_scorer, {"n": 3})
    assert found[4].locate(["2004-03-03"]).tolist() == [1]
