import csv
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.clusters import MILL
from tests.commands import write

ARTICLES = Path(__file__).parents[2] / "examples" / "articles"
TEXTS = [" ".join(each["sentences"][1:]) for each in MILL["documents"]]


def lines(text):
    return list(map(json.loads, text.splitlines()))


def test_a_folder_gives_text_or_a_record(sentorder, default):
    shutil.copytree(ARTICLES, "articles")
    summary = default.summarize("articles", words=40, resolve_dates=True)
    assert sentorder("summarize articles --words 40 --resolve-dates").out == f"{summary.text}\n"
    (record,) = lines(sentorder("summarize articles --words 40 --resolve-dates --output-format jsonl").out)
    assert (record["summary"], record["selected"]) == (summary.text, list(map(asdict, summary.selected)))
    assert record["documents"][0]["date"] == "2024-03-02"
    assert "read as an article next time" in sentorder("summarize articles -o articles/a.txt", status=1).err


@pytest.mark.parametrize("output", ["jsonl", "json", "csv", "parquet", "txt"])
def test_every_output_format(sentorder, default, output):
    write("in.jsonl", MILL, MILL | {"question": "What of the bakers?"})
    sentorder(
        f"summarize in.jsonl --sentences 2 --query-field question -o out.{output}",
        *["--keep", "id"] * (output != "txt"),
    )
    wanted = [default.summarize(MILL, sentences=2, query=query) for query in (None, "What of the bakers?")]
    text = Path(f"out.{output}").read_text("utf-8-sig", "replace")
    if output == "txt":
        assert text == f"{wanted[0].text}\n\n\n{wanted[1].text}\n"
        return
    read = {
        "jsonl": lambda: lines(text),
        "json": lambda: json.loads(text),
        "csv": lambda: [row | {"selected": json.loads(row["selected"])} for row in csv.DictReader(text.splitlines())],
        "parquet": lambda: pq.read_table("out.parquet").to_pylist(),
    }
    assert read[output]() == [
        {"id": "mill", "summary": each.text, "selected": list(map(asdict, each.selected))} for each in wanted
    ]


def table(name, *rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def test_every_way_to_hold_a_cluster(sentorder, default):
    write("listed.jsonl", {"documents": TEXTS, "sentences": ["A reference summary is no source."]})
    write("named.jsonl", {"articles": [{"story": text} for text in TEXTS]})
    write("joined.jsonl", {"document": " ||||| ".join(TEXTS)})
    Path("joined.src").write_text(" ||||| ".join(TEXTS) + "\n")
    pq.write_table(pa.table({"documents": [TEXTS]}), "listed.parquet")
    table("cell.csv", ["id", "documents"], [1, json.dumps(TEXTS)])
    table("rows.csv", ["id", "text"], *([1, text] for text in TEXTS))
    for arguments in (
        "listed.jsonl",
        "named.jsonl --field documents=articles --field text=story",
        "joined.jsonl --field document",
        "joined.jsonl --field documents=document",
        "joined.src",
        "listed.parquet",
        "cell.csv",
        "rows.csv",
    ):
        out = sentorder(f"summarize {arguments} --words 40 --output-format text").out
        assert out == default.summarize(TEXTS, words=40).text + "\n", arguments


def test_a_file_of_prose_is_one_article(sentorder, default):
    text = "\n".join(TEXTS)
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(text)
    assert sentorder("summarize - --words 30", stdin=text).out == default.summarize([text], words=30).text + "\n"
    assert "give their folder" in sentorder("summarize a.txt b.txt").err


def test_workers_and_shards_give_the_same_file_and_bad_records_are_set_aside(sentorder):
    write("in.jsonl", *({"id": at, "documents": TEXTS[at % 3 :] if at != 7 else 3} for at in range(20)))
    options = "summarize in.jsonl --words 30 --on-error keep --chunk-size 0.002"
    sentorder(f"{options} -o one.jsonl --workers 1")
    sentorder(f"{options} -o two.jsonl --workers 2")
    for shard in (0, 1):
        sentorder(f"{options} -o parts.jsonl --shard {shard}/2 --workers 1")
    sentorder("join parts.jsonl")
    one, two, parts = (Path(f"{name}.jsonl").read_text() for name in ("one", "two", "parts"))
    assert one == two == parts
    assert [each["id"] for each in lines(one) if not each["summary"]] == [7]


def test_errors_name_the_way_out(sentorder):
    write("other.jsonl", {"articles": TEXTS})
    write("taken.jsonl", MILL | {"summary": "Mine."})
    assert "--field documents=NAME" in sentorder("summarize other.jsonl", status=1).err
    assert "--prefix" in sentorder("summarize taken.jsonl", status=1).err
    assert lines(sentorder("summarize taken.jsonl --prefix our_").out)[0]["summary"] == "Mine."
