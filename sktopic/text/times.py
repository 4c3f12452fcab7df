"""Read times as people have them, without guessing."""

import datetime
import re
from functools import cache
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from sktopic.text.columns import AmbiguousTime
from sktopic.text.inputs import name_rows
from sktopic.text.term_matrix import object_array

DATETIME = np.dtype("datetime64[us]")

_NUMBER = re.compile(r"(?![12]\d{3}[01]\d[0-3]\d$)[-+]?\d+(\.\d*)?")  # but 20240131 is a date
_QUARTER = re.compile(r"[1-9]\d{3}-?Q[1-4]")
_ZONE = re.compile(
    r"(\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?) ?"
    r"(?:(?![AP]M)[A-Z]{1,5}|(?:GMT|UTC)?[-+]\d\d:?(?:\d\d)?)(?: \(\w+\))?(?=$| \d{4}$)"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
# Without this the parser would fill in a missing year, and take "now" for a time.
_HAS_YEAR = re.compile(r"\d{4}|\d\d?[-/. ]\w+[-/. ]\d\d(?![\d:])")
# The last reads them all, but RFC 2822 and spreadsheets' times thirty times slower.
_LAYOUTS = ("ISO8601", "%a, %d %b %Y %H:%M:%S", "%m/%d/%Y %H:%M", "%m/%d/%Y %H:%M:%S", "mixed")


def parse_times(values: Any) -> np.ndarray:
    """Turn times into an array of ``datetime64``, or of floats if all are plain numbers.

    A time with a zone keeps its own clock, so that it stays on its own calendar day. A date such as
    ``03/04/2021`` is read only if other rows prove which of day and month comes first.

    Parameters
    ----------
    values : sequence
        Datetimes, dates, pandas periods, ISO 8601 or RFC 2822 strings, years or plain numbers. Among
        dates, a year stands for its first day.

    Returns
    -------
    ndarray of shape (n_rows,)

    Raises
    ------
    ValueError
        If a time is missing, unreadable or ambiguous. The message names the rows, counted from 0.
    """
    if isinstance(getattr(values, "dtype", None), pd.DatetimeTZDtype):
        values = pd.DatetimeIndex(values).tz_localize(None)
    values = _as_array(values)
    _refuse(pd.isna(values), None, "The time is missing in {rows}. Fill it in, or leave those rows out.")
    if values.dtype.kind == "M":
        return values.astype(DATETIME)
    times = values.astype(np.float64) if values.dtype.kind in "iuf" else _parse_objects(values)
    _refuse(
        ~np.isfinite(times),
        values,
        "The time cannot be read in {rows}. Write dates as 2024-01-31, "
        "or convert them with pandas.to_datetime(times, format=...).",
    )
    return times


def numbers_to_dates(numbers: np.ndarray) -> np.ndarray:
    """The first moment of 2024, 202401 or 20240131, and NaT for a number that is none of those."""
    whole = np.where((np.floor(numbers) == numbers) & (np.abs(numbers) < 1e8), numbers, 0).astype(np.int64)
    digits = np.select([whole < 10**4, whole < 10**6], [whole * 10**4 + 101, whole * 100 + 1], whole)
    year, month, day = digits // 10**4, digits // 100 % 100, digits % 100
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    is_date = (year >= 1000) & (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(is_date, dates.astype(DATETIME), np.datetime64("NaT"))


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, str) or not np.iterable(values):
        raise TypeError(f"Expected one time for each row, but got {values!r}. Put a single time in a list.")
    if getattr(getattr(values, "dtype", None), "time_zone", None):
        values = list(values)  # Polars would convert to UTC
    array = np.asarray(values) if hasattr(values, "__array__") else object_array(list(values))
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"Expected one time for each row, but got an array of shape {array.shape}.")
    return array.ravel()


def _parse_objects(values: np.ndarray) -> np.ndarray:
    """Parse each distinct value once. What cannot be read becomes NaN or NaT."""
    if unclear := next((value for value in values if isinstance(value, AmbiguousTime)), None):
        raise ValueError(
            f"The time could be in any of the columns {list(unclear)}. "
            f"Name one in the pipeline's first step, as in time={unclear[0]!r}."
        )
    index: dict[Any, int] = {}
    # Only strings are remembered: times in different zones can be equal, yet fall on different days.
    simplify_text = cache(_simplify)
    simple = (simplify_text(value) if isinstance(value, str) else _simplify(value) for value in values)
    rows = np.array([index.setdefault(value, len(index)) for value in simple], dtype=np.int64)
    distinct = object_array(index)
    numbers = np.array(
        [value if isinstance(value, float) else np.nan for value in distinct], dtype=np.float64
    )
    is_text = np.array([isinstance(value, str) for value in distinct], dtype=bool)
    is_date = np.array([isinstance(value, datetime.date | np.datetime64) for value in distinct], dtype=bool)
    if not (is_text.any() or is_date.any()):
        return numbers[rows]

    day_first, ambiguous = _order_of_day_and_month(distinct)
    _refuse(
        ambiguous[rows],
        values,
        "Day and month are ambiguous in {rows}. Say which comes first by converting the column, "
        "as in pandas.to_datetime(times, format='%d/%m/%Y').",
    )
    dates = numbers_to_dates(numbers)
    if is_date.any():
        dates[is_date] = pd.to_datetime(distinct[is_date], errors="coerce").to_numpy(DATETIME)
    if day_first:
        distinct[is_text] = [_DAY_AND_MONTH.sub(r"\3/\1/\4", text, count=1) for text in distinct[is_text]]
    for layout in _LAYOUTS:
        if not (unread := is_text & np.isnat(dates)).any():
            break
        parsed = pd.to_datetime(distinct[unread], format=layout, errors="coerce", utc=True)
        dates[unread] = parsed.tz_localize(None).to_numpy(DATETIME)
    return dates[rows]


def _simplify(value: Any) -> Any:
    """A float, a date or string without a zone, or None for what can be no time."""
    if isinstance(value, str):
        text = value.strip()
        if len(text) > 100:
            return None
        if _NUMBER.fullmatch(text):
            return float(text)
        if _QUARTER.fullmatch(text):
            return pd.Period(text, "Q").start_time
        return _ZONE.sub(r"\1", text) if _HAS_YEAR.search(text) else None
    if isinstance(value, datetime.datetime):
        return value if value.tzinfo is None else value.replace(tzinfo=None)
    if isinstance(value, datetime.date | np.datetime64):
        return value
    if isinstance(value, pd.Period):
        return value.start_time
    if isinstance(value, Number) and not isinstance(value, bool | complex | np.timedelta64):
        return float(value)  # type: ignore[arg-type]
    return None


def _order_of_day_and_month(values: np.ndarray) -> tuple[bool, np.ndarray]:
    """Whether dates such as 13/04/2021 prove that the day is first, and which values stay ambiguous."""
    fields = np.zeros((len(values), 3), dtype=np.int64)
    for row, value in enumerate(values):
        if isinstance(value, str) and (match := _DAY_AND_MONTH.search(value)):
            fields[row] = match.group(1, 3, 4)
    first, second, year = fields.T
    # 13/04/21 proves nothing: its year may be first.
    day_first, month_first = bool(((first > 12) & (year > 99)).any()), bool((second > 12).any())
    if day_first != month_first and not (month_first and (first > 12).any()):
        return day_first, np.zeros(len(values), dtype=bool)
    return False, (first != second) & (second <= 12) & ((first <= 12) | (year <= 99))


def _refuse(is_bad: np.ndarray, values: np.ndarray | None, message: str) -> None:
    if is_bad.any():
        raise ValueError(message.format(rows=name_rows(np.flatnonzero(is_bad).tolist(), values)))
