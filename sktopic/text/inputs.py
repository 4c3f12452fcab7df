"""Turn whatever the user holds into a list of documents."""

import datetime
import os
import re
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from sktopic.text.document import Document

# Names that decide between columns of similar prose.
_TEXT_NAMES = {"texts", "content", "body", "document", "documents", "doc"}
# The more telling group comes first.
_TIME_NAMES = (
    {"time", "date", "datetime", "timestamp", "dates", "times", "timestamps"},
    {"published", "pubdate", "created", "posted"},
    {"year"},
    {"period", "quarter", "month", "week", "day"},
)
_TIME_HINT = re.compile(r"(\b|_)(date|year|timestamp)$", re.IGNORECASE)
_SAMPLE_SIZE = 200
# Prose beside a name, a label or a headline has at least this many times its words.
_PROSE_RATIO = 3


def as_documents(data: Any, text: Hashable = None, time: Hashable = None) -> list[Document]:
    """Read a corpus: one :class:`Document` for each row, in order.

    Parameters
    ----------
    data : iterable of str or Document, Series, or a pandas or Polars frame
        A missing value is an empty document, and one warning says how many there are.
        A pandas index becomes the documents' ids.
    text : column name, optional
        The frame's text column. By default it is the one named like ``text``, or else the one that
        clearly holds the most words.
    time : column name, optional
        The frame's time column. By default it is the one named like ``date`` or ``year``, the only
        one that holds dates, or a date index. When that is unclear, only a model that needs times
        complains.

    Returns
    -------
    list of Document
    """
    if nw.dependencies.is_polars_lazyframe(data):
        data = data.collect()
    ids = data.index.tolist() if isinstance(data, pd.Series | pd.DataFrame) else None
    times: list | None
    if isinstance(data, pd.DataFrame) or nw.dependencies.is_into_dataframe(data):
        columns = _Columns(data)
        text_name, time_name = columns.find(text, time)
        values = columns.values(text_name)
        if isinstance(time_name, AmbiguousTime):
            times = [time_name] * len(values)
        else:
            times = None if time_name is None else columns.values(time_name)
    else:
        values, times = _as_list(data), None
    if times is None and ids is not None and isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        times = ids

    documents, missing = [], []
    nothing = [None] * len(values)
    for row, (value, when, label) in enumerate(zip(values, times or nothing, ids or nothing, strict=True)):
        if isinstance(value, str):
            value = Document(value, when, (), label)
        elif not isinstance(value, Document):
            if not is_missing(value):
                raise TypeError(_not_text(row, value))
            missing.append(row)
            value = Document("", when, (), label)
        elif ids is not None or times is not None:
            value = replace(
                value,
                time=when if value.time is None or time is not None else value.time,
                id=value.id if ids is None else label,
            )
        documents.append(value)
    if missing:
        warnings.warn(
            f"The text is missing in {name_rows(missing)}; each counts as an empty document.", stacklevel=2
        )
    return documents


def find_columns(frame: Any, text: Hashable = None, time: Hashable = None) -> tuple[Hashable, Hashable]:
    """Name the text and time columns that :func:`as_documents` would read.

    The second is None if the frame has no time, and an ``AmbiguousTime`` if it has several.
    """
    return _Columns(frame).find(text, time)


class AmbiguousTime(tuple):
    """Stands for a row's time when several columns could be it, and holds their names."""


def is_missing(value: Any) -> bool:
    """Whether a cell is None, NaN, NaT or NA."""
    return pd.isna(value) is True or (isinstance(value, np.generic) and bool(pd.isna(value)))


def name_rows(rows: Sequence[int], values: Any = None) -> str:
    """Name the first few of some row positions, with their values if given, for a message."""
    shown = [str(row) if values is None else f"{row} ({str(values[row])[:40]!r})" for row in rows[:5]]
    rest = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {', '.join(shown)}{rest}"


def _as_list(data: Any) -> list:
    if isinstance(data, str | bytes | Document):
        raise ValueError(
            f"Expected a collection of documents, but got a single {type(data).__name__}. "
            "Put one document in a list: [text]."
        )
    if isinstance(data, os.PathLike):
        raise TypeError(f"Expected documents, but got the path {data}. Read the file and pass its texts.")
    if isinstance(data, Mapping):
        raise TypeError(
            "Expected documents, but got a mapping, of which only the keys would be read. "
            "Pass pandas.Series(mapping) for texts by id, or pandas.DataFrame(mapping) for columns."
        )
    if sparse.issparse(data):
        raise TypeError("Expected documents, but got a matrix. Counts go straight to a topic model.")
    if isinstance(data, np.ndarray):
        return (data[:, 0] if data.shape[1:] == (1,) else data).tolist()
    try:
        rows = iter(data)
    except TypeError:
        raise TypeError(
            f"Expected strings, Documents, a Series or a data frame, but got {type(data).__name__}."
        ) from None
    return list(rows)


def _not_text(row: int, value: Any) -> str:
    if isinstance(value, bytes):
        remedy = "Decode it first, as in value.decode('utf-8')."
    elif isinstance(value, Mapping):
        remedy = "Pass records as pandas.DataFrame(records)."
    elif isinstance(value, list | tuple | np.ndarray):
        remedy = "Join tokens with ' '.join(tokens), or pass texts and times as a data frame."
    else:
        remedy = "Convert it with str(), or choose another column with text=."
    return f"Row {row} holds {type(value).__name__} ({repr(value)[:40]}), not text. {remedy}"


class _Columns:
    """A frame's columns, and which of them evidently hold the text and the time."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame if isinstance(frame, pd.DataFrame) else nw.from_native(frame, eager_only=True)
        self.names = list(self.frame.columns)

    def values(self, name: Hashable) -> list:
        if self.names.count(name) != 1:
            problem = "several columns" if name in self.names else "no column"
            raise ValueError(f"The frame has {problem} named {name!r}. Its columns are {self.names}.")
        return self.frame[name].to_list()

    def sample(self, name: Hashable) -> list:
        """Some of a column's values that are not missing, spread over its length."""
        column = self.frame[name]
        if isinstance(column, pd.DataFrame):
            return []
        present = column.dropna().array if isinstance(column, pd.Series) else column.drop_nulls()
        return list(islice(present[:: len(present) // _SAMPLE_SIZE + 1], _SAMPLE_SIZE))

    def named(self, words: set[str]) -> list[Hashable]:
        return [name for name in self.names if str(name).strip().lower() in words]

    def find(self, text: Hashable, time: Hashable) -> tuple[Hashable, Hashable]:
        text = self.find_text() if text is None else text
        return text, self.find_time(text) if time is None else time

    def find_text(self) -> Hashable:
        if len(self.names) == 1:
            return self.names[0]
        if len(set(named := self.named({"text"}))) == 1:
            return named[0]
        sizes = {}
        for name in self.names:
            texts = [value.text if isinstance(value, Document) else value for value in self.sample(name)]
            if texts := [value for value in texts if isinstance(value, str)]:
                sizes[name] = np.mean([len(_WORD.findall(value[:5000])) for value in texts])
        if not sizes:
            raise ValueError(f"None of the columns {self.names} holds text. Name the text column with text=.")
        longest = max(sizes.values())
        candidates = [name for name, size in sizes.items() if size * _PROSE_RATIO >= longest]
        named = [name for name in self.named(_TEXT_NAMES) if name in candidates]
        if len(named) == 1 or len(candidates) == 1:
            return (named or candidates)[0]
        raise ValueError(
            f"The text could be in any of the columns {candidates}. Name one, as in text={candidates[0]!r}."
        )

    def find_time(self, text: Hashable) -> Hashable:
        def dated(names: list[Hashable]) -> list[Hashable]:
            return [name for name in names if name != text and _holds_dates(self.sample(name))]

        plain = self.named(_TIME_NAMES[0])
        named = next(filter(None, map(self.named, _TIME_NAMES)), [])
        hinted = [name for name in self.names if _TIME_HINT.search(str(name))]
        candidates = dated(named) or plain + dated(self.names) or named or hinted
        if len(candidates) > 1:
            return AmbiguousTime(candidates)
        return candidates[0] if candidates else None


# Words between spaces, which leaves out links and ids; in Chinese and Japanese, pairs of characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{2}|(?<!\S)[^\W\d_]{2,30}[.,;:!?]?(?!\S)")
_DATE = re.compile(
    r"\s*(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|(\w+, )?(\d\d?[ -][a-z]{3,9}|[a-z]{3,9} \d\d?),?[ -]\d{2,4})([T ,]+\d\d?:\d\d.{0,25})?\s*",
    re.IGNORECASE,
)


def _holds_dates(sample: list) -> bool:
    dates = sum(
        isinstance(value, datetime.date | np.datetime64 | pd.Period)
        or (isinstance(value, str) and _DATE.fullmatch(value) is not None)
        for value in sample
    )
    return dates > len(sample) / 2
