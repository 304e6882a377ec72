import codecs
import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.commands import parse, write
from tests.short_first import short_first

LAYOUT = "---\ntitle: Rain fell here. Run.\n---\n# Café\n\n```\nA long line of code.\nShort.\n```\n\n{}"
DRAFT = LAYOUT.format("The [river](a.html) rose very\nfast. Rain fell.")
MENDED = LAYOUT.format("Rain fell. The\n[river](a.html) rose very\nfast.")


@pytest.fixture
def order(sentorder):
    short_first().save("short")
    Path("draft.md").write_text(DRAFT)
    return lambda line, *more, **options: sentorder(f"order --model short {line}", *more, **options)


@pytest.mark.parametrize("line", ["draft.md", "draft.md --repair", "- --format markdown", "-"])
def test_markdown_comes_back_as_markdown(order, line):
    done = order(line, stdin=DRAFT)
    assert (done.out, done.err, Path("draft.md").read_text()) == (MENDED, "", DRAFT)


@pytest.mark.parametrize(
    ("mark", "encoding", "line_end"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (b"", "cp1252", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ],
)
@pytest.mark.parametrize("last", ["", "\n"])
def test_the_output_and_the_patched_input_are_saved_as_the_input_was(order, mark, encoding, line_end, last):
    old, new = (mark + (text + last).replace("\n", line_end).encode(encoding) for text in (DRAFT, MENDED))
    Path("my é.md").write_bytes(old)
    order("--repair -o out.md", "my é.md")
    assert Path("out.md").read_bytes() == new
    order("--repair --diff -o out.diff", "my é.md")
    if shutil.which("patch") is None:
        pytest.skip("needs patch")
    subprocess.run(["patch", "-p0", "-i", "out.diff"], check=True, capture_output=True)
    assert Path("my é.md").read_bytes() == new


@pytest.mark.parametrize("program", ["patch -p0", "git apply -p0"])
@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("{root}/book/in/a.md", "book"),
        ("../book/in/./a.md", "book"),
        ("link.md", "book"),
        ("in/a.md.gz", "book"),
        ("../other/a.md", "."),
        ("{root}/other/a.md", "."),
    ],
)
def test_a_diff_applies_however_its_file_was_named(order, monkeypatch, program, path, folder):
    if shutil.which(program.split()[0]) is None:
        pytest.skip(f"needs {program}")
    root = Path.cwd()
    target = root / ("book/in/a.md" if folder == "book" else "other/a.md")
    for each in ("book/in", "other"):
        Path(each).mkdir(parents=True)
    target.write_text(DRAFT)
    Path("book/link.md").symlink_to(target)
    Path("book/in/a.md.gz").write_bytes(gzip.compress(DRAFT.encode()))
    Path("short").rename("book/short")
    monkeypatch.chdir("book")
    done = order("--diff", path.format(root=root))
    assert (f"patch -p0 -d {root}`" in done.err, "decompress" in done.err) == (folder == ".", path.endswith(".gz"))
    subprocess.run(program.split(), input=done.out.encode(), cwd=root / folder, check=True, capture_output=True)
    assert target.read_text() == MENDED


def test_a_closing_line_counts_the_paragraphs_that_were_left(order):
    left = "".join(
        f"\n\n{each}" for each in ["% It rose very fast. Rain fell."] * 4 + ["> It rose very fast. Rain fell."]
    )
    Path("draft.md").write_text(DRAFT + left)
    done = order("draft.md")
    assert done.out == MENDED + left
    assert done.err == (
        "5 paragraphs left unchanged: 4 in or with markup that is not understood "
        "(draft.md:14, draft.md:16, draft.md:18, ...); 1 in a block quotation (draft.md:22).\n"
    )
    skipped = short_first().order_draft(DRAFT + left).skipped
    assert [(each.line, each.reason) for each in skipped[-2:]] == [(20, "markup"), (22, "quotation")]


def test_records_have_the_constraints_of_their_paragraphs(order):
    paragraphs = [
        "The river rose very fast. Rain fell.",
        "It can also be run without a network. Then run:",
        "Note: the river rose very fast. Rain fell.",
        "<Aside>\nThe river rose very fast. Rain fell.\n</Aside>",
    ]
    Path("draft.md").write_text("\n\n".join(paragraphs))
    records = parse(order("draft.md --output-format jsonl").out)
    assert [record["order"] for record in records] == [[1, 0], [0, 1], [0, 1], [0, 1]]


def test_a_diff_covers_the_files_that_change(order):
    for name, text in (("right.md", MENDED), ("empty.md", ""), ("plain.txt", "It rose very fast.\nRain fell.\n")):
        Path(name).write_text(text)
    lines = order("empty.md right.md draft.md plain.txt --diff").out.splitlines()
    assert [line for line in lines if line.startswith("+++")] == ["+++ draft.md", "+++ plain.txt"]
    assert order(". --diff").out == order("draft.md --diff").out


@pytest.mark.parametrize("text", ["", "\n\n", "# Only a title", "```\nNo prose. At all here.\n```\n"])
def test_a_file_with_nothing_to_move_comes_back_identical(order, text):
    Path("draft.md").write_text(text)
    assert order("draft.md --repair").out == text


def test_a_md_file_of_a_sentence_a_line_is_plain_text(order):
    Path("lines.md").write_text("the river rose fast\nrain fell\n\n\n\nit was very wet\nwe left")
    assert order("lines.md").out == "rain fell\nthe river rose fast\n\nwe left\nit was very wet\n"


def test_only_a_repair_keeps_the_layout_of_plain_prose(order):
    Path("prose.txt").write_bytes(b"Rain fell.  The river rose\r\nvery fast.\r\n\r\n\r\nWe all left town. Ice came.")
    line = "prose.txt --format paragraphs"
    assert order(line).out == "Rain fell. The river rose\nvery fast.\n\nIce came. We all left town.\n"
    assert order(f"{line} --repair").out == (
        "Rain fell.  The river rose\r\nvery fast.\r\n\r\n\r\nIce came. We all left town."
    )


def test_a_repair_takes_titles_and_lists_among_plain_paragraphs_for_what_they_are(order):
    layout = "The great flood\n===\n\n{}\n\n- The old mill was lost.\n- Roads shut.\n"
    Path("prose.txt").write_text(layout.format("The river rose fast. Rain fell."))
    done = order("prose.txt --repair")
    assert (done.out, done.err) == (layout.format("Rain fell. The river rose fast."), "")


def test_a_repair_keeps_the_lines_of_one_sentence_together(order):
    Path("prose.txt").write_text("We left,\nas the river rose.\nRain fell on the town.\n")
    assert order("prose.txt --repair").out == "Rain fell on the town.\nWe left,\nas the river rose.\n"


def test_several_inputs_follow_each_other_whole(order):
    Path("first.txt").write_text("It rose very fast.\nRain fell.")
    assert order("first.txt draft.md").out == f"Rain fell.\nIt rose very fast.\n\n{MENDED}\n"


def test_a_first_document_without_plain_prose_is_not_dropped(order):
    Path("left.md").write_text("% It rose very fast. Rain fell.\n")
    done = order("left.md draft.md")
    assert done.out == f"% It rose very fast. Rain fell.\n\n{MENDED}\n"
    assert "(left.md:1)" in done.err


def test_paragraphs_move_within_their_section(order):
    Path("draft.md").write_text("# A\n\nThe river rose. We\nleft.\n\nRain fell.\n\n# B\n\nRun.\n")
    assert order("draft.md --unit paragraph").out == "# A\n\nRain fell.\n\nThe river rose. We\nleft.\n\n# B\n\nRun.\n"


def test_markdown_gives_records_when_asked(order, sentorder):
    (record,) = parse(order("draft.md --output-format jsonl").out)
    assert (record["id"], record["ordered"]) == ("draft.md:11", ["Rain fell.", "The river rose very fast."])
    assert len(sentorder("score draft.md --model short").out.split()) == 1


def test_explanations_and_gzip(order):
    Path("in.md.gz").write_bytes(gzip.compress(DRAFT.encode()))
    assert "in.md.gz:11\n   [1] Rain fell." in order("in.md.gz --explain -o out.md.gz").err
    assert gzip.decompress(Path("out.md.gz").read_bytes()).decode() == MENDED


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("draft.md -o draft.md", "draft.md is the input"),
        ("draft.md --diff -o link.md", "link.md is the input"),
        ("draft.md -o out.md --on-error skip", "are for records"),
        ("draft.md --diff -o out.jsonl", "--diff is for a text"),
        ("in.jsonl --diff", "in.jsonl holds records"),
        ("in.jsonl --unit paragraph", "in.jsonl holds records"),
        ("paper.tex --repair", "the markup of .tex files"),
        ("mixed.md", "mixed.md:3: the file mixes UTF-8"),
        ("long.md --decoder exact -o out.md", "long.md:3: "),
    ],
)
def test_refusals(order, line, message):
    Path("link.md").symlink_to("draft.md")
    Path("mixed.md").write_bytes("# é\né\n".encode() + b"\xe9\n")
    Path("long.md").write_text("# Long\n\n" + "Rain fell. " * 21)
    Path("paper.tex").write_text("\\section{Floods}\nRain fell.\n")
    write("in.jsonl", {"sentences": ["One."]})
    assert message in order(line, status=1).err
    assert Path("draft.md").read_text() == DRAFT
    assert not list(Path().glob("out*"))


def test_python_gives_what_the_command_does(order):
    revision = short_first().order_draft(DRAFT, repair=True)
    ((line, result),) = revision.changes
    assert (revision.text, line, result.order, len(result.moves)) == (MENDED, 11, [1, 0], 1)
    assert revision.diff("draft.md") == order("draft.md --repair --diff").out


def test_a_piped_document_without_prose_comes_back_before_another(sentorder):
    piped = "# Setup\n\n```sh\nmake\n```\n"
    Path("b.md").write_text("# Farm\n\nThe gate opened. Sheep ran out.\n")
    assert sentorder("order - b.md --model chronological", stdin=piped).out == f"{piped}\n{Path('b.md').read_text()}"
