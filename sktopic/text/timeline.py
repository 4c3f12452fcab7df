"""Group times into periods that follow the calendar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.text.inputs import name_rows
from sktopic.text.times import numbers_to_dates, parse_times

MAX_PERIODS = 10_000

# For each calendar unit: the NumPy unit that counts it, how many of those it has, and the count at
# which one begins. Years are aligned to year 0, so that "10Y" gives decades, and weeks begin on Monday.
_UNITS = {
    "min": ("m", 1, 0),
    "h": ("h", 1, 0),
    "D": ("D", 1, 0),
    "W": ("D", 7, 4),
    "M": ("M", 1, 0),
    "Q": ("M", 3, 0),
    "Y": ("Y", 1, -1970),
}
_SPELLINGS = {
    ("min", 1): "min minute",
    ("h", 1): "h hour hourly",
    ("D", 1): "d day daily",
    ("W", 1): "w week weekly",
    ("M", 1): "m ms me month monthly",
    ("Q", 1): "q qs qe quarter quarterly",
    ("Y", 1): "y ys ye year yearly annual",
    ("Y", 10): "decade",
    ("Y", 100): "century",
}
_NAMED_PERIODS = {name: period for period, names in _SPELLINGS.items() for name in names.split()}
_NUMBERS = "number"

# "auto" takes the finest period that gives at most so many, each with about so many documents.
_MOST_AUTOMATIC_PERIODS = 30
_DOCUMENTS_PER_PERIOD = 25
# The periods that hold the last few documents do not count, so stray dates change nothing.
_COVERED_SHARE = 0.98


@dataclass(frozen=True, eq=False)
class Timeline:
    """The periods that hold documents, in order, on a grid that does not depend on the documents.

    Attributes
    ----------
    unit : {"min", "h", "D", "W", "M", "Q", "Y", "number"}
    width : float
        A period's length in units.
    cells : int64 array of shape (n_periods,)
        Each period's place on the grid, ascending.
    """

    unit: str
    width: float
    cells: NDArray[np.int64]

    @classmethod
    def fit(cls, times: Any, period: str | float = "auto") -> "Timeline":
        """Find the periods of some times.

        Parameters
        ----------
        times : sequence
            Anything that :func:`parse_times` reads.
        period : str or number, default="auto"
            ``"hour"``, ``"day"``, ``"week"``, ``"month"``, ``"quarter"``, ``"year"``, ``"decade"``, a
            multiple such as ``"5Y"`` or ``"2 weeks"``, or a width for times that are plain numbers.
        """
        times = parse_times(times)
        if not len(times):
            raise ValueError("There are no times to make periods from.")
        # Spreadsheets hand over 20240131 as a number. Only a numeric width says that it is meant as one.
        if times.dtype.kind != "M" and isinstance(period, str) and times.min() > 9999:
            dates = numbers_to_dates(times)
            times = times if np.isnat(dates).any() else dates
        unit, width = _choose_period(times) if period == "auto" else _read_period(period, times)
        return cls(unit, width, np.empty(0, dtype=np.int64)).extended(times)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def labels(self) -> pd.Index:
        """The periods, as a ``PeriodIndex``, or their starts if the times are numbers."""
        starts = self.cells * self.width
        if self.unit == _NUMBERS:
            whole = float(self.width).is_integer()
            return pd.Index(starts.astype(np.int64) if whole else starts.round(12), name="period")
        counted_in, size, origin = _UNITS[self.unit]
        dates = (starts.astype(np.int64) * size + origin).astype(f"datetime64[{counted_in}]")
        index = pd.DatetimeIndex(dates.astype("datetime64[s]"), name="period")
        return index.to_period(f"{int(self.width)}{self.unit}")

    @property
    def positions(self) -> NDArray[np.float64]:
        """How many period widths each period lies after the first."""
        return (self.cells - self.cells[0]).astype(np.float64)

    def locate(self, times: Any) -> NDArray[np.int64]:
        """The index of each time's period, or of the nearest one (the earlier of two) if it has none."""
        midpoints = self.cells[:-1] + np.diff(self.cells) // 2
        return np.searchsorted(midpoints, self._cells_of(times)).astype(np.int64)

    def extended(self, times: Any) -> "Timeline":
        """A timeline on the same grid that also has the periods of these times."""
        cells = np.union1d(self.cells, self._cells_of(times))
        if len(cells) > MAX_PERIODS:
            raise ValueError(
                f"The times fall in {len(cells):,} periods, and the limit is {MAX_PERIODS:,}. "
                "Choose a longer period, or period='auto'."
            )
        return replace(self, cells=cells)

    def _cells_of(self, values: Any) -> NDArray[np.int64]:
        times = parse_times(values)
        if self.unit != _NUMBERS and times.dtype.kind != "M":
            numbers, times = times, numbers_to_dates(times)
            if rows := np.flatnonzero(np.isnat(times)).tolist():
                raise ValueError(
                    f"The periods follow the calendar, but there is a number that is no year in "
                    f"{name_rows(rows, numbers)}. Pass dates or years."
                )
        elif self.unit == _NUMBERS and times.dtype.kind == "M":
            if not 1000 <= np.median(self.cells) * self.width <= 9999:
                raise ValueError(
                    "The periods were fitted on plain numbers, but these are dates. Pass numbers."
                )
            times = 1970 + times.astype("datetime64[M]").astype(np.int64) / 12
        return _grid_cells(times, self.unit, self.width)


def _grid_cells(times: np.ndarray, unit: str, width: float) -> NDArray[np.int64]:
    if unit == _NUMBERS:
        # Rounding first puts 0.3 in the period that starts at 3 * 0.1.
        return np.floor(np.clip(times / width, -(2.0**61), 2.0**61).round(9)).astype(np.int64)
    counted_in, size, origin = _UNITS[unit]
    return (times.astype(f"datetime64[{counted_in}]").astype(np.int64) - origin) // (size * int(width))


def _read_period(period: Any, times: np.ndarray) -> tuple[str, float]:
    are_dates = times.dtype.kind == "M"
    if isinstance(period, Real) and not isinstance(period, bool) and 0 < float(period) < np.inf:
        if are_dates:
            raise ValueError(
                f"period={period!r} has no unit, but the times are dates. Pass one such as 'month' or '5Y'."
            )
        return _NUMBERS, float(period)
    match = (
        re.fullmatch(r"([1-9]\d{0,5})? ?([a-z]+)", period.strip().lower())
        if isinstance(period, str)
        else None
    )
    named = match and (_NAMED_PERIODS.get(match[2]) or _NAMED_PERIODS.get(match[2].removesuffix("s")))
    if not match or not named:
        raise ValueError(
            "period must be 'auto', 'hour', 'day', 'week', 'month', 'quarter', 'year', 'decade', a multiple "
            f"such as '5Y' or '2W', or a positive width for numeric times, but is {period!r}."
        )
    unit, width = named[0], float(named[1] * int(match[1] or 1))
    if are_dates:
        return unit, width
    if unit != "Y" or np.abs(times).max() > 9999:
        raise ValueError(
            f"period={period!r} needs dates, but the times are numbers such as {times[0]:.15g}. Pass a "
            "numeric width, or convert them to dates: pandas.to_datetime(times, unit='s') reads Unix times."
        )
    return _NUMBERS, width


def _choose_period(times: np.ndarray) -> tuple[str, float]:
    most = np.clip(len(times) // _DOCUMENTS_PER_PERIOD, 6, _MOST_AUTOMATIC_PERIODS)
    distinct, counts = np.unique(times, return_counts=True)

    def sizes(period: tuple[str, float]) -> np.ndarray:
        cells = _grid_cells(distinct, *period)
        return np.add.reduceat(counts, np.unique(cells, return_index=True)[1])

    def is_coarse_enough(period: tuple[str, float]) -> bool:
        return np.sort(sizes(period))[-most:].sum() >= _COVERED_SHARE * len(times)

    if times.dtype.kind != "M":
        low, high = np.quantile(times, [0.1, 0.9])
        fractional = high > low and bool((distinct % 1).any())
        exponent = int(np.floor(np.log10((high - low) / most))) if fractional else 0
        return next(filter(is_coarse_enough, ((_NUMBERS, width) for width in _round_widths(exponent))))
    short = [(unit, 1.0) for unit in ("h", "D", "W", "M", "Q", "Y")]
    if finest := next(filter(is_coarse_enough, short), None):
        # Yearly reports fall on few days, but their period is the year.
        n_periods = len(sizes(finest))
        return [period for period in short if len(sizes(period)) == n_periods][-1]
    return next(filter(is_coarse_enough, (("Y", width) for width in _round_widths(0))))


def _round_widths(exponent: int) -> Iterator[float]:
    """1, 2, 5, 10, 20, ... times ten to the exponent."""
    return (float(f"{digit}e{power}") for power in count(exponent) for digit in (1, 2, 5))
