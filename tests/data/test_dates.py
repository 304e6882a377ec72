from datetime import UTC, date, datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from sentorder_torch.data.dates import UNDATED, Span, parse_date, settle
from sentorder_torch.errors import InputError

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
            "+2024-03-15",
            "D:20240315",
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
        *["D:20240315093000Z", "D:20240315103000+01'00'", "D:20240315040000-05'30", "D:20240315093000Z00'00'"],
        *["D:202403150930", "+2024-03-15T09:30:00Z", "+00000002024-03-15T09:30:00Z"],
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
        *["D:20241345", "D:202", "+2024-00-15T00:00:00Z", "-0001-02-29", "0000-00-00"],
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


@pytest.mark.parametrize("day", ["-0044-03-15", "0000-02-29", "-0001-12-31", "-12000-01-01", "+10000-06-01"])
def test_a_signed_year_is_counted_as_numpy_counts_it(day):
    midnight = int(np.datetime64(day, "us").astype(np.int64))
    assert parse_date(day if day[0] in "+-" else f"+{day}") == (midnight, midnight + DAY - 1)


def test_wikidata_writes_what_it_does_not_know_as_zeros():
    assert parse_date("+1983-00-00T00:00:00Z") == parse_date("D:1983") == parse_date("1983")
    assert parse_date("+1983-04-00T00:00:00Z") == parse_date("1983-04")
    dates = ["-13798000000-00-00T00:00:00Z", "-0100-00-00T00:00:00Z", "-0044-03-15T00:00:00Z", "+0014-08-19T00:00:00Z"]
    spans = list(map(parse_date, dates))
    assert all(UNDATED.earliest < one.latest < other.earliest for one, other in pairwise(spans))
    assert parse_date("-1000", "epoch-seconds") == (-(10**9), -(10**9))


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


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ("Oct. 4, 2023, 6:05 p.m. ET", "2023-10-04T22:05"),
        ("Dec. 4, 2023, 6:05 p.m. ET", "2023-12-04T23:05"),
        ("July 4, 2023 9:00 AM PT", "2023-07-04T16:00"),
        ("2023-01-04 09:00 CT", "2023-01-04T15:00"),
        ("July 4, 2023 at 9 a.m. Mountain Time", "2023-07-04T15:00"),
        ("July 4, 2023, 9 a.m. E.T.", "2023-07-04T13:00"),
        ("July 4, 2023, 9 A.M. P.S.T.", "2023-07-04T17:00"),
        ("July 4, 2023 9:00 AM (ET)", "2023-07-04T13:00"),
        ("Wed, 04 Oct 2023 18:05:00 KST", "2023-10-04T09:05"),
        ("4 Oct 2023 18:05 MEST", "2023-10-04T16:05"),
        ("2023-10-04 18:05 Europe/Berlin", "2023-10-04T16:05"),
        ("2023-10-04T18:05+02:00[Europe/Paris]", "2023-10-04T16:05"),
        ("Updated 6:05 PM EDT, Wed October 4, 2023", "2023-10-04T22:05"),
        ("Published: 2023-10-04T18:05:00Z", "2023-10-04T18:05"),
        ("Last updated on Wed 4 Oct 2023 18.05 BST", "2023-10-04T17:05"),
        ("Posted October 4, 2023 | 6:05pm", "2023-10-04T18:05"),
        ("October 4, 2023 - 18:05", "2023-10-04T18:05"),
        ("4. Oktober 2023", "2023-10-04"),
        ("Veröffentlicht am Mittwoch, 4. Okt. 2023 um 18:05 Uhr MESZ", "2023-10-04T16:05"),
        ("Stand: 24.10.2023 18:05 Uhr", "2023-10-24T18:05"),
        ("Di., 24.10.2023, 18.05 Uhr", "2023-10-24T18:05"),
        ("Publié le 1er août 2023 à 18h05", "2023-08-01T18:05"),
        ("mar. 3 oct. 2023", "2023-10-03"),
        ("martes, 7 de marzo de 2023 a las 6:05 p. m.", "2023-03-07T18:05"),
        ("segunda-feira, 6 de fevereiro de 2023 às 18:05", "2023-02-06T18:05"),
        ("4 ottobre 2023", "2023-10-04"),
        ("4 maart 2023", "2023-03-04"),
        ("4 октября 2023 г., 18:05 МСК", "2023-10-04T15:05"),
        ("4 października 2023 r.", "2023-10-04"),
        ("4 Ekim 2023 Çarşamba", "2023-10-04"),
        ("4. lokakuuta 2023 klo 18.05", "2023-10-04T18:05"),
        ("décembre 2023", "2023-12"),
        ("2023年10月4日 18:05", "2023-10-04T18:05"),
        ("２０２３年10月4日（水）午後6時5分 JST", "2023-10-04T09:05"),
        ("2023년 10월 4일 오후 6:05", "2023-10-04T18:05"),
        ("2023年10月", "2023-10"),
        ("2023年10月4日 18:05 更新", "2023-10-04T18:05"),
        ("입력 2023.10.04 18:05", "2023-10-04T18:05"),
        ("4 октября 2023 года", "2023-10-04"),
        ("1º de marzo de 2023", "2023-03-01"),
        ("ngày 4 tháng 10 năm 2023", "2023-10-04"),
        ("4 octobre 2023 à 18 h 05 UTC+2", "2023-10-04T16:05"),
        ("October 4, 2023 at noon", "2023-10-04T12:00"),
        ("October 4, 2023 6:05 P.M.", "2023-10-04T18:05"),
    ],
)
def test_datelines(value, meant):
    assert parse_date(value, settle([value])) == parse_date(meant)


def test_the_hour_that_is_repeated_spans_both_readings():
    assert parse_date("Nov 5, 2023 1:30 AM ET") == (
        parse_date("2023-11-05T05:30").earliest,
        parse_date("2023-11-05T06:30").latest,
    )


def test_a_zone_that_a_pattern_spells_out_is_applied():
    assert parse_date("04|10|23 18:05 ET", "%d|%m|%y %H:%M ET") == parse_date("2023-10-04T22:05")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("4 Oct 2023 18:05 IST", "IST may be that of India, Ireland or Israel"),
        ("Updated 4 Oct 2023 18:05 XQT", "unknown zone XQT"),
        ("2023-10-04 18:05 Mars/Olympus", "unknown zone Mars/Olympus"),
        ("45203", "spreadsheet serial"),
        (45203.75, "spreadsheet serial"),
        ("4 listopada 2023", "one month in pl and another in hr"),
        ("Stand: 04.10.2023 18:05 Uhr", "could be day-first or month-first"),
        ("4 Oct 2023 18:" + "5" * 40, "cannot read"),
        ("Published 4 Oct 2023, updated 5 Oct 2023", "cannot read"),
        ("4. März bis 5. April 2023", "cannot read"),
        ("before March 2023", "cannot read"),
        ("by March 2023", "cannot read"),
        ("etwa März 2023", "cannot read"),
        ("vor 2023 Jahren", "cannot read"),
        ("vor 3 Tagen", "cannot read"),
        ("4. März", "cannot read"),
    ],
)
def test_what_is_wrong_with_a_date_is_named(value, cause):
    with pytest.raises(InputError, match=cause):
        parse_date(value)


def test_a_format_settles_serials_and_the_months_language():
    assert parse_date("45203", "spreadsheet") == parse_date("2023-10-04") == parse_date("4. listopada 2023.", "hr")
    assert parse_date(45203.75, "spreadsheet") == parse_date("2023-10-04T18:00")
    assert parse_date("4 listopada 2023", "pl") == parse_date("2023-11-04")
