import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError, SentorderWarning
from tests.commands import parse

FELL = "A barge struck the bridge on Friday. The middle span fell into the river. Nobody was hurt."
OPENED = "The new bridge opened to traffic today.\n\nThe middle span fell into the river. Engineers praised its piers."
SUMMARY = [
    "The new bridge opened to traffic today.",
    "the middle span  fell into the river.",
    "On Friday the bridge was struck by a drifting barge.",
]


@pytest.fixture(scope="module")
def orderer():
    return Orderer.load()


def folder(path, early, late, **others):
    for name, text in {late: OPENED, early: FELL, **others}.items():
        (path / "news" / name).parent.mkdir(parents=True, exist_ok=True)
        (path / "news" / name).write_text(text)
    os.utime(path / "news" / late, (0, 0))
    return path / "news"


@pytest.mark.parametrize(
    ("early", "late", "others"),
    [
        ("z_2024-03-02.txt", "a_2024-05-13.txt", {}),
        ("z20240302.md", "a20240513T0930.md", {}),
        ("z 02.03.2024.txt", "a 13.05.2024.txt", {}),
        ("z-March-2-2024.txt", "a-13may2024.txt", {}),
        ("2nd March 2024.txt", "a20240513093000.txt", {}),
        ("2024-03-02 9.30 AM.txt", "2024-03-02 1.15 PM.txt", {}),
        ("2024-03-02/z.txt", "2024-05-13/may-2019-report.txt", {}),
        ("z.txt", "a.txt", {"manifest.tsv": "id\tname\tpub_date\nz\tFall\t2024\na\tRise\t2025\n"}),
        ("15-03-2024_09-30.txt", "20-04-2024_08-15.txt", {}),
        ("2024-03-15T23-30-00+0900.txt", "2024-03-15T18-00-00Z.txt", {}),
        ("2024/03/02/z.txt", "2024/05/13/a.txt", {}),
        ("z_2025-01-01.txt", "a.txt", {"manifest.csv": "Date;File\n2 March 2024;z_2025-01-01\n13/5/2024;./a.txt\n"}),
        ("z.txt", "a.txt", {"manifest.json": json.dumps({"z.txt": "2024-03-02", "a": 1715558400})}),
        ("z.txt", "a.txt", {"manifest.jsonl": '{"file": "z", "date": "2024"}\n{"file": "a", "date": "2025"}'}),
    ],
)
def test_sentences_are_found_in_the_earliest_article(orderer, tmp_path, early, late, others):
    result = orderer.order(SUMMARY, sources=folder(tmp_path, early, late, **others))
    assert [(each.doc, each.index, each.similarity == 1) for each in result.found_in] == [
        (late, 0, True),
        (early, 1, True),
        (early, 0, False),
    ]
    assert result.sentences == SUMMARY[::-1]


def test_undated_articles_and_ambiguous_names_are_named(orderer, tmp_path):
    with pytest.warns(SentorderWarning, match="2 of 2 articles have no date"):
        orderer.order(SUMMARY, sources=folder(tmp_path / "a", "z.txt", "a.txt"))
    with pytest.raises(InputError, match=r"a_03-05-2024.txt: .*give date_format="):
        orderer.order(SUMMARY, sources=folder(tmp_path / "b", "z_02-03-2024.txt", "a_03-05-2024.txt"))


def test_passages_stay_whole(orderer):
    passages = [
        "The middle span fell into the river. Engineers praised its piers.",
        "Into the river fell the middle span. Nobody was hurt.",
        "Cats purr.",
    ]
    with pytest.warns(SentorderWarning, match=r"not found .* at \[2\]"):
        result = orderer.order(passages, sources=[OPENED, FELL], dates=["2024-05-13", "2024-03-02"])
    assert [each and (each.doc, each.index) for each in result.found_in] == [("0", 1), ("1", 1), None]
    assert sorted(result.sentences) == sorted(passages)
    assert result.order.index(1) < result.order.index(0)


@pytest.mark.parametrize("kind", [list, pd.to_datetime, lambda days: pd.Series(pd.to_datetime(days)), np.array])
def test_dates_alone_belong_to_the_texts(orderer, kind):
    days = ["2024-01-01", "2025-01-01", "2023-01-01"]
    assert orderer.order(SUMMARY, dates=kind(days)).order == [2, 0, 1]
    assert orderer.order(SUMMARY, dates=np.array(days, "datetime64[ns]")).order == [2, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": ["2024"]}, "1 dates for 3 texts"),
        ({"sources": {"a": FELL}, "dates": {"b": "2024"}}, "'b', which is not one of the sources"),
        ({"sources": [Path("a.txt")]}, "give their folder"),
        ({"sources": FELL * 9}, "there is no folder"),
        ({"sources": []}, "must hold the articles"),
    ],
)
def test_mistakes(orderer, options, message):
    with pytest.raises(InputError, match=message):
        orderer.order(SUMMARY, **options)


def test_a_series_is_matched_by_label_and_many_extracts_share_the_sources(orderer):
    options = {"sources": pd.Series({"x": FELL, "y": OPENED}), "dates": pd.Series({"y": "2025", "x": "2024"})}
    first, second = orderer.order_many([SUMMARY, SUMMARY[:1]], **options)
    assert (first.order, [each.doc for each in first.found_in + second.found_in]) == ([2, 1, 0], list("yxxy"))


def test_the_command_says_which_were_not_found(sentorder, tmp_path):
    folder(tmp_path, "2024-03-02.txt", "2024-05-13.txt")
    Path("news/summary.txt").write_text("\n".join([*SUMMARY, "Cats purr."]))
    done = sentorder("order news/summary.txt --sources news --model chronological")
    assert [line for line in done.out.splitlines() if line in SUMMARY] == SUMMARY[::-1]
    assert done.err == (
        "news/summary.txt:1: not found in the sources: Cats purr.\nOrdered 1 record; 1 sentence not found in news.\n"
    )
    (record,) = parse(sentorder("order news/summary.txt --sources news --output-format jsonl --min-similarity 1").out)
    assert record["found_in"][1:] == [{"doc": "2024-03-02.txt", "index": 1, "similarity": 1.0}, None, None]
