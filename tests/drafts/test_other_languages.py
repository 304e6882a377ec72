"""Text in any language is split rightly with no option, and comes back as it was. The texts are model-written."""

import json
import re
from types import SimpleNamespace

import pytest

from sentorder_torch import split_sentences
from sentorder_torch.data.results import Given, Result
from sentorder_torch.drafts.judged import reading_of
from sentorder_torch.drafts.reading import read_draft
from sentorder_torch.drafts.remarks import Remark
from sentorder_torch.drafts.rewriting import rewritten
from sentorder_torch.jobs.findings_page import Page
from sentorder_torch.text.dependence import Dependence, dependences, is_numbered, stays_first, stays_last
from sentorder_torch.text.direction import as_html_text, direction_of, isolated
from sentorder_torch.text.spacing import columns, gap_after, inner_breaks, unwrapped

TEXTS = {
    "en": "Dr. Ames came to the town on 3 May.¦ The bridge was shut.¦ Nobody was hurt.",
    "de": "Am 3. Mai kam Dr. Weber in die Stadt.¦ Die Brücke war u. a. wegen Sturm gesperrt.¦ Verletzt wurde niemand.",
    "fr": "Mme. Roux est arrivée le 3 mai.¦ Le pont était-il fermé ?¦ Personne n'a été blessé.",
    "es": "La Sra. Ruiz llegó a la ciudad el 3 de mayo.¦ ¿Estaba cerrado el puente?¦ Nadie resultó herido.",
    "pt": "A Dra. Lima chegou à cidade em 3 de maio.¦ A ponte estava fechada.¦ Ninguém ficou ferido.",
    "it": "L'avv. Conti è arrivato in città il 3 maggio.¦ Il ponte era chiuso.¦ Nessuno è rimasto ferito.",
    "ru": "Завод им. Кирова закрыли 3 мая.¦ Мост на ул. Мира был закрыт.¦ Никто не пострадал.",
    "ar": "وصل الطبيب إلى المدينة في ٣ مايو.¦ هل كان الجسر مغلقا؟¦ لم يصب أحد.",
    "vi": "Ông đến TP. Huế vào ngày 3 tháng 5.¦ Cây cầu đã bị đóng.¦ Không ai bị thương.",
    "id": "Ir. Budi tiba di Kab. Bogor pada tanggal 3 Mei.¦ Jembatan itu sedang ditutup.¦ Tidak ada yang terluka.",
    "ko": "의사는 5월 3일에 도착했다.¦ 다리는 3.5시간 동안 닫혀 있었다.¦ 다친 사람은 없었다.",
    "ja": "医師は「すぐ行く。待て」と言った。¦5月3日、橋は閉鎖された！¦けが人はいなかった。",
    "zh": "医生到了城里。¦“桥关了。”¦2024年没有人受伤。",
}
SENTENCES = [[each.strip() for each in text.split("¦")] for text in TEXTS.values()]
PARAGRAPHS = [text.replace("¦", "") for text in TEXTS.values()]


def reversed_draft(text, format="markdown"):
    draft = read_draft(text, format)
    results = [(each, Result([*reversed(range(len(each.pieces)))], [])) for each in draft.passages]
    return rewritten(draft, results, "draft").text


@pytest.mark.parametrize("language", TEXTS)
def test_each_language_is_split_with_no_option(language):
    at = list(TEXTS).index(language)
    assert split_sentences(PARAGRAPHS[at]) == SENTENCES[at]


@pytest.mark.parametrize("usual", [0, 1, 11])
def test_each_paragraph_of_a_mixed_text_is_split_in_its_own_language(usual):
    text = "\n\n".join([PARAGRAPHS[usual]] * 60 + PARAGRAPHS)
    passages = read_draft(text, "markdown").passages[60:]
    assert [[piece.reading for piece in each.pieces] for each in passages] == SENTENCES
    assert split_sentences(text)[180:] == [each for sentences in SENTENCES for each in sentences]


def test_a_short_paragraph_with_no_break_spaces_is_still_recognised():
    german = "Am 3. Mai kam Dr. Weber in die Stadt. Die Brücke war gesperrt.".replace(" ", "\xa0")
    assert len(split_sentences(f"{PARAGRAPHS[11] * 9}\n\n{german}")[27:]) == 2


def test_a_stated_language_is_not_second_guessed():
    assert split_sentences(PARAGRAPHS[1], language="en") != SENTENCES[1]


def test_a_mixed_file_is_split_and_written_back_as_it_was(tmp_path, sentorder):
    paragraphs = [PARAGRAPHS[0]] * 30 + PARAGRAPHS
    source = tmp_path / "mixed.txt"
    source.write_text("\n\n".join(paragraphs) + "\n", "utf-8")
    records = tmp_path / "mixed.jsonl"
    records.write_text("".join(json.dumps({"body": each}) + "\n" for each in paragraphs))
    for name, options in ((source, ()), (records, ("--field", "sentences=body"))):
        sentorder("convert -o out.jsonl", name, *options)
        lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
        assert [json.loads(line)["sentences"] for line in lines[30:]] == SENTENCES
        (tmp_path / "out.jsonl").unlink()
    sentorder("convert mixed.txt -o out.txt --output-format paragraphs")
    assert (tmp_path / "out.txt").read_text("utf-8") == source.read_text("utf-8")


@pytest.mark.parametrize("ending", ["。", "。」", "。”", "！）", "。[1]", "？**", "……", "!", "．", "」"])
def test_no_space_follows_a_chinese_or_japanese_ending(ending):
    assert Result([1, 0], [f"橋{ending}", "雨。"]).text == f"橋{ending}雨。"


@pytest.mark.parametrize(
    "sentence", ["제목은 「봄」이다.", "It means 東京.", "He read 「吾輩は猫である。」 aloud.", "見出し"]
)
def test_a_space_follows_any_other(sentence):
    assert gap_after(sentence) == " "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("雨が降った。橋が落ちた。", "橋が落ちた。雨が降った。"),
        ("雨が降った。 橋が落ちた。", "橋が落ちた。 雨が降った。"),
        ("It rained. 橋が落ちた。Nobody was hurt.", "Nobody was hurt. 橋が落ちた。It rained."),
        ("비가 왔다. 다리가 무너졌다.", "다리가 무너졌다. 비가 왔다."),
    ],
)
def test_a_text_keeps_its_own_spacing(text, expected):
    assert reversed_draft(text) == expected
    sentences = split_sentences(text)
    gaps = tuple(" " if f"{each} " in text else "" for each in sentences[:-1])
    assert Result([*reversed(range(len(sentences)))], sentences[::-1], given=Given(gaps=gaps)).text == expected


WRAPPED = """\
昨日の夜、町では強い雨が長い時間降
り続いた。川の水があふれて、古い木
の橋が流された。市は「けが人はいな
い」と発表した。
"""


@pytest.mark.parametrize("format", ["markdown", "paragraphs"])
def test_japanese_is_wrapped_again_to_its_width_without_spaces(format):
    assert reversed_draft(WRAPPED, format) == (
        "市は「けが人はいない」と発表した。\n川の水があふれて、古い木の橋が流さ\nれた。昨日の夜、町では強い雨が長い\n時間降り続いた。\n"
    )


def test_a_wrapped_sentence_is_read_without_a_space():
    expected = split_sentences(WRAPPED.replace("\n", ""))
    assert [piece.reading for piece in read_draft(WRAPPED, "markdown").passages[0].pieces] == expected
    assert list(map(unwrapped, split_sentences(WRAPPED))) == expected
    assert reading_of(WRAPPED, "ja").sentences == expected


def test_lines_that_end_at_a_comma_are_not_wrapped_again():
    assert reversed_draft("雨が降り、\n風が吹いた。橋が落ちた。") == "橋が落ちた。雨が降り、\n風が吹いた。"


def test_wrapping_counts_korean_as_wide():
    text = "어젯밤 마을에 비가 많이 내렸고 강물이\n넘쳤다. The old wooden bridge was swept\n"
    text += "away in the night. 다친 사람은 아무도\n없었다고 시청이 밝혔다."
    lines = reversed_draft(text).split("\n")
    assert lines[0] == "다친 사람은 아무도 없었다고 시청이"
    assert max(map(columns, lines)) <= 39


def test_no_line_starts_with_a_closing_sign_or_ends_with_an_opening_one():
    assert inner_breaks("橋「キャー」だ。v2は") == [1, 6]


def test_no_space_is_added_beside_a_number_unless_the_writer_does_so():
    assert unwrapped("橋は\n1950年に落ちた。") == "橋は1950年に落ちた。"
    assert unwrapped("橋は\n1950 年に落ちた。") == "橋は 1950 年に落ちた。"


def test_a_chinese_list_is_judged_as_sentences():
    reading = reading_of("步骤：\n\n- 先把米洗干净再放进锅里\n- 加水以后用小火煮二十分钟\n", "zh")
    assert reading.sentences == ["先把米洗干净再放进锅里。", "加水以后用小火煮二十分钟。"]
    assert not reading.is_cut_off
    assert reading_of("先洗米。\n\n然后加水，", "zh").is_cut_off


@pytest.mark.parametrize(
    "first",
    [
        *(
            "注意：橋は狭い。",
            "【速報】橋が落ちた。",
            "※雨天は中止。",
            "一、先洗米。",
            "（1）先洗米。",
            "①米を洗う。",
            "図1 橋の全景。",
        ),
        *("주의: 다리가 좁다.", "가. 쌀을 씻는다.", "ملاحظة: الجسر ضيق.", "أولاً: الجسر ضيق.", "١- اغسل الأرز."),
        *("Remarque : le pont est étroit.", "а) Мост узкий.", "Abbildung 2. Die Brücke.", "Lưu ý: cầu hẹp."),
    ],
)
def test_a_label_keeps_its_sentence_first(first):
    assert stays_first([first, "Xyz."])


@pytest.mark.parametrize("sentences", [*SENTENCES, ["全长5 km。", "NASA建的。"]])
def test_plain_prose_is_free_at_both_ends(sentences):
    assert not stays_first(sentences)
    assert not stays_last(sentences)


@pytest.mark.parametrize("last", ["步骤如下：", "Les voici :", "다음과 같다", "وهي:"])
def test_a_sentence_that_leads_on_stays_last(last):
    assert all(stays_last([*sentences, last]) for sentences in SENTENCES)


@pytest.mark.parametrize(
    "text", ["二、加水。|一、洗米。", "②煮る。|①洗う。", "2단계: 끓인다.|1단계: 씻는다.", "٢- اطبخ.|١- اغسل."]
)
def test_items_that_all_have_numbers_may_move(text):
    assert is_numbered(text.split("|"))
    assert not stays_first(text.split("|"))


def test_a_ranking_may_count_down():
    assert dependences(["第3位は塔だ。", "第2位は橋だ。", "第1位は城だ。"])[0] & Dependence.COUNTS_DOWN


def test_spanish_he_is_no_pronoun():
    assert not any(each & Dependence.LEANS for each in dependences(["He visto la casa.", "Juan Pérez vive allí."]))


def test_a_page_sets_text_by_most_of_its_letters():
    assert direction_of("NASA أطلقت المركبة أمس.") == "rtl"
    assert direction_of("القاهرة is the capital of Egypt.") == "ltr"
    assert isolated("جسر <b>") == '<bdi dir="rtl">جسر &lt;b&gt;</bdi>'
    assert as_html_text("می\u200cرود\u200f\u202e") == "می\u200cرود\u200f "


def test_the_page_of_findings_isolates_the_arabic_that_it_quotes():
    sentences = SENTENCES[7]
    remark = Remark(1, 1, "repeat", f'"{sentences[2]}" repeats "{sentences[1]}"', sentences[2], 2, 1, 1)
    checked = SimpleNamespace(sentences=sentences, joins=[0.9, 0.9], coherence=0.5)
    page = Page()
    page.body(SimpleNamespace(file="جسر.md", line=1, id=None, checked=checked, remarks=[remark]))
    html = page.footer([]).decode()
    assert html.count('<p dir="rtl"') == 3
    assert '<span class="note" dir="ltr">' in html
    assert not re.search("[ء-ي]", re.sub(r'<bdi dir="rtl">[^<]*</bdi>|<p dir="rtl"[^<]*', "", html))
