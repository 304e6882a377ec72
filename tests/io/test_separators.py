"""Summarisers' markers, and files whose lines are matched with another file's."""

import json
from pathlib import Path

import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from tests.commands import parse, write

TEXTS = [["the ferry sailed .", "ice closed the port ."], ["bees swarmed .", "it was june .", "we ran ."]]
MARKINGS = {
    "<q>": ("", "<q>", ""),
    "<t>": ("<t> ", " </t> <t> ", " </t>"),
    "[CLS]": ("", " [CLS] [SEP] ", ""),
    "<n>": ("", "<n>", ""),
    "NEWLINE_CHAR": ("", " NEWLINE_CHAR NEWLINE_CHAR ", " |||||"),
}


def line(sentences, marker):
    before, between, after = MARKINGS[marker]
    return before + between.join(sentences) + after


@pytest.mark.parametrize("marker", MARKINGS)
def test_markers_are_understood_alike_in_every_format(tmp_path, marker):
    lines = [line(text, marker) for text in TEXTS]
    ways = [
        ("\n".join(lines), {}),
        ("\n".join(lines), {"format": "lines"}),
        ("\n\n".join(lines), {"format": "paragraphs"}),
        ("\n".join(json.dumps({"out": each}) for each in lines), {"fields": {"sentences": "out"}}),
        ("n,out\n" + "\n".join(f"1,{each}" for each in lines), {"fields": {"sentences": "out"}}),
    ]
    for content, options in ways:
        (tmp_path / "in").write_text(content)
        assert [list(text.sentences) for text in bench.read_corpus(tmp_path / "in", **options)] == TEXTS


@pytest.mark.parametrize("marker", ["<q>", "<t>", "[CLS]", "<n>"])
def test_a_line_comes_back_with_its_markers_between_its_sentences(sentorder, marker):
    texts = [[each.rstrip(" .") for each in text] for text in TEXTS]
    Path("in.txt").write_text("".join(line(text, marker) + "\n" for text in texts))
    ordered = [each["ordered"] for each in parse(sentorder("order in.txt --output-format jsonl").out)]
    assert list(map(sorted, ordered)) == list(map(sorted, texts))
    assert sentorder("order in.txt").out.splitlines() == [line(text, marker) for text in ordered]


def test_what_is_not_split_and_seems_to_need_it_is_spoken_of(tmp_path):
    path = tmp_path / "in"
    write(path, {"sentences": [line(TEXTS[0], "<q>"), "So."]})
    with pytest.warns(SentorderWarning, match="the marker <q> is read as a word"):
        list(bench.read_corpus(path))
    several = ["Ice came. The port shut.", "It thawed. Ships left."]
    write(path, {"outputs": several, "passages": several})
    with pytest.warns(SentorderWarning, match=r"--field sentences=outputs\.0"):
        list(bench.read_corpus(path, fields={"sentences": "outputs"}))
    assert len(next(bench.read_corpus(path, fields={"sentences": "passages"}))) == 2
    path.write_text("Ice closed the port.\n\n@highlight\n\nPort shut\n")
    with pytest.raises(InputError, match="a news story"):
        list(bench.read_corpus(path))


@pytest.mark.parametrize(("format", "between"), [("lines", " "), ("lines", "<q>"), ("eos", " <eos> "), ("tabs", "\t")])
def test_an_empty_line_gets_an_empty_result(sentorder, format, between):
    filled = between.join(["Ice closed the port.", "The ferry sailed."])
    lines = ["", filled, *[" " * 40] * 80, filled, ""]
    Path("in").write_text("".join(each + "\n" for each in lines))
    options = f"in --format {format} --chunk-size 0.001 --workers 1"
    scores = sentorder(f"score {options} --output-format text").out.splitlines()
    assert [each != "nan" for each in scores] == [each == filled for each in lines]
    sentorder(f"order {options} -o out")
    assert len(Path("out").read_text().splitlines()) == len(lines)
    sentorder(f"order {options} -o out.jsonl")
    sentorder(f"order {options} -o out.csv")
    sentorder(f"evaluate out.jsonl --reference in --reference-format {format}")


def test_the_empty_lines_of_a_corpus_are_none_of_its_texts(tmp_path):
    (tmp_path / "in").write_text("A. <eos> B.\n\nC. <eos> D.\n\n")
    assert list(map(len, bench.read_corpus(tmp_path / "in"))) == [2, 2]


def test_a_line_break_inside_a_sentence_is_a_space_where_it_would_end_it(sentorder):
    write("in.jsonl", {"sentences": ["Ice closed \r\n  the port.", "It\n\nthawed.", "We\nleft."]})
    assert sentorder("convert in.jsonl --output-format text").out == "Ice closed the port.\nIt thawed.\nWe left.\n"
    assert sentorder("convert in.jsonl --output-format paragraphs").out.endswith(" It thawed. We\nleft.\n")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Run head -n <n> to see it.", "The bridge fell in March."],
        ["The model emits <eos> when it is done.", "Then it stops."],
    ],
)
def test_a_marker_in_prose_comes_back(sentorder, sentences):
    Path("in.txt").write_text(" ".join(sentences) + "\n")
    write("in.jsonl", {"summary": " ".join(sentences)})
    Path("corpus").write_text(" <eos> ".join(sentences) + "\n")
    for options in ("in.txt", "in.jsonl --field summary", "corpus"):
        (record,) = parse(sentorder(f"order {options} --output-format jsonl").out)
        assert sorted(record["ordered"]) == sorted(sentences)
