from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from sentorder_torch.errors import InputError
from sentorder_torch.records.dates import UNDATED, Span, parse_date, settle

MIDNIGHT, DAY = 1_710_460_800 * 10**6, 86_400 * 10**6


@pytest.mark.parametrize(
    "value",
    [
        *[
            "2024-03-15",
            " 2024-03-15 ",
            "20240315",
            20240315,
            20240315.0,
            "20240315.0",
            "2024/3/15",
            "2024.03.15",
            "2024年3月15日",
        ],
        *["15 March 2024", "March 15th, 2024", "Fri, 15 Mar 2024", "15-Mar-24", "mar. 15, 2024"],
        *[date(2024, 3, 15), np.datetime64("2024-03-15"), pd.Period("2024-03-15")],
    ],
    ids=str,
)
def test_spellings_of_a_day(value):
    assert parse_date(value) == Span(MIDNIGHT, MIDNIGHT + DAY - 1)


@pytest.mark.parametrize(
    "value",
    [
        *["2024-03-15T09:30", "2024-03-15 09:30:00z", "2024-03-15T18:30+09:00", "2024-03-15 09:30:00 UTC"],
        *[
            "Fri, 15 Mar 2024 09:30:00 GMT",
            "Fri, 15 Mar 2024 10:30:00 +0100 (CET)",
            "15 Mar 2024 05:30 EDT",
            "15 Mar 24 04:30:00 -0500",
        ],
        *[
            "Fri Mar 15 2024 10:30:00 GMT+0100 (Central European Time)",
            "March 15, 2024 at 9:30 am",
            "Mar. 15, 2024 9:30 a.m.",
            "20240315093000",
        ],
        *[1710495000, 1710495000.0, "1710495000", 1710495000000, 1710495000000000000, np.int64(1710495000000)],
        *[datetime(2024, 3, 15, 9, 30, tzinfo=UTC), np.datetime64("2024-03-15T09:30", "ns")],
        pd.Timestamp("2024-03-15 18:30", tz="Asia/Tokyo"),
    ],
    ids=str,
)
def test_spellings_of_an_instant(value):
    assert parse_date(value) == Span(*[MIDNIGHT + 34_200 * 10**6] * 2)


@pytest.mark.parametrize("value", [None, "", float("nan"), pd.NaT, pd.NA, np.datetime64("NaT")], ids=repr)
def test_a_missing_value_is_no_date(value):
    assert parse_date(value) == UNDATED


def test_a_month_or_year_spans_its_days():
    february = (parse_date("2024-02-01").earliest, parse_date("2024-02-29").latest)
    assert parse_date("2024-02") == parse_date("February 2024") == parse_date("02|24", "%m|%y") == february
    assert (
        parse_date("2024") == parse_date(2024) == (parse_date("2024-01-01").earliest, parse_date("2024-12-31").latest)
    )


@pytest.mark.parametrize(
    "value",
    [
        *["2024-02-30", "2024-13", "yesterday", "2024-03-02+02:00", "March 15", "32/13/2024", "20241345", "Mar-24"],
        *["15 Mar 2024 09:30 IST", "maybe 2024", "March 15-17, 2024", "March 15-17", 45366, 0, True, [], float("inf")],
    ],
    ids=str,
)
def test_an_unreadable_date_is_an_error(value):
    with pytest.raises(InputError, match="cannot read the date"):
        parse_date(value)


@pytest.mark.parametrize("value", ["01/02/2024", "13/02/2024", "15-03-24", "202403150930"])
def test_no_value_settles_its_own_format(value):
    with pytest.raises(InputError, match="give --date-format"):
        parse_date(value)


def test_formats():
    assert [settle(each) for each in (["1/2/2024", "13/2/2024"], ["3/15/24"], ["1/2/2024"], [])] == [
        "day-first",
        "month-first",
        None,
        None,
    ]
    assert parse_date("2/1/2024 9:30 PM", "day-first") == parse_date("2024-01-02T21:30")
    assert parse_date("02.01.24", "%d.%m.%y") == parse_date("2024-01-02") == parse_date("2024-01-02", "month-first")
    assert parse_date("15-Mar-70") == parse_date("15/03/70", settle(["15/03/70"])) == parse_date("1970-03-15")
    assert parse_date(0, "epoch-seconds") == (0, 0)
