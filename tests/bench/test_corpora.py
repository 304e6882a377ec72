"""The forms in which Python gives a corpus."""

import pandas as pd
import pyarrow as pa
import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError
from tests.commands import write
from tests.stories import stories

datasets = pytest.importorskip("datasets")
pl = pytest.importorskip("polars")

TEXTS = stories(6)
PARAGRAPHS = list(map(" ".join, TEXTS))


def signature(corpus, **options):
    """It holds a hash of the texts."""
    return bench.lead(corpus, lambda _: 0, **options).signature


@pytest.mark.parametrize("column", [list, iter, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("texts", [TEXTS, PARAGRAPHS], ids=["lists", "strings"])
def test_a_column_is_a_corpus(column, texts):
    assert signature(column(texts)) == signature(TEXTS)
    backwards = bench.evaluate([text[::-1] for text in TEXTS], column(texts))
    assert backwards.results["system"]["kendall_tau"]["mean"] == -1


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict])
def test_a_table_is_a_corpus(table):
    assert signature(table({"sentences": TEXTS})) == signature(TEXTS)
    assert signature(table({"summary": PARAGRAPHS}), fields={"sentences": "summary"}) == signature(TEXTS)


def test_a_path_is_a_corpus_and_a_background(tmp_path):
    path = tmp_path / "in.jsonl"
    write(path, *({"sentences": text} for text in TEXTS))
    assert signature(path) == signature(str(path)) == signature(TEXTS)
    background = bench.CrossValidation("bollegala2005", background=path).options["background"]
    assert [list(each.sentences) for each in background] == TEXTS


@pytest.mark.parametrize(
    "read",
    [bench.ordering, bench.repair, bench.ratings, bench.compare, lambda path: list(bench.read_corpus(path))],
)
def test_python_names_the_argument(tmp_path, read):
    write(tmp_path / "in.jsonl", {"summary": PARAGRAPHS[0]})
    with pytest.raises(InputError, match=r'in.jsonl:1: .* with fields=\{"sentences": "NAME"\}'):
        read(tmp_path / "in.jsonl")


@pytest.mark.parametrize("command", ["bench ordering", "bench ratings", "compare"])
def test_the_command_names_the_flag(sentorder, command):
    write("in.jsonl", {"summary": PARAGRAPHS[0]})
    assert "with --field" in sentorder(f"{command} in.jsonl", status=1).err
