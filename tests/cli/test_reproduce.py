from pathlib import Path

import pytest

from tests.commands import write


@pytest.mark.parametrize(
    ("paper", "last_table", "page"),
    [("bollegala2005", "alone on Earthquakes", "figure-4"), ("bromberg2006", "recipe's defaults", "figures-1-2")],
)
def test_the_experiments_run(sentorder, benchmarks, paper, last_table, page):
    assert last_table in sentorder(f"reproduce {paper} --figures plots", benchmarks.parent).out
    assert "<img" in Path(f"plots/{paper}-{page}.html").read_text()


def test_missing_corpora_are_named_with_their_publishers(sentorder):
    assert "earthquakes.test, the test split" in sentorder("reproduce bromberg2006", status=1).err
    write("reuters21578.jsonl", {"sentences": ["A.", "B."]})
    message = sentorder("reproduce bollegala2005 .", status=1).err
    assert all(each in message for each in ("multiling-extracts", "tac.nist.gov", "earthquakes.train"))
    assert "reuters" not in message
    write("reuters21578.json", {"sentences": ["A.", "B."]})
    assert "keep one" in sentorder("reproduce bollegala2005 .", status=1).err
