"""A file in any encoding is read rightly or refused. The texts are model-written."""

import json
from pathlib import Path

import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.io.articles import read_articles
from sentorder_torch.io.blocks import BLOCK_SIZE

RUSSIAN = ("Мост рухнул в марте.", "Его восстановили в мае.")
JAPANESE = ("火事がありました。", "店主は無事でした。")
OTHERS = {
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "cp866": RUSSIAN,
    "shift_jis": JAPANESE,
    "euc_jp": JAPANESE,
    "gbk": ("大桥在三月倒塌了。", "五月又重建了。"),
    "big5": ("大橋在三月倒塌了。", "五月又重建了。"),
    "cp949": ("다리가 삼월에 무너졌다.", "오월에 다시 지었다."),
    "cp1250": ("Most zawalił się w marcu.", "Odbudowano go już jesienią."),
    "cp1253": ("Η γέφυρα έπεσε τον Μάρτιο.", "Ξαναχτίστηκε τον Μάιο."),
    "cp1254": ("Köprü martta yıkıldı.", "Mayısta yeniden yapıldığı açıklandı."),
    "cp1255": ("הגשר קרס בחודש מרץ.", "הוא נבנה מחדש במאי."),
    "cp1256": ("انهار الجسر في مارس.", "أعيد بناؤه في مايو."),
    "mac_roman": ("Die Brücke stürzte im März ein.", "Später wurde sie größer gebaut."),
}
LAYOUTS = {
    "in.txt": "\n".join,
    "in.jsonl": lambda text: json.dumps({"sentences": text}, ensure_ascii=False),
    "in.json": lambda text: json.dumps([{"sentences": text}], ensure_ascii=False, indent=1),
    "in.csv": lambda text: "id,sentence\r\n" + "".join(f"1,{each}\r\n" for each in text),
}
PLAIN_LINE = json.dumps({"sentences": ["The bridge fell. " * 50]}).encode() + b"\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="in.jsonl", **options):
        (tmp_path / name).write_bytes(content)
        return [text.sentences for text in bench.read_corpus(tmp_path / name, **options)]

    return run


def line(text, encoding):
    return LAYOUTS["in.jsonl"](text).encode(encoding) + b"\n"


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("encoding", OTHERS)
def test_another_code_page_must_be_named(read, encoding, name):
    content = LAYOUTS[name](OTHERS[encoding]).encode(encoding)
    with pytest.raises(InputError, match=rf"{name}.* give its encoding="):
        read(content, name)
    assert read(content, name, encoding=encoding) == [OTHERS[encoding]]


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("word", ["café", "£5", "€20", "Müller", "São Paulo", "“yes”", "5°C", "señor", "façade"])
def test_one_word_of_windows_1252_is_enough(read, word, name):
    text = ("The bridge fell.", f"They said {word} to us.")
    with pytest.warns(SentorderWarning, match="read as Windows-1252"):
        assert read(LAYOUTS[name](text).encode("cp1252"), name) == [text]


@pytest.mark.parametrize("lines", [40, 3 * BLOCK_SIZE // len(PLAIN_LINE)])
def test_a_long_start_in_ascii_does_not_hide_the_encoding(read, lines):
    text = ("The café shut.", "It “reopened”.")
    assert read(PLAIN_LINE * lines + line(text, "utf-8"))[lines:] == [text]
    with pytest.warns(SentorderWarning, match="read as Windows-1252"):
        assert read(PLAIN_LINE * lines + line(text, "cp1252"))[lines:] == [text]
    with pytest.raises(InputError, match="perhaps cp1251"):
        read(PLAIN_LINE * lines + line(RUSSIAN, "cp1251"))


@pytest.mark.parametrize("text", [("The café shut.",), ("It “reopened”.",), RUSSIAN, JAPANESE])
@pytest.mark.parametrize("gap", [0, 3 * BLOCK_SIZE // len(PLAIN_LINE)])
@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
def test_utf_8_is_never_read_as_windows_1252(read, text, gap):
    parts = [line(text, "utf-8"), PLAIN_LINE * gap, line(["The café shut at “noon”."] * 9, "cp1252")]
    for content in (parts, parts[::-1]):
        with pytest.raises(InputError, match="mixes UTF-8 with another encoding"):
            read(b"".join(content))


@pytest.mark.parametrize(
    "sentence", ['<meta charset="windows-1251"> is passé.', "Type +AGE- or ~{<:Ky~} é.", "ID3 é.", "A \x1b$B café."]
)
def test_what_utf_8_text_says_does_not_change_its_encoding(read, sentence):
    assert read(sentence.encode(), "in.txt") == [(sentence,)]


def test_a_wrong_encoding_is_named(read):
    with pytest.raises(InputError, match=r"in\.jsonl: not valid shift_jis"):
        read(line(RUSSIAN, "cp1251"), encoding="shift_jis")


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16"])
def test_a_draft_is_written_back_in_its_encoding(sentorder, encoding):
    content = f"# Мост\r\n\r\n{' '.join(RUSSIAN)}\r\n".encode(encoding)
    Path("in.md").write_bytes(content)
    command = "order in.md --model chronological -o out.md"
    if encoding != "utf-16":
        assert "--encoding" in sentorder(command, status=1).err
    sentorder(f"{command} --encoding {encoding}")
    assert Path("out.md").read_bytes() == content


def test_an_article_in_another_code_page_must_be_named(tmp_path):
    (tmp_path / "2024-03-02.txt").write_bytes(" ".join(RUSSIAN).encode("cp1251"))
    with pytest.raises(InputError, match=r"2024-03-02\.txt .* --encoding"):
        read_articles(str(tmp_path))
    assert read_articles(str(tmp_path), encoding="cp1251")[0].sentences == RUSSIAN


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850"])
@pytest.mark.parametrize(
    "sentence", ["The café shut.", "Il a été fermé.", "Die Fähre kam spät.", "El país está aquí.", "A região caiu."]
)
def test_other_western_code_pages_do_not_pass_for_windows_1252(read, encoding, sentence):
    content = line(["The bridge fell.", sentence], encoding)
    with pytest.raises(InputError, match="give its encoding="):
        read(content)
    assert read(content, encoding=encoding)[0][1] == sentence
