import gzip
from itertools import islice
from pathlib import Path

import pytest

from tests.commands import write


@pytest.fixture
def corpora(benchmarks, tmp_path):
    """The real corpora, each in its subfolder. The two large ones, which only give background counts, are cut short."""
    sizes = {"reuters21578": 500, "wikinews.train": 100}
    for name in (*sizes, "multiling-extracts", "earthquakes.train", "earthquakes.test"):
        (source,) = benchmarks.parent.glob(f"*/{name}.jsonl.gz")
        target = tmp_path / "corpora" / source.parent.name / source.stem
        target.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(source) as lines:
            target.write_bytes(b"".join(islice(lines, sizes.get(name))))
    return tmp_path / "corpora"


@pytest.mark.parametrize(
    ("paper", "last_table", "page"),
    [("bollegala2005", "alone on Earthquakes", "figure-4"), ("bromberg2006", "recipe's defaults", "figures-1-2")],
)
def test_the_experiments_run(sentorder, corpora, paper, last_table, page):
    assert last_table in sentorder(f"reproduce {paper} --figures plots", corpora).out
    assert "<img" in Path(f"plots/{paper}-{page}.html").read_text()


def test_missing_corpora_are_named_with_their_publishers(sentorder):
    assert "earthquakes.test, the test split" in sentorder("reproduce bromberg2006", status=1).err
    write("reuters21578.jsonl", {"sentences": ["A.", "B."]})
    message = sentorder("reproduce bollegala2005 .", status=1).err
    assert all(each in message for each in ("multiling-extracts", "tac.nist.gov", "earthquakes.train"))
    assert "reuters" not in message
    write("reuters21578.json", {"sentences": ["A.", "B."]})
    assert "keep one" in sentorder("reproduce bollegala2005 .", status=1).err
