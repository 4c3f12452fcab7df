import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic.text import Timeline


def labels(times, period="auto"):
    return [str(label) for label in Timeline.fit(times, period).labels]


def test_months_follow_the_calendar():
    times = pd.Series(pd.date_range("2021-11-17", "2022-04-30 23:59:59", periods=300)).sample(
        frac=1, random_state=0
    )
    timeline = Timeline.fit(times, "month")
    assert list(timeline.labels) == list(pd.period_range("2021-11", "2022-04", freq="M"))
    assert timeline.locate([times.max(), times.min()]).tolist() == [5, 0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from(["h", "D", "W", "M", "Q", "Y"]))
def test_periods_are_those_of_pandas(seconds, unit):
    times = pd.DatetimeIndex(np.array(seconds, dtype="M8[s]"))
    timeline = Timeline.fit(times, unit)
    assert timeline.labels[timeline.locate(times)].equals(times.to_period(unit))
    assert timeline.locate(timeline.labels).tolist() == list(range(len(timeline)))


@pytest.mark.parametrize(
    ("times", "period", "expected"),
    [
        (["1793-05-01", "1794-12-31", "1807-01-01"], "5Y", ["1790", "1805"]),
        (["1793-05-01", "1807-01-01"], "decade", ["1790", "1800"]),
        (["2021-02-01", "2021-08-01"], "6 months", ["2021-01", "2021-07"]),
        ([2001, 2002, 2006], "year", ["2001", "2002", "2006"]),
        (["2001", "2004", "2006"], "5Y", ["2000", "2005"]),
        ([3, 0, 1, 1], 1, ["0", "1", "3"]),
        ([-1, 12, 19], np.int64(10), ["-10", "10"]),
        ([0.3, 0.35, 0.7], 0.1, ["0.3", "0.7"]),
    ],
)
def test_the_grid_does_not_start_at_the_first_document(times, period, expected):
    assert labels(times, period) == expected


@pytest.mark.parametrize("period", ["15min", "6h", "10D", "2W", "5M", "2Q", "5Y", "century"])
def test_each_time_lies_within_its_label(period):
    times = pd.date_range("1965-03-01 10:07", "1975-01-01", periods=50)
    timeline = Timeline.fit(times, period)
    found = timeline.labels[timeline.locate(times)]
    assert ((found.start_time <= times) & (times < (found + 1).start_time)).all()


def test_a_time_without_a_period_takes_the_nearest():
    timeline = Timeline.fit(["2001-06-01", "2002-06-01", "2006-06-01"], "year")
    assert timeline.positions.tolist() == [0, 1, 5]
    assert timeline.locate([1900, 2003, "2004", "2005-01-01", 3000]).tolist() == [0, 1, 1, 2, 2]
    assert Timeline.fit([2001, 2002, 2006], 1).locate(["2002-12-31", "2030-01-01"]).tolist() == [1, 2]


def test_extending_keeps_the_grid():
    timeline = Timeline.fit([2001, 2006], "5Y")
    assert timeline.extended([1999, 2007, 2021]).labels.tolist() == [1995, 2000, 2005, 2020]
    assert len(timeline) == 2


@pytest.mark.parametrize(
    ("start", "end", "size", "frequency"),
    [
        ("2020-03-01", "2020-03-20", 1000, "D"),
        ("2020-03-01", "2020-07-20", 1000, "W-SUN"),
        ("2021-11-17", "2022-04-30", 300, "M"),
        ("2010-01-01", "2019-12-31", 300, "Y-DEC"),
        ("1790-01-01", "2026-01-01", 20_000, "10Y-DEC"),
    ],
)
def test_auto_is_not_spoilt_by_stray_dates(start, end, size, frequency):
    times = list(pd.date_range(start, end, periods=size))
    assert Timeline.fit(times).labels.freqstr == frequency
    assert Timeline.fit([*times, "1970-01-01", "2099-01-01"]).labels.freqstr == frequency


def test_auto_on_few_distinct_times():
    assert labels(["2001-01-01", "2002-01-01", "2006-01-01"] * 100) == ["2001", "2002", "2006"]
    assert labels(["2001-03-04"] * 5) == ["2001"]
    assert labels([2001, 2006] * 50) == ["2001", "2006"]
    assert labels([0.5]) == ["0"]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_auto_on_numbers_of_any_scale(scale):
    times = np.append(np.linspace(0, 1, 1000), 1e6) * scale
    assert 10 <= len(Timeline.fit(times)) <= 33


@pytest.mark.parametrize(
    ("times", "period", "message"),
    [
        (["2001-01-01"], 5, "no unit"),
        ([1_600_000_000], "year", "Unix times"),
        ([2001], "month", "needs dates"),
        ([2001], "fortnight", "period must be"),
        ([2001], "0Y", "period must be"),
        ([2001], 0, "period must be"),
        ([], "auto", "no times"),
        (np.arange(10_001), 1, "limit is 10,000"),
    ],
)
def test_bad_periods_are_explained(times, period, message):
    with pytest.raises(ValueError, match=message):
        Timeline.fit(times, period)


def test_dates_that_arrive_as_integers_follow_the_calendar():
    timeline = Timeline.fit([20191231, 20200101, 20200229], "month")
    assert [str(label) for label in timeline.labels] == ["2019-12", "2020-01", "2020-02"]
    assert timeline.locate([20200131, 202002, 2019]).tolist() == [1, 2, 0]
    assert labels([201911, 201912, 202001] * 50) == ["2019-11", "2019-12", "2020-01"]
    assert labels([20191231, 20200101], 1000) == ["20191000", "20200000"]
    assert labels([20190228, 20190229]) == ["20190228", "20190229"]  # 2019 had no such day.


def test_dates_and_plain_numbers_do_not_mix():
    with pytest.raises(ValueError, match="no year"):
        Timeline.fit(["2001-01-01"]).locate([3])
    with pytest.raises(ValueError, match="plain numbers"):
        Timeline.fit([1, 2]).locate(["2001-01-01"])
