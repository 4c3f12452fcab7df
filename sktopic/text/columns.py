"""Find the columns of a data frame that evidently hold the text and the time."""

import datetime
import re
from collections.abc import Hashable
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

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
# Words between spaces, which leaves out links and ids; in Chinese and Japanese, pairs of characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{2}|(?<!\S)[^\W\d_]{2,30}[.,;:!?]?(?!\S)")
_DATE = re.compile(
    r"\s*(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|(\w+, )?(\d\d?[ -][a-z]{3,9}|[a-z]{3,9} \d\d?),?[ -]\d{2,4})([T ,]+\d\d?:\d\d.{0,25})?\s*",
    re.IGNORECASE,
)


def find_columns(frame: Any, text: Hashable = None, time: Hashable = None) -> tuple[Hashable, Hashable]:
    """Name the text and time columns that :func:`as_documents` would read.

    The second is None if the frame has no time, and an ``AmbiguousTime`` if it has several.
    """
    return Columns(frame).find(text, time)


def learn_text_column(step: Any, data: Any) -> Hashable:
    """The text column that a pipeline's step has to find in its training data, or else None."""
    is_found = step.text is None and nw.dependencies.is_into_dataframe(data)
    return Columns(data).find_text() if is_found else None


def text_column(step: Any, data: Any) -> Hashable:
    """The column that a step names, or else the one that it was fitted on, if the data has that.

    A few rows are too few to find it again: their titles may be longer than their texts.
    """
    named, learned = getattr(step, "text", None), getattr(step, "text_column_", None)
    if named is None and nw.dependencies.is_into_dataframe(data) and learned in Columns(data).names:
        return learned
    return named


class AmbiguousTime(tuple):
    """Stands for a row's time when several columns could be it, and holds their names."""


class Columns:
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


def _holds_dates(sample: list) -> bool:
    dates = sum(
        isinstance(value, datetime.date | np.datetime64 | pd.Period)
        or (isinstance(value, str) and _DATE.fullmatch(value) is not None)
        for value in sample
    )
    return dates > len(sample) / 2
