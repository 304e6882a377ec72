import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch import Orderer
from sentorder_torch.text import terms
from sentorder_torch.text.tokeniser import split_words, word_ids


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The mayor's 'new' bridge-deck, 2nd try.", "the mayor's new bridge deck 2nd try"),
        ("It doesn\u2019t re\xadopen\u2028now", "it doesn't reopen now"),
        (unicodedata.normalize("NFD", "Café CRÈME"), "café crème"),
        ("Straße ＡＢＣ ﬁne 🙂ok", "strasse abc fine ok"),
        ("Мост УПАЛ", "мост упал"),
        ("पुल गिर गया।", "पुल गिर गया"),
        ("橋が落ちた。川 NHKニュース", "橋が が落 落ち ちた 川 nhk ニュ ュー ース"),
        ("half \ud83d pair", "half pair"),
        (" ... ", ""),
    ],
    ids=ascii,
)
def test_words(text, expected):
    assert split_words([text]) == [expected.split()]


@given(st.lists(st.text(max_size=12) | st.text("ab'橋川 \u0301", max_size=8), max_size=5))
def test_a_sentence_is_tokenised_the_same_whatever_its_neighbours(sentences):
    assert split_words(sentences) == [split_words([sentence])[0] for sentence in sentences]
    together = terms.tokenise(sentences).terms.tolist()
    assert together == [term for sentence in sentences for term in terms.tokenise([sentence]).terms.tolist()]


def test_terms_are_noun_and_verb_lemmas_from_the_lexicon():
    found = terms.tokenise(
        ["The mice quickly ate Oslo's delicious cheeses, and a mouse was eating 12 during the night."]
    )
    assert found.terms.tolist() == word_ids(["mouse", "eat", "oslo", "cheese", "night"]).tolist()


PARTS = ["'", "'s", "n't", "'ll", "'ve", "'re", "'d", " ", " ", "a", "O", "Mice", "the", "quickly", "é", "2", "²", "橋"]


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), max_size=4))
def test_the_compiled_lemmas_are_the_lexicons(sentences):
    expected = [list(dict.fromkeys(filter(None, map(terms.lemma, each)))) for each in split_words(sentences)]
    found = terms.tokenise(sentences)
    assert found.term_counts.tolist() == list(map(len, expected))
    assert found.terms.tolist() == word_ids([lemma for each in expected for lemma in each]).tolist()


@pytest.fixture
def analysed(monkeypatch):
    """The source sentences that reach the tokeniser, from an empty cache that holds a few documents."""
    seen, tokenise = [], terms.tokenise
    monkeypatch.setattr(terms, "_cache", terms._DocumentCache(8000))
    monkeypatch.setattr(terms, "tokenise", lambda sentences, _: seen.extend(sentences) or tokenise(sentences))
    return seen


def sourced(name, *sentences):
    return {"documents": [{"id": name, "sentences": list(sentences)}], "sentences": [{"doc": name, "index": 0}]}


def test_documents_are_cached_by_content_and_not_by_id(analysed):
    orderer = Orderer.load()
    orderer.batch([sourced("a", "Rain fell."), sourced("b", "Rain fell.")])
    batch = orderer.batch([sourced("c", "Rain fell."), sourced("a", "Ferries.")])
    assert analysed == ["Rain fell.", "Ferries."]
    assert batch.sources.text.terms.tolist() == word_ids(["rain", "fall", "ferry"]).tolist()


def test_documents_that_differ_only_in_the_middle_are_told_apart(analysed):
    rain, snow = (("Monday.", middle, "Tuesday.") for middle in ("Rain.", "Snow."))
    expected = word_ids(["monday", "rain", "tuesday", "monday", "snow", "tuesday"] * 2).tolist()
    for _ in range(2):
        assert terms.tokenise_documents([rain, snow, rain, snow]).terms.tolist() == expected


def test_the_cache_is_bounded(analysed):
    orderer = Orderer.load("bollegala2005")
    assert orderer.batch([sourced("a", "Huge. " * 5000)]).sources.text.word_counts.tolist() == [5000]
    assert not terms._cache.documents
    for number in range(50):
        orderer.batch([sourced("a", f"Document {number}.")])
    assert 0 < len(terms._cache.documents) < 8


def test_the_lexicon_is_what_lemminflect_answers():
    import lemminflect

    for word, lemma in terms._lemmas().items():
        if word == word.lower():
            readings = lemminflect.getAllLemmas(word)
            assert lemma == (readings.get("VERB") or readings.get("NOUN") or [None])[0]


@pytest.mark.parametrize("wording", ["Ferries stopped.", "FERRIES stopped, or trains."])
def test_extracted_sentences_have_their_own_tokens(wording):
    document = {"id": "a", "sentences": ["Rain fell.", "", "Ferries stopped.", "The children’s school shut."]}
    items = [{"doc": "a", "index": 3}, {"doc": "a", "index": 2, "text": wording}, {"doc": "a", "index": 0}]
    batch = Orderer.load("bollegala2005").batch([sourced("b", "Snow."), {"documents": [document], "sentences": items}])
    expected = terms.tokenise(["Snow.", "", "", document["sentences"][3], wording, "Rain fell."])
    for name, array in expected._asdict().items():
        assert getattr(batch.text, name).tolist() == array.tolist()


def test_many_documents_keep_their_order():
    documents = [(f"Storm{number % 450} came.", "Rain fell. " * (number % 3)) for number in range(500)]
    expected = terms.tokenise([text for each in documents for text in each])
    assert [each.tolist() for each in terms.tokenise_documents(documents)] == [each.tolist() for each in expected]
