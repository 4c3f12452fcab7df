from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from sktopic.text import Document, Mention, as_documents, find_columns, parse_times

PROSE = [
    "The wheat harvest was the best that the farmers had seen.",
    "Talks on the treaty went on all night.",
]
DATES = ["2020-01-05", "2021-03-04"]


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        iter,
        np.array,
        lambda texts: np.array(texts)[:, None],
        pd.Series,
        pl.Series,
        lambda texts: pd.DataFrame({0: texts}),
        lambda texts: pl.DataFrame({"review": texts}),
        lambda texts: pl.LazyFrame({"review": texts}),
        lambda texts: [Document(text) for text in texts],
    ],
)
def test_reads_any_collection(wrap):
    assert [document.text for document in as_documents(wrap(PROSE))] == PROSE


def test_a_series_is_read_by_position_and_keeps_its_labels():
    series = pd.Series(["a", "b", "c"]).iloc[[2, 0]]
    assert as_documents(series) == [Document("c", id=2), Document("a", id=0)]


def test_missing_cells_are_empty_documents_with_one_warning():
    with pytest.warns(UserWarning, match="rows 1, 2, 3, 4") as caught:
        documents = as_documents(["wheat", None, np.nan, pd.NA, np.float32("nan")])
    assert len(caught) == 1
    assert [document.text for document in documents] == ["wheat", "", "", "", ""]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"speaker": ["George Washington", "John Adams"], "speech": PROSE, "when": DATES},
            ("speech", "when"),
        ),
        ({"abstract": PROSE, "Text": ["a", "b"], "Year": [2001, 2002]}, ("Text", "Year")),
        ({"summary": PROSE, "body": PROSE, "n": [2001, 2002]}, ("body", None)),
        ({"url": ["https://example.org/" + "long-path/" * 30] * 2, "post": PROSE}, ("post", None)),
        ({"label": ["経済", "政治"], "記事": ["銀行が金利を上げたと発表した"] * 2}, ("記事", None)),
        ({"text": PROSE, "updated": DATES, "date": DATES, "year": [2020, 2021]}, ("text", "date")),
        ({"text": PROSE, "date": DATES, "time": ["10:00", "11:30"]}, ("text", "date")),
        ({"text": PROSE, "time": [12.5, 3.0], "created_at": DATES}, ("text", ("time", "created_at"))),
        ({"text": PROSE, "fiscal_year": [2001, 2002], "read_time": [3, 4]}, ("text", "fiscal_year")),
        ({"text": PROSE, "sent": ["Mon, 07 Mar 2022 08:01:56 GMT"] * 2, "year": [1, 2]}, ("text", "sent")),
        ({"text": PROSE, "date": ["soon", "later"]}, ("text", "date")),
    ],
)
def test_finds_the_evident_columns(library, columns, expected):
    assert find_columns(library.DataFrame(columns)) == expected


def test_two_columns_of_prose_are_named():
    frame = pd.DataFrame({"question": PROSE, "answer": PROSE[::-1]})
    with pytest.raises(ValueError, match=r"\['question', 'answer'\]"):
        as_documents(frame)
    assert as_documents(frame, text="answer")[0].text == PROSE[1]


def test_two_columns_of_dates_are_an_error_only_when_times_are_needed():
    frame = pd.DataFrame({"text": PROSE, "opened": DATES, "closed": DATES[::-1]})
    with pytest.raises(ValueError, match=r"\['opened', 'closed'\]"):
        parse_times([document.time for document in as_documents(frame)])
    assert as_documents(frame, time="closed")[0].time == DATES[1]


def test_a_blank_time_is_missing():
    frame = pd.DataFrame({"text": ["wheat", "corn", "rye"], "date": ["2020-01-31", "", " "]})
    assert [document.time for document in as_documents(frame)] == ["2020-01-31", None, None]


def test_a_date_index_gives_the_times():
    index = pd.to_datetime(DATES)
    assert [document.time for document in as_documents(pd.Series(PROSE, index=index))] == list(index)


def test_a_column_of_documents_keeps_its_mentions():
    linked = Document("Canada", mentions=[Mention(0, 6, "Canada")])
    frame = pd.DataFrame({"text": [linked], "year": [2001]}, index=["a"])
    assert as_documents(frame) == [Document("Canada", 2001, linked.mentions, "a")]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("one text", {}, "in a list"),
        (Path("texts.txt"), {}, "Read the file"),
        ({"text": PROSE}, {}, "DataFrame"),
        (sparse.eye(2), {}, "matrix"),
        (None, {}, "NoneType"),
        ([b"bytes"], {}, "Decode"),
        ([["split", "text"]], {}, "Join tokens"),
        (["text", 3], {}, "Row 1 holds int"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "holds text"),
        (pd.DataFrame({"text": PROSE}), {"time": "day"}, "no column named 'day'"),
        (pd.DataFrame([PROSE], columns=["text", "text"]), {}, "several columns"),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_documents(data, **options)
