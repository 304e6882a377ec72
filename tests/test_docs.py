"""The commands in the manual. Its Python is run as doctests."""

import re
import shlex
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.main import get_command

from sentorder_torch import fit
from sentorder_torch.cli import app
from sentorder_torch.io.corpora import SPLITS
from tests.commands import write
from tests.stories import stories

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text())


@pytest.fixture
def files(sentorder):
    """Every file that the manual's commands name."""
    texts = stories(24)
    records = [{"id": number, "sentences": text} for number, text in enumerate(texts)]
    for name in ("extracts", "summaries", "corpus"):
        write(f"{name}.jsonl", *records)
    for name in (*SPLITS, "nips", "rocstories", "sind"):  # an existing path wins, so nothing is fetched
        write(name, *records)
    for name, step in (("old", -1), ("new", 1)):
        write(
            f"{name}.jsonl", *({"id": each["id"], "summary": " ".join(each["sentences"][::step])} for each in records)
        )
    write("clusters.jsonl", *({"id": at, "documents": texts[at : at + 3]} for at in range(4)))
    labels = [{"group": row // 4, "system": row % 4, "coherence": row % 5, "rivals": {"a": row}} for row in range(24)]
    write("rated.jsonl", *map(dict.__or__, records, labels))
    write("held-out.jsonl", *({"sentences": text} for text in stories(8, seed=1)))
    write("theirs.jsonl", *({"id": each["id"], "order": list(range(len(each["sentences"])))} for each in records))
    Path("news.txt").write_text("\n\n".join(map("\n".join, texts)))
    Path("draft.md").write_text("# News\n\n" + "The old bridge fell into the river on Friday. " * 2)
    Path("sentences.csv").write_text("id,sentence,date\n1,It rose.,01/05/2024\n1,It fell.,02/03/2024\n")
    shutil.copytree(ROOT / "examples", "examples")
    for folder in ("shards", "perms"):
        Path(folder).mkdir()
    pq.write_table(pa.table({"id": range(24), "summary": list(map(" ".join, texts))}), "shards/a.parquet")
    for number, text in enumerate(texts):
        for copy, sentences in enumerate((text, text[::-1]), 1):
            Path(f"perms/{number}.perm-{copy}").write_text("".join(f"s1 {each}\n" for each in sentences))
    shutil.copy(shutil.make_archive("earthquakes", "xztar", "perms"), "corpus.tar.xz")
    for name in ("lsa", "mine"):
        fit(texts, "bromberg2006", dimensions=4).save(name)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if "\nsentorder " in each.read_text()], ids=lambda each: each.name
)
def test_the_commands_run(sentorder, files, page):
    for line in "".join(blocks(page, "sh")).splitlines():
        found = re.search(r"(?:^sentorder|-m sentorder_torch) (\w+) (.*)", line)
        if found is None:
            continue
        command, arguments = found[1], shlex.split(found[2], comments=True)
        if "cuda" in arguments or command in ("join", "reproduce"):  # which need a GPU, its output, or corpora
            known = {name for each in get_command(app).commands[command].params for name in each.opts}
            assert {each for each in arguments if each.startswith("-")} <= known
        elif command == "check":
            sentorder(command, *arguments, status=3)
        else:
            sentorder(command, *arguments, *["--epochs", "1"] * ("lexical" in arguments))


def test_the_readmes_sessions(sentorder, monkeypatch):
    monkeypatch.chdir(ROOT)
    for session in blocks(PAGES[0], "console"):
        line, output = session.removeprefix("$ sentorder ").split("\n", 1)
        printed = sentorder(line).out
        assert printed == output or (
            line.startswith("summarize") and printed.split() == output.split()
        )  # it is wrapped


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for name, anchor in re.findall(r"\]\(((?!http)[^)#]*)#?([^)]*)\)", prose):
        titles = re.findall(r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text())
        assert anchor in {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}
