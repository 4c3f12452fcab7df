import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sktopic.text import parse_times

LATE = "2022-04-30T23:30"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2022-04-30", "2022-04-30"),
        (" 2022-04 ", "2022-04-01"),
        ("20220430", "2022-04-30"),
        ("2022/04/03", "2022-04-03"),
        ("2022Q2", "2022-04-01"),
        ("2022-04-30T23:30:00Z", LATE),
        ("2022-04-30 23:30:00.000-05:00", LATE),
        ("Sat, 30 Apr 2022 23:30:00 GMT", LATE),
        ("30 Apr 2022 23:30 -0800 (PST)", LATE),
        ("Sat Apr 30 23:30:00 +0200 2022", LATE),
        ("April 30, 2022 11:30 PM EST", LATE),
        ("30-Apr-22", "2022-04-30"),
        ("30.04.2022", "2022-04-30"),
        ("4/30/22 23:30", LATE),
        ("4/30/2022 23:30", LATE),
        ("30/04/2022 23:30:00", LATE),
        ("04/04/2022", "2022-04-04"),
        ("1066-10-14", "1066-10-14"),
        (dt.date(1790, 1, 8), "1790-01-08"),
        (pd.Timestamp(LATE, tz="America/New_York"), LATE),
        (pd.Period("2022Q2"), "2022-04-01"),
        (np.datetime64("2022-04"), "2022-04-01"),
    ],
)
def test_a_time_reads_the_same_alone_and_among_other_kinds(value, expected):
    assert parse_times([value])[0] == np.datetime64(expected)
    mixed = parse_times(["2001-02-03T04:05+09:00", value, dt.datetime(2001, 2, 3), 1999])
    assert mixed.tolist() == np.array(["2001-02-03T04:05", expected, "2001-02-03", "1999"], "M8[us]").tolist()


def test_columns_with_a_zone_keep_their_own_clock():
    column = pd.Series(pd.to_datetime([LATE])).dt.tz_localize("America/New_York")
    for values in (
        column,
        pd.Index(column),
        pl.Series(column.dt.to_pydatetime().tolist()).dt.convert_time_zone("America/New_York"),
    ):
        assert parse_times(values)[0] == np.datetime64(LATE)


def test_one_instant_falls_on_the_day_of_each_zone():
    instant = pd.Timestamp(LATE, tz="UTC")
    days = parse_times([instant, instant.tz_convert("Asia/Tokyo")]).astype("M8[D]")
    assert days.astype(str).tolist() == ["2022-04-30", "2022-05-01"]


@pytest.mark.parametrize("values", [[2001, 3], ["2001", "3"], np.array([2001.0, 3.0]), pd.array([2001, 3])])
def test_numbers_stay_numbers(values):
    times = parse_times(values)
    assert times.dtype == np.float64
    assert times.tolist() == [2001, 3]


@pytest.mark.parametrize(("proof", "expected"), [("13/04/2021", "2021-04-03"), ("04/13/2021", "2021-03-04")])
def test_another_row_may_prove_the_order_of_day_and_month(proof, expected):
    assert (
        parse_times(["03/04/2021", proof]).tolist() == np.array([expected, "2021-04-13"], "M8[us]").tolist()
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["2021-01-01", "03/04/2021"], r"ambiguous in row 1 \('03/04/2021'\)"),
        (["13/04/2021", "04/13/2021", "3.4.2021 10:00"], "ambiguous in row 2"),
        (["21/01/02"], "ambiguous in row 0"),
        (["2021-01-01", None, pd.NaT], "missing in rows 1, 2"),
        (np.array([1.0, np.nan]), "missing in row 1"),
        (["2021-01-01", "soon", "2021-02-30", ""], "read in rows 1 .*, 2 .*, 3"),
        (["now", "March 5", "12:30"], "read in rows 0 .*, 1 .*, 2"),
        (["2021-01-01", 7], "read in row 1"),
        ([1, np.inf], "read in row 1"),
        ([True], "read in row 0"),
        (np.array([1], "m8[ns]"), "read in row 0"),
        ([None] * 7, "4 and 2 more"),
        ("2021", "in a list"),
    ],
)
def test_errors_name_the_rows(values, message):
    with pytest.raises((TypeError, ValueError), match=message):
        parse_times(values)
