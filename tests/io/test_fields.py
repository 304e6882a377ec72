"""Dates and documents under other names, nested, or in other shapes."""

from pathlib import Path

import pytest

from sentorder_torch import Extract, bench
from sentorder_torch.data.dates import parse_date
from sentorder_torch.errors import InputError, SentorderWarning
from tests.commands import parse, write

LATE, EARLY = "The ferry sailed again.", "Ice closed the harbour."
DATES = ["2023-04-20", "2023-01-11"]
PAIRS = list(zip((LATE, EARLY), DATES, strict=True))
SUMMARY = f"{LATE} {EARLY}"


@pytest.fixture
def read(tmp_path):
    def run(*records, **fields):
        write(tmp_path / "in.jsonl", *records)
        return list(bench.read_corpus(tmp_path / "in.jsonl", fields=fields))

    return run


def each(make):
    return [make(text, date) for text, date in PAIRS]


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"sentences": each(lambda text, date: {"text": text, "metadata": {"date": date}})}, {}),
        ({"sentences": each(lambda text, date: {"text": text, "seen": date})}, {"date": "seen"}),
        ({"sentences": each(lambda text, date: {"body": text, "date": date})}, {"text": "body"}),
        ({"sentences": {"text": [LATE, EARLY], "date": DATES}}, {}),
        ({"sentences": {"body": [LATE, EARLY], "on": DATES}}, {"text": "body", "date": "on"}),
        ({"sentences": [LATE, EARLY], "dates": DATES}, {"date": "dates"}),
        ({"out": [{"summary": SUMMARY}], "when": DATES}, {"sentences": "out.0.summary", "date": "when"}),
        (
            {"hits": {"all": each(lambda text, date: {"node": {"body": text}, "a": {"b": {"c": date}}})}},
            {"sentences": "hits.all", "text": "node.body", "date": "hits.all.a.b.c"},
        ),
        (
            {"hits": each(lambda text, date: {"body": text, "on": date})},
            {"sentences": "hits.body", "date": "hits.on"},
        ),
        (
            {
                "sentences": [LATE, EARLY],
                "documents": each(lambda text, date: {"id": date, "date": date, "sentences": ["So.", text]}),
            },
            {},
        ),
        (
            {"summary": SUMMARY, "news": each(lambda text, date: {"time": date, "text": f"It was cold. {text}"})},
            {"sentences": "summary", "documents": "news"},
        ),
        (
            {"summary": SUMMARY, "news": each(lambda text, date: {"day": date, "story": text})},
            {"sentences": "summary", "documents": "news", "text": "story", "date": "day"},
        ),
        ({"sentences": [LATE, EARLY], "documents": {"text": [EARLY, LATE], "date": DATES[::-1]}}, {}),
        ({"sentences": [LATE, EARLY], "documents": {date: {"text": text, "date": date} for text, date in PAIRS}}, {}),
        (
            {
                "summary": SUMMARY,
                "document": f"{EARLY} ||||| It snowed. ||||| {LATE}",
                "on": [DATES[1], None, DATES[0]],
            },
            {"sentences": "summary", "documents": "document", "date": "on"},
        ),
    ],
)
def test_dates_are_reached_wherever_they_are(read, record, fields):
    (text,) = read(record, **fields)
    assert text.sentences == (LATE, EARLY)
    assert [origin.date for origin in text.origins] == list(map(parse_date, DATES))


@pytest.mark.parametrize("fields", [{}, {"date": "metadata.date"}])
def test_a_dot_reaches_into_the_rows_of_a_table(read, fields):
    rows = each(lambda text, date: {"ask": {"id": 4}, "page": {"body": text}, "metadata": {"date": date}})
    (text,) = read(*rows, text="page.body", id="ask.id", **fields)
    assert (text.id, text.sentences) == (4, (LATE, EARLY))
    assert [origin.date for origin in text.origins] == list(map(parse_date, DATES))


@pytest.mark.parametrize(
    ("record", "option"),
    [
        ({"sentences": each(lambda text, date: {"text": text, "crawled": date})}, "date=crawled"),
        ({"sentences": each(lambda text, date: {"text": text, "a": {"b": {"pubDate": date}}})}, "date=a.b.pubDate"),
        ({"sentences": [LATE, EARLY], "when": DATES}, "date=when"),
        ({"sentences": [LATE, EARLY], "news": each(lambda text, date: {"text": text, "on": date})}, "documents=news"),
    ],
)
def test_dates_that_are_not_used_are_spoken_of(read, record, option):
    with pytest.warns(SentorderWarning, match=f"--field {option}$"):
        read(record)


@pytest.mark.parametrize(
    ("column", "value"),
    [("SQLDATE", "20230420"), ("datePublished", "2023"), ("time", "2023-04-20 10:00"), ("x", "20230420T1000Z")],
)
def test_a_column_of_dates_is_known_by_its_name_or_its_cells(tmp_path, column, value):
    (tmp_path / "in.csv").write_text(f"id,text,{column}\n1,A.,{value}\n1,B.,{value}\n")
    with pytest.warns(SentorderWarning, match=f"--field date={column}"):
        list(bench.read_corpus(tmp_path / "in.csv"))
    assert len(list(bench.read_corpus(tmp_path / "in.csv", fields={"date": None}))) == 1


def test_what_is_no_date_is_left_alone(read):
    (text,) = read({"sentences": [{"text": LATE, "time": 12.5, "candidate": "x", "metadata": {"page": 3}}]})
    assert text.origins[0].date == parse_date(None)


def test_a_key_that_is_nowhere_is_an_error(read):
    with pytest.raises(InputError, match=r'fields=\{"date": "on"} names no key'):
        read({"sentences": [{"text": LATE}]}, date="on")
    with pytest.raises(InputError, match=r"no row at the start has 'metadata\.on'"):
        read({"body": LATE, "metadata": {}}, text="body", date="metadata.on")


def test_a_reworded_sentence_takes_the_nearest_place_in_its_records_documents():
    documents = [{"date": DATES[0], "text": "Crowds came. The old ferry finally sailed on Monday."}]
    text = Extract.from_record({"sentences": ["Nobody knows.", "On Monday the ferry sailed."], "documents": documents})
    assert [origin[:2] for origin in text.origins] == [(-1, -1), (0, 1)]
    assert text.similarities[0] == 1 > text.similarities[1] > 0.35
    with pytest.warns(SentorderWarning, match="their dates are not used"):
        Extract.from_record({"sentences": ["Nobody knows."], "documents": documents})


def test_tokens_are_joined_and_an_index_may_be_text(read):
    assert read({"tgt": [["it", "fell", "."], ["oh"]]}, sentences="tgt")[0].sentences == ("it fell .", "oh")
    with pytest.raises(InputError, match="must be a string or an object"):
        read({"sentences": [["It fell.", "It rose."]]})
    documents = [{"id": "a", "sentences": [EARLY, LATE]}]
    assert read({"documents": documents, "sentences": [{"doc": "a", "index": "1"}]})[0].sentences == (LATE,)


def test_the_right_order_may_be_given_as_text(read):
    record = {"orig_sents": [EARLY, LATE], "shuf_sents": [LATE, EARLY]}
    assert read(record)[0].sentences == (EARLY, LATE)
    assert read(record, sentences="shuf_sents")[0].sentences == (LATE, EARLY)


def test_a_blind_file_keeps_what_was_found_under_other_names(sentorder):
    news = each(lambda text, date: {"content": text, "publishedAt": date, "url": "x"})
    write("in.jsonl", {"sentences": {"text": [LATE, EARLY]}, "documents": news})
    sentorder("convert in.jsonl -o blind.jsonl --shuffle 1 --key key.jsonl")
    assert "url" not in Path("blind.jsonl").read_text()
    assert parse(sentorder("order blind.jsonl --model chronological").out)[0]["ordered"] == [EARLY, LATE]


def test_chunks_that_start_in_one_sentence_keep_their_order(sentorder):
    article = "The tower was raised in stone by masons from the coast over nine long years. Lightning split it in two."
    chunks = [article[at : at + 26] for at in range(0, len(article), 26)]
    Path("news").mkdir()
    Path("news/2023-01-11.story").write_text(f"{article}\n\n@highlight\n\n{chunks[1]}\n")
    write("in.jsonl", {"sentences": chunks[::-1]})
    (record,) = parse(sentorder("order in.jsonl --sources news --model chronological").out)
    assert record["ordered"] == chunks
    assert [(each["index"], each["similarity"]) for each in record["found_in"]] == [(1, 1), (0, 1), (0, 1), (0, 1)]


@pytest.mark.parametrize("command", ["convert", "order --model chronological"])
@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_the_only_text_needs_no_option(sentorder, command, ending):
    text = "It fell. It rose."
    write("in.jsonl", *({"id": id, "title": "A bridge", "url": "https://a.example/b", "text": text} for id in "ab"))
    sentorder(f"{command} in.jsonl -o found.{ending}")
    sentorder(f"{command} in.jsonl -o named.{ending} --field text")
    assert Path(f"found.{ending}").read_bytes() == Path(f"named.{ending}").read_bytes()


@pytest.mark.parametrize(
    ("records", "texts"),
    [
        ([{"text": "It fell. It rose."}, {"text": "Rain."}], [["It fell.", "It rose."], ["Rain."]]),
        ([{"text": ["It fell. Oh.", "Up.", "On."]}], [["It fell. Oh.", "Up.", "On."]]),
        ([{"id": 1, "text": "A."}, {"id": 2, "text": "B."}, {"id": 1, "text": "C."}], [["A.", "C."], ["B."]]),
        ([{"id": 1, "text": "It fell. It rose."}] * 2, [["It fell.", "It rose."]] * 2),
        ([{"text": "It fell. It rose.", "sentences": ["Rain."]}], [["Rain."]]),
    ],
)
def test_what_a_field_named_text_holds(sentorder, records, texts):
    write("in.jsonl", *records)
    assert [each["sentences"] for each in parse(sentorder("convert in.jsonl").out)] == texts


@pytest.mark.parametrize("summary", ["The bridge fell.", ["The bridge fell."]])
def test_one_of_two_texts_must_be_named(sentorder, summary):
    write("in.jsonl", {"text": "It fell. It rose.", "summary": summary})
    assert "with --field" in sentorder("convert in.jsonl", status=1).err
