import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from tests.commands import parse, write
from tests.stories import stories

CLEAN = "id,sentence,doc,index,date\n7,It reopened.,b,0,2024-05-13\n7,It fell.,a,1,2024-03-02\n8,Rain.,,,\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", ", "),
    "capitals": CLEAN.replace("id,sentence,doc,index,date", " ID,Text,Doc ID,INDEX,Date"),
    "title": f"sep=,\nSummaries, by text\n,,,,\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "apart": "".join(CLEAN.splitlines(keepends=True)[index] for index in (0, 1, 3, 0, 2)),
    "pandas": CLEAN.replace(",0,", ",0.0,").replace("Rain.,,,", "Rain.,,NaN,NaT"),
    "short rows": CLEAN.replace(".,,,", "."),
    "day first": CLEAN.replace("2024-05-13", "13/05/2024").replace("2024-03-02", "02/03/2024"),
}


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.csv", **options):
        (tmp_path / name).write_text(content)
        return list(bench.read_corpus(tmp_path / name, **options))

    return run


@pytest.mark.parametrize("name", ["table.csv", "export.txt"])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, way, name):
    sentences = [
        {"text": "It reopened.", "doc": "b", "index": 0, "date": "2024-05-13"},
        {"text": "It fell.", "doc": "a", "index": 1, "date": "2024-03-02"},
    ]
    records = [{"id": "7", "sentences": sentences}, {"id": "8", "sentences": ["Rain."]}]
    assert read(SAVED[way], name) == read("\n".join(map(json.dumps, records)), "same.jsonl")


@pytest.mark.parametrize(
    ("content", "fields", "texts"),
    [
        ('id\ttext\n1\t"No," he said.\n1\t"Why?"\n', None, [('"No," he said.', '"Why?"')]),
        ('sentence\nRain, then sun.\n"Dust, mud."\n', None, [("Rain, then sun.", "Dust, mud.")]),
        ('id\ttext\n1\t"We will.\n1\tIn a year."\n', None, [('"We will.', 'In a year."')]),
        ('id\ttext\n1\t"Say ""no""\nand go."\n1\t"A."\n', None, [('Say "no"\nand go.', "A.")]),
        ("id\ttext\n" + "1\tA.\n" * 500 + '1\t"Go," I said.\n', None, [(*["A."] * 500, '"Go," I said.')]),
        ("Sentences\nsentence\nA.\nB.\n", None, [("A.", "B.")]),
        ("Text,\n,\nid,sentence\n1,A.\n1,text\n", None, [("A.", "text")]),
        ("id,sentences\n1,\"['A.' 'B.']\"\n", None, [("A.", "B.")]),
        ("k,s\n1,A.\n2,B.\n1,C.\n", {"id": "k", "text": "S"}, [("A.", "C."), ("B.",)]),
        ("id,summary,last\n1,It fell. It rose.,x\n", {"sentences": "summary"}, [("It fell.", "It rose.")]),
        ("id,sentences\n1,\"['It fell. Oh.', 'Up.']\"\n", None, [("It fell. Oh.", "Up.")]),
    ],
)
def test_other_layouts(read, content, fields, texts):
    assert [text.sentences for text in read(content, fields=fields)] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,sentence\n1,A.\n1,Rain, then sun.\n", "csv:3: the row has 3 cells"),
        ('id,sentence\n1,A.\n1,"B.\n1,C.\n', "csv:3: not valid CSV"),
        ("id,sentence\n1,A.\n1,C.\n,B.\n", "csv:4: the row has no id"),
        ("id,sentence,date\n1,A.,2024\n1,It wa", "csv:3: the last row is cut off"),
        ("id,sentence,text\n1,A.,B.\n", 'give fields={"text": "COLUMN"}'),
        ("id,text\n1,It fell. It rose.\n2,It sank. Oh no.\n", 'give fields={"sentences": "text"}'),
        ("id,text,doc,index\n1,A.,a,-1\n1,B.,a,0\n", "index must be an integer from 0"),
        ("id,text,date\n1,A.,01/02/2024\n1,B.,03/02/2024\n", "give date_format="),
    ],
)
def test_what_would_be_misread_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("content", ["cluster,text\na,A.\nb,B.\n", "id,text\n1,A.\n2,B.\n"])
def test_doubtful_grouping_warns(read, content):
    with pytest.warns(SentorderWarning, match="--field id=COLUMN"):
        read(content)


def test_a_column_of_dates_that_is_not_read_warns(read):
    with pytest.warns(SentorderWarning, match="--field date=published_at"):
        read("id,text,published_at\n1,A.,2024\n1,B.,2023\n")


@pytest.mark.parametrize("writer", ["to_parquet", "to_json"])
def test_a_data_frame_with_a_sentence_a_row(read, tmp_path, writer):
    frame = pd.read_csv(io.StringIO(CLEAN))
    getattr(frame, writer)(tmp_path / "frame", **({"orient": "records"} if writer == "to_json" else {}))
    assert list(bench.read_corpus(tmp_path / "frame")) == [replace(each, id=int(each.id)) for each in read(CLEAN)]


def test_rows_of_json_keep_their_values(sentorder):
    early = [{"id": number // 2, "sentence": "A."} for number in range(1000)]
    write("in.jsonl", *early, {"id": "x", "sentence": "B.", "date": "2024", "tags": ["a"], "new": True})
    assert parse(sentorder("convert in.jsonl").out)[-1]["sentences"] == [
        {"text": "B.", "date": "2024", "columns": {"tags": ["a"], "new": True}}
    ]
    write("in.jsonl", {"sentence": ["A.", "B."]})
    assert "for a list, give --field sentence" in sentorder("convert in.jsonl", status=1).err


def test_tables_that_spell_their_columns_differently(sentorder):
    Path("a.csv").write_text("id,sentence\n1,A.\n1,B.\n")
    Path("b.csv").write_text("ID,Sentence\n2,C.\n2,D.\n")
    Path("ab.csv").write_text(Path("a.csv").read_text() + Path("b.csv").read_text())
    apart, joined = (sentorder(f"convert {names} --output-format csv").out for names in ("a.csv b.csv", "ab.csv"))
    assert apart == joined == "\ufeffid,sentence\r\n1,A.\r\n1,B.\r\n2,C.\r\n2,D.\r\n"


def test_evaluate_reads_the_table_that_order_writes(sentorder):
    write("corpus.jsonl", *({"sentences": text} for text in stories(9)))
    sentorder("convert corpus.jsonl -o blind.jsonl --shuffle 1 --key key.jsonl")
    for name in ("ours.jsonl", "ours.csv"):
        sentorder(f"order blind.jsonl -o {name}")
    results = json.loads(sentorder("evaluate ours.jsonl ours.csv --reference key.jsonl --json").out)["results"]
    one, other = (each["kendall_tau"] for each in results.values())
    assert one == other


def test_the_sentences_are_written_whatever_the_first_file_holds(sentorder):
    write("empty.jsonl")
    write("a.jsonl", {"id": "a", "sentences": ["A."]})
    Path("b.csv").write_text("id,text\nb,B.\n")
    sentorder("order empty.jsonl a.jsonl b.csv -o out.csv --keep id")
    assert rows("out.csv") == [["id", "sentence", "order"], ["a", "A.", "0"], ["b", "B.", "0"]]


def test_texts_without_ids_stay_apart_and_no_field_is_overwritten(sentorder):
    record = {"date": "mine", "sentences": [{"text": "A.", "date": "2024"}, "B."]}
    Path("in.json").write_text(json.dumps([record] * 2))
    sentorder("convert in.json -o out.csv")
    assert rows("out.csv")[:2] == [
        ["id", "record date", "sentence", "doc", "index", "date"],
        ["in.json:1", "mine", "A.", "", "", "2024"],
    ]
    assert [len(text) for text in bench.read_corpus("out.csv")] == [2, 2]


def rows(name, **options):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


def test_rows_come_back_in_their_new_order_with_their_own_columns(sentorder):
    Path("in.csv").write_text("Key;Text;Date;Note\n1;It reopened.;2024-05-13;-2.5\n1;=1+1;2024-03-02;@x\n")
    sentorder("order in.csv -o out.tsv --field id=key --model chronological")
    assert rows("out.tsv", delimiter="\t") == [
        ["Key", "Text", "Date", "Note", "order"],
        ["1", "'=1+1", "2024-03-02", "'@x", "1"],
        ["1", "It reopened.", "2024-05-13", "-2.5", "0"],
    ]
    (record,) = parse(sentorder("order in.csv --field id=key").out)
    assert (record["ordered"][0], record["sentences"][1]["columns"]) == ("=1+1", {"Note": "@x"})


def test_records_become_rows_that_read_back(sentorder, bridge):
    write("in.jsonl", bridge, {"id": 2, "sentences": ['Say "a,\nb".']})
    sentorder("convert in.jsonl -o out.csv")
    before, after = (
        [(text.sentences, [each[1:] for each in text.origins]) for text in bench.read_corpus(name)]
        for name in ("in.jsonl", "out.csv")
    )
    assert before == after
    sentorder("score in.jsonl -o scores.csv --keep id")
    assert [row[0] for row in rows("scores.csv")] == ["id", bridge["id"], "2"]


@pytest.mark.parametrize("wrapped", ["It was rebuilt in May. The bridge fell in March.", "橋が落ちた。雨だった。"])
def test_paragraphs_in_give_paragraphs_out(sentorder, wrapped):
    (record,) = parse(sentorder("order - --output-format jsonl", stdin=wrapped).out)
    assert sentorder("order -", stdin=wrapped).out == " ".join(record["ordered"]).replace("。 ", "。") + "\n"
    assert len(record["ordered"]) == 2


@pytest.mark.parametrize("command", ["convert", "order --model chronological", "score --model chronological"])
def test_constraints_read_back_from_a_table(sentorder, command):
    sentences = [{"text": f"{letter}.", "date": f"202{year}"} for letter, year in zip("ABCDE", "43210", strict=True)]
    write(
        "in.jsonl",
        {"id": 1, "sentences": sentences, "first": 2, "last": 3, "before": [[0, 4]], "references": [[2, 0, 4, 1, 3]]},
        {"id": 2, "sentences": sentences},
    )
    sentorder(f"{command} in.jsonl -o out.csv")
    sentorder("order out.csv -o again.csv --model chronological --prefix x_")

    def constraints(name):
        return [{(text.sentences[u], text.sentences[v]) for u, v in text.before} for text in bench.read_corpus(name)]

    assert constraints("out.csv") == constraints("again.csv") == constraints("in.jsonl")


@pytest.mark.parametrize("cells", [("Ann", "Ann"), ("1", "0"), ("2019", "2019")])
def test_a_column_named_first_may_be_the_users_own(read, cells):
    (text,) = read("id,sentence,first\n1,A.,{}\n1,B.,{}\n".format(*cells))
    assert (text.sentences, text.before) == (("A.", "B."), ())


def test_a_column_that_looks_like_a_constraint_can_be_turned_off(read):
    table = "id,sentence,first\n1,A.,1\n1,B.,1\n"
    assert [read(table, fields=fields)[0].before for fields in ({}, {"first": None})] == [((1, 0),), ()]
