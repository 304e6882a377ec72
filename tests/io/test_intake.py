"""What a caller holds, through `Orderer`. The chronological model makes the right order certain."""

import math
from dataclasses import dataclass
from datetime import date
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sentorder_torch import Orderer, Result
from sentorder_torch.data.dates import UNDATED, parse_date
from sentorder_torch.data.documents import Origin
from sentorder_torch.errors import InputError, SentorderWarning, python_terms
from sentorder_torch.io.texts import TextReader

datasets = pytest.importorskip("datasets")
pl = pytest.importorskip("polars")

FELL, REBUILT, OPENED = "The bridge fell in March.", "It was then rebuilt.", "Finally, it opened again."
LISTS = [[REBUILT, FELL], [OPENED, FELL, REBUILT]]
STRINGS = list(map(" ".join, LISTS))
COLUMNS = {
    "pandas": lambda values: pd.Series(values, index=range(7, 7 + len(values))),
    "pandas from Arrow": lambda values: pa.array(values).to_pandas(),
    "pandas on Arrow": lambda values: pa.table({"x": values}).to_pandas(types_mapper=pd.ArrowDtype)["x"],
    "Polars": pl.Series,
    "Arrow": pa.array,
    "Arrow in chunks": lambda values: pa.table({"x": values})["x"],
    "Arrow's cells": lambda values: list(pa.array(values)),
    "Polars' cells": lambda values: list(pl.Series(values)),
    "datasets": lambda values: datasets.Dataset.from_dict({"x": values})["x"],
}


@dataclass
class Document:
    page_content: str
    metadata: dict


@pytest.fixture(scope="module")
def model():
    return Orderer.load()


@pytest.fixture(scope="module")
def by_date():
    return Orderer.load("chronological")


def test_a_string_is_split_and_joined_again(model):
    result = model.order(STRINGS[1])
    assert isinstance(result, Result)
    assert result == model.order(LISTS[1])
    assert (result.text, result.items) == (" ".join(result.sentences), result.sentences)
    assert model.score(STRINGS[1]) == model.score(LISTS[1])
    assert model.insert(f"{FELL} {OPENED}", REBUILT) == model.insert([FELL, OPENED], [REBUILT])
    assert (model.order("").text, model.order(" So. ").text) == ("", "So.")


@pytest.mark.parametrize(
    ("text", "backwards"),
    [
        ("It fell.  It rose.", "It rose.  It fell."),
        ("it fell\nit rose", "it rose\nit fell"),
        ("- It fell\n- It rose", "- It rose\n- It fell"),
        ("橋が落ちた。橋が直った。", "橋が直った。橋が落ちた。"),
        ("<t> it fell . </t> <t> it rose . </t>", "it rose . it fell ."),
    ],
)
def test_the_text_is_spaced_as_it_came(by_date, text, backwards):
    assert by_date.order(text, dates=["2024-05-01", "2024-03-01"], language="en").text == backwards


def test_an_insertion_keeps_the_paragraphs(model):
    text = model.insert(f"{FELL} Nobody was hurt.\n\n{OPENED}", REBUILT).text
    assert (text.count("\n\n"), len(text)) == (1, len(f"{FELL} Nobody was hurt.\n\n{OPENED} {REBUILT}"))


def test_a_list_is_never_split_and_its_only_item_warns_once(model):
    with pytest.warns(SentorderWarning, match="give the string itself") as caught:
        results = list(model.order_many([[STRINGS[0]], [STRINGS[1]]]))
    assert ([each.text for each in results], len(caught)) == (STRINGS, 1)
    assert model.order(["Dr. Ames left at 8 p.m. Monday."]).order == [0]


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("values", [STRINGS, LISTS], ids=["strings", "lists"])
def test_a_column_with_a_null(model, column, values):
    with pytest.warns(SentorderWarning, match="extract 1: the text is null"):
        first, kept, last = model.order_many(column([values[0], None, values[1]]), on_error="keep")
    assert [first, last] == list(model.order_many(LISTS))
    assert (kept.error, kept.text, kept.confidence) == ("the text is null", "", None)


@pytest.mark.parametrize("column", [np.array, pd.Series, pl.Series, pa.array, COLUMNS["datasets"]])
def test_a_column_may_be_one_texts_sentences(model, column):
    assert model.order(column(LISTS[1])) == model.order(LISTS[1])


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_tables_column_names_are_not_taken_for_texts(model, table):
    with pytest.raises(InputError, match="give one of its columns"):
        model.order_many(table({"summary": STRINGS}))


@pytest.mark.filterwarnings("ignore:extract")
def test_faulty_texts_are_kept_in_their_places_or_skipped(model):
    too_long = "It fell. " * 1100 + "So."
    values = [None, STRINGS[0], 3, [FELL, None], LISTS[1], too_long]
    kept = list(model.order_many(values, on_error="keep"))
    assert [each.error is None for each in kept] == [False, True, False, False, True, False]
    assert (kept[3].items, kept[5].text) == (values[3], too_long)
    assert list(model.order_many(values, on_error="skip")) == [kept[1], kept[4]]
    scores = model.score_many(values[:5], on_error="keep")
    assert list(map(math.isnan, scores)) == [each.error is not None for each in kept[:5]]
    inserted = list(model.insert_many([(FELL, None), "ab", (FELL, REBUILT)], on_error="keep"))
    assert [(len(each.sentences), each.error is None) for each in inserted] == [(1, False), (0, False), (2, True)]
    with pytest.raises(InputError, match="on_error must be one of fail, skip, keep"):
        model.order_many(values, on_error="ignore")


def test_an_endless_stream_is_read_lazily(model):
    assert len(list(islice(model.order_many(LISTS[0] for _ in count()), 3))) == 3


@pytest.mark.parametrize(
    ("passage", "options"),
    [
        (lambda text, day: Document(text, {"date": day, "source": "a"}), {}),
        (lambda text, day: Document(text, {"publication": "Gazette", "publishedAt": day}), {}),
        (lambda text, day: SimpleNamespace(text=text, metadata={"creation_date": "?", "Date": day}), {}),
        (lambda text, day: SimpleNamespace(content=text, meta={"date": date.fromisoformat(day)}), {}),
        (lambda text, day: {"page_content": text, "metadata": {"date": day}}, {}),
        (lambda text, day: {"content": text, "meta": {"date": day}}, {}),
        (lambda text, day: {"content": text, "published_date": day, "score": 0.9}, {}),
        (lambda text, day: Document(text, {"due_date": "2020-01-01", "created_at": day}), {}),
        (lambda text, day: Document(text, {"timestamp": "2020-01-01", "date": "3 hours ago", "pubDate": day}), {}),
        (lambda text, day: Document(text, {"date": f"D:{day.replace('-', '')}163000Z"}), {}),
        (lambda text, day: (Document(text, {"date": day}), 0.9), {"key": lambda pair: pair[0]}),
        (lambda text, day: {"body": text, "date": day}, {"key": "body"}),
        (lambda text, day: Document(text, {"when": day}), {"dates": "when"}),
        (lambda text, day: (text, day), {"key": lambda pair: pair[0], "dates": lambda pair: pair[1]}),
    ],
)
def test_passages_come_back_as_the_same_objects(by_date, passage, options):
    late, early = passage(STRINGS[0], "2024-05-01"), passage(STRINGS[1], "2024-03-01")
    for result in by_date.order([late, early], **options), next(by_date.order_many([[late, early]], **options)):
        assert list(map(id, result.items)) == [id(early), id(late)]
        assert (result.sentences, result.text) == (STRINGS[::-1], "\n\n".join(STRINGS[::-1]))


def dates_read(*metadata, **options):
    extract, _ = TextReader(**options).take([Document(FELL, each) for each in metadata])
    return [origin.date for origin in extract.origins or [Origin()] * len(metadata)]


@pytest.mark.parametrize("value", ["3 hours ago", "yesterday", "--", "N/A", "", "0000-00-00", 0, True, [], {"y": 1}])
def test_metadata_that_is_no_date_leaves_a_passage_undated(value):
    assert dates_read({"date": value}, {"date": "2024-03-01"}) == [UNDATED, parse_date("2024-03-01")]


@pytest.mark.parametrize("name", ["due_date", "expiryDate", "date_of_birth", "end_date", "last_modified_date"])
def test_the_date_of_something_else_is_read_only_if_named(name):
    assert dates_read({name: "2024-03-01"}) == dates_read({"timestamp": 1999}) == [UNDATED]
    assert dates_read({name: "2024-03-01"}, dates=name) == [parse_date("2024-03-01")]
    with pytest.raises(InputError, match="cannot read the date '3 hours ago'"):
        dates_read({name: "3 hours ago"}, dates=name)


def test_the_order_of_day_and_month_in_metadata_is_never_guessed():
    unclear, day_first, month_first = ({"date": each} for each in ("01/02/2024", "13/02/2024", "02/13/2024"))
    assert dates_read(unclear, day_first)[0] == parse_date("2024-02-01")
    assert dates_read(unclear, date_format="month-first") == [parse_date("2024-01-02")]
    for metadata in ([unclear], [unclear, day_first, month_first]):
        with pytest.warns(SentorderWarning, match="give date_format="):
            assert set(dates_read(*metadata)) == {UNDATED}


def test_a_node_without_text_is_named(by_date):
    class NodeWithScore:
        @property
        def text(self):
            raise ValueError("Node must be a TextNode to get text.")

    nodes = [Document(FELL, {}), NodeWithScore()]
    with pytest.raises(InputError, match=r"sentences\[1\]: must be a string or a passage, got NodeWithScore"):
        by_date.order(nodes)
    with pytest.warns(SentorderWarning):
        assert next(by_date.order_many([nodes], on_error="keep")).items == nodes


def test_passages_are_inserted(model):
    old, new = [Document(FELL, {}), Document(OPENED, {})], [Document(REBUILT, {})]
    result = model.insert(old, new)
    assert result.items[result.places[0]] is new[0]
    assert result.text == "\n\n".join(result.sentences)


def test_mistakes_with_passages_are_named(by_date):
    with pytest.raises(InputError, match=r"sentences\[0\]: must be a string or a passage, got tuple .* key="):
        by_date.order([(FELL, 0.5)])
    with pytest.raises(InputError, match="key names 'body', which"):
        by_date.order([Document(FELL, {})], key="body")
    with pytest.warns(SentorderWarning, match="dates names 'wen'"):
        by_date.order([Document(FELL, {"when": "2024"})], dates="wen")


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_each_of_many_texts_has_its_own_dates(by_date, column):
    days = [date(2024, month, 1) for month in (3, 4, 5)]
    dates = [[days[1], days[0]], [days[2], days[0], days[1]]]
    assert [each.order for each in by_date.order_many(STRINGS, dates=column(dates))] == [[1, 0], [1, 2, 0]]
    with pytest.raises(InputError, match="the dates end after 1"):
        list(by_date.order_many(STRINGS, dates=column(dates[:1]), on_error="skip"))


def test_a_score_takes_sources(by_date):
    sources = {"a": f"{FELL} {REBUILT}", "b": OPENED}
    options = {"sources": sources, "dates": {"a": "2024-03-01", "b": "2024-05-01"}}
    right, wrong = f"{FELL} {REBUILT} {OPENED}", [OPENED, REBUILT, FELL]
    assert [by_date.score(right, **options), *by_date.score_many([wrong], **options)] == [1, 0]


def test_an_error_names_the_argument_and_not_the_flag(by_date):
    for call in (by_date.order, lambda text, dates: list(by_date.order_many([text], dates=[dates]))):
        for day in ("01/02/2024", "soon"):
            with pytest.raises(InputError, match=r"give date_format=$"):
                call([FELL], dates=[day])
    advice = "give --format lines, --field text=COLUMN or --field summary=a.b."
    assert python_terms(advice) == 'give format="lines", fields={"text": "COLUMN"} or fields={"summary": "a.b"}.'
