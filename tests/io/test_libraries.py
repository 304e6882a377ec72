"""What libraries get wrong, and we therefore do by hand. If a test here fails, our own code for it can go."""

import bz2
import csv
import io
import lzma
from datetime import UTC, datetime

import dateparser
import pytest
from dateutil.parser import parse


@pytest.mark.parametrize("library", [bz2, lzma])
def test_a_damaged_later_stream_is_taken_for_the_end_of_the_file(library):
    damaged = library.compress(b"One.\n") + b"?" + library.compress(b"Two.\n")[1:]
    with library.open(io.BytesIO(damaged)) as file:
        assert file.read() == b"One.\n"


def test_the_sniffer_fails_on_a_column_of_prose():
    with pytest.raises(csv.Error, match="Could not determine delimiter"):
        csv.Sniffer().sniff("sentence\n" + "Rain, then sun.\n" * 20, ",\t;|")


@pytest.mark.parametrize("library", [dateparser.parse, parse])
def test_the_order_of_day_and_month_is_guessed(library):
    assert (library("01/02/2024"), library("13/02/2024")) == (datetime(2024, 1, 2), datetime(2024, 2, 13))


def test_eastern_time_is_an_hour_wrong_in_summer():
    assert dateparser.parse("July 7, 2024 3:15 pm ET") == datetime(2024, 7, 7, 20, 15, tzinfo=UTC)
