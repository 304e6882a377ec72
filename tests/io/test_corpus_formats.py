import shutil

import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.io.formats import perm

TEXTS = [("Rain fell.", 'The river rose, "fast".', "It broke."), ("Sun.", "Dust.")]
FILES = {
    "a.lower": 'Rain fell. <eos> The river rose, "fast".  <eos> It broke. \r\nSun. <eos> Dust. <eos>\r\n',
    "b.lower": '"Rain fell. <eos> The river rose, ""fast"". <eos> It broke."\n"Sun. <eos> Dust."\n',
    "a.txt": 'Rain fell.\tThe river rose, "fast".\tIt broke.\nSun.\tDust.\t\n',
    "b.txt": 'Rain fell.\t"The river rose, ""fast""."\tIt broke.\n"Sun."\t"Dust."\n',
    "a.jsonl": (
        '{"orig_sents": ["2", "0", "1"], "shuf_sents": ["The river rose, \\"fast\\".", "It broke.", "Rain fell."]}\n'
        '{"orig_sents": [1, 0], "shuf_sents": ["Dust.", "Sun."]}'
    ),
    "a.csv": "storyid,storytitle,sentence1,sentence2,sentence3\n"
    '7,Rain,Rain fell.,"The river rose, ""fast"".",It broke.\n8,Dry,Sun.,Dust.,\n',
    "b.csv": 'My stories\n\n"StoryID";Sentence3;Sentence1;Sentence2;\n'
    '7;It broke.;Rain fell.;"The river rose, ""fast"".";\n"StoryID";Sentence3;Sentence1;Sentence2;\n'
    ";;;;\n8;;Sun.;Dust.\n",
}
PERMS = {
    "quake.perm-1": "q-1 Rain fell. \nq-2 Rain fell.\nq-3 It broke.\n",
    "quake.perm-10": "q-3 It broke.\nq-2 Rain fell.\nq-1 Rain fell.\n",
    "quake.perm-2": "q-1 Rain fell.\nq-3 It broke.\nq-2 Rain fell.\n",
    "dry.perm-1-p": "d1 Sun.\nd1 Dust.\n",
    "wet": "w1 Mud.\nw1 Moss.\n",
    "wet.perm-2": "w1 Moss.\nw1 Mud.\n",
    ".DS_Store": "\0",
}


def sentences(path, **options):
    return [text.sentences for text in bench.read_corpus(path, **options)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("renamed", [None, "corpus", "corpus.tsv"])
def test_formats_are_recognised_by_content(tmp_path, name, renamed):
    path = tmp_path / (renamed or name)
    path.write_text(FILES[name], encoding="utf-8-sig", newline="")
    assert sentences(path) == TEXTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\tbody\nThe first.\tThe second.\n", "looks like a table"),
        ("1\tRain fell.\n2\tIt broke.\n", "looks like a table"),
        ("•\tRain fell.\n•\tIt broke.\n", "looks like a table"),
        ("first sentence\tsecond sentence\nRain fell.\tIt broke.\n", "looks like a table"),
        ("Rain fell. <EOS> It broke.\t1 0\n", "looks like a table"),
        ("s1\tRain fell. <eos> It broke.\n", "looks like a table"),
        ('{"orig_sents": ["0", "0"], "shuf_sents": ["A.", "B."]}', ":1: orig_sents must hold each"),
        ("storyid,sentence1,sentence2\n1,Rain, then sun.,Dust.\n", ":2: the row has 4 cells, but the header has 3"),
        ('storyid,sentence1,sentence2\n1,"Rain,Dust.\n', "not valid CSV"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "corpus").write_text(content)
    with pytest.raises(InputError, match=message):
        sentences(tmp_path / "corpus")


def test_a_stated_format_wins_and_blocks_of_lines_are_text(tmp_path):
    (tmp_path / "a").write_text("1\tRain fell.\n")
    assert sentences(tmp_path / "a", format="text") == [("1\tRain fell.",)]
    assert sentences(tmp_path / "a", format="tabs") == [("1", "Rain fell.")]
    (tmp_path / "a").write_text("Rain\tfell.\n\nIt\tbroke.\n")
    assert sentences(tmp_path / "a") == [("Rain\tfell.",), ("It\tbroke.",)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "perms" / "test").mkdir(parents=True)
    for name, content in PERMS.items():
        (tmp_path / "perms" / "test" / name).write_text(content)
    return tmp_path / "perms"


@pytest.mark.parametrize("archive", [None, "zip", "tar", "gztar", "xztar"])
def test_perm_folders_and_archives(folder, archive):
    path = shutil.make_archive(folder, archive, folder) if archive else folder
    assert [(text.id, text.sentences, text.permutations) for text in bench.read_corpus(path)] == [
        ("dry", ("Sun.", "Dust."), ()),
        ("quake", ("Rain fell.", "Rain fell.", "It broke."), ((0, 2, 1), (2, 0, 1))),
        ("wet", ("Mud.", "Moss."), ((1, 0),)),
    ]
    assert sentences(folder / "test" / "wet.perm-2") == [("Moss.", "Mud.")]
    assert sentences(folder / "test" / "wet") == [("Mud.", "Moss.")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("test/wet.perm-3", "wet.perm-3: its sentences are not those"), ("lost.perm-2", "no original")],
)
def test_a_bad_perm_file_is_named(folder, name, message):
    (folder / name).write_text("x1 Other.\n")
    with pytest.raises(InputError, match=message):
        sentences(folder)


@pytest.mark.parametrize(
    ("content", "message"), [("w1 Moss.\nw1 Mud.\n", "not clear which"), ("The mud.\n", "'The' is none")]
)
def test_an_original_in_doubt_is_refused(folder, content, message):
    (folder / "test" / "wet.perm-1").write_text(content)
    with pytest.raises(InputError, match=message):
        sentences(folder)


def test_a_title_above_texts_on_lines_warns(tmp_path):
    (tmp_path / "a").write_text("My own corpus\n" + FILES["a.lower"])
    with pytest.warns(SentorderWarning, match="lines of one sentence"):
        assert sentences(tmp_path / "a")[1:] == TEXTS


def test_strays_and_the_size_limit_are_named(folder, monkeypatch):
    (folder / "README").write_text("About.")
    with pytest.warns(SentorderWarning, match="such as README"):
        assert len(sentences(folder)) == 3
    monkeypatch.setattr(perm, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        sentences(folder)


def test_the_fields_own_files(benchmarks):
    formats = benchmarks.parent / "formats"
    native, converted = (
        {text.id: (text.sentences, sorted(text.permutations)) for text in bench.read_corpus(path)}
        for path in (formats / "accidents-test-perm.tar.xz", benchmarks / "accidents.test.jsonl.gz")
    )
    assert native == converted
    (quake,) = bench.read_corpus(formats / "earthquakes-perm")
    assert (len(quake), len(quake.permutations)) == (6, 19)
    for name in ("berson_roc.tsv", "naon_sind.tsv", "stack_roc.tsv", "rebart_roc.jsonl"):
        assert set(map(len, sentences(formats / name))) == {5}
    assert all(len(text) > 2 and "<eos>" not in "".join(text) for text in sentences(formats / "nseg_nips.lower"))
