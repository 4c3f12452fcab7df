"""Turn whatever the user holds into a list of documents."""

import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from sktopic.text.columns import AmbiguousTime, Columns
from sktopic.text.document import Document


class DocumentList(list[Document]):
    """A list of documents that remembers the frame they came from, for a pipeline's later steps."""

    read_from: tuple[Hashable, Hashable] | None = None  # The text and time columns.
    id_names: list[Hashable] | None = None  # Those of a pandas index.


def as_documents(data: Any, text: Hashable = None, time: Hashable = None) -> DocumentList:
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
    documents, ids = DocumentList(), None
    if isinstance(data, pd.Series | pd.DataFrame):
        ids, documents.id_names = data.index.tolist(), list(data.index.names)
    elif isinstance(data, DocumentList):
        documents.read_from, documents.id_names = data.read_from, data.id_names
    times: list | None
    if isinstance(data, pd.DataFrame) or nw.dependencies.is_into_dataframe(data):
        columns = Columns(data)
        text_name, time_name = documents.read_from = columns.find(text, time)
        values = columns.values(text_name)
        if isinstance(time_name, AmbiguousTime):
            times = [time_name] * len(values)
        else:
            times = None if time_name is None else list(map(_unless_blank, columns.values(time_name)))
    else:
        values, times = _as_list(data), None
    if times is None and ids is not None and isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        times = ids

    missing = []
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


def check_columns_read(documents: DocumentList, text: Hashable, time: Hashable) -> None:
    """Refuse a choice of columns that comes too late, because an earlier step has read others."""
    for name, wanted, read in zip(("text", "time"), (text, time), documents.read_from or (), strict=False):
        if wanted is not None and wanted != read:
            raise ValueError(
                f"{name}={wanted!r} cannot take effect, because an earlier step has already read the frame. "
                f"Give it to the pipeline's first step, as in EntityLinker({name}={wanted!r})."
            )


def is_missing(value: Any) -> bool:
    """Whether a cell is None, NaN, NaT or NA."""
    return pd.isna(value) is True or (isinstance(value, np.generic) and bool(pd.isna(value)))


def name_rows(rows: Sequence[int], values: Any = None) -> str:
    """Name the first few of some row positions, with their values if given, for a message."""
    shown = [str(row) if values is None else f"{row} ({str(values[row])[:40]!r})" for row in rows[:5]]
    rest = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {', '.join(shown)}{rest}"


def _unless_blank(cell: Any) -> Any:
    """A spreadsheet's empty cell is a missing time, not an unreadable one."""
    return None if isinstance(cell, str) and not cell.strip() else cell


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
