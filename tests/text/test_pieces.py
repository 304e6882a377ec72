import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.text import tokeniser as columns
from sentorder_torch.text.japanese import lemmas
from sentorder_torch.text.spelling import untokenised
from sentorder_torch.text.tokeniser import ENDING, SHAPE, STEM, WORD, YEAR, pieces


def column(text, index, analyser=None):
    return pieces([text], analyser)[0][:, index].tolist()


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("“Don’t go,” said Ada’s friend (twice).", "`` do n't go , '' said ada 's friend -LRB- twice -RRB- ."),
        ("A café in Zürich", unicodedata.normalize("NFD", "a CAFÉ in zürich")),
        ("ｗｉｄｅ　ｔｅｘｔ", "wide text"),
        ("In 1987 it rose 4.5%", "in 2003 it rose 9 . 1 %"),
    ],
)
def test_case_tokenising_and_digits_leave_words_alike(text, same):
    assert column(text, WORD) == column(same, WORD)


def test_columns():
    text = "NASA launched Rockets, rocket 1969 7000"
    kinds = [columns.UPPER, columns.LOWER, columns.CAPITALISED, columns.PUNCTUATION, columns.LOWER]
    assert column(text, SHAPE) == [*kinds, columns.NUMBER, columns.NUMBER]
    assert column(text, YEAR) == [0, 0, 0, 0, 0, 1969, 0]
    stems = column(text, STEM)
    assert (stems[2], stems[3], len(set(stems))) == (stems[4], 0, 6)
    assert column("launched", ENDING) == column("reached", ENDING) != column("reaches", ENDING)


def test_hashes_are_part_of_the_model_format():
    assert pieces(["Bridges"])[0].tolist() == [[4527043932307388115, -3985077847093098089, 7982947739466110187, 1, 0]]


@given(st.lists(st.text(st.characters(), max_size=12), max_size=4), st.sampled_from([None, "japanese"]))
def test_a_sentence_reads_the_same_beside_any_others(sentences, analyser):
    values, counts = pieces(sentences, analyser)
    alone = [pieces([sentence], analyser)[0].tolist() for sentence in sentences]
    assert (values.tolist(), counts.tolist()) == ([row for each in alone for row in each], list(map(len, alone)))


def test_japanese_sentences_share_stems_with_and_without_the_analyser():
    for analyser, count in ((None, 9), ("japanese", 6)):
        assert len(column("東京で地震が起きた", WORD, analyser)) == count
        earlier, later = (set(column(each, STEM, analyser)) for each in ("東京で地震が起きた", "地震は弱い"))
        assert earlier & later - {0} == {column("地震", STEM, analyser)[0]}


def test_the_analyser_finds_nouns_and_verbs():
    assert lemmas("昨日、3人の記者が橋を渡っていた。\0橋は古い") == ["昨日", "記者", "橋", "渡る"]


@given(
    st.lists(st.lists(st.sampled_from([*"'’‘`-n bB1é…", " n't", "-LRB-", "-rsb-", "\u0301"])).map("".join), max_size=4)
)
def test_the_sentences_that_python_skips_need_no_respelling(sentences):
    unusual = columns.pieces_and_unusual(sentences)[2].tolist()
    for index, sentence in enumerate(sentences):
        assert index in unusual or untokenised(sentence) == sentence.replace("’", "'")


def test_a_word_that_comes_again_keeps_the_stem_of_its_own_digits_and_neighbours():
    words = ["GPT2", "gpt3", "1987", "2003", "地震", "地面", "Rockets", "ROCKETS"]
    alone = [row for word in words for row in pieces([word])[0].tolist()]
    assert pieces([" ".join(words)] * 2)[0].tolist() == 2 * alone
