import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import Orderer, Selected, Summary
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.text.spacing import count_words
from tests.clusters import GERMAN, JAPANESE, JAPANESE_LEANING, MILL, SPANISH_LEANING
from tests.stories import stories

ARTICLES = Path(__file__).parents[2] / "examples" / "articles"
SOURCES = {each["id"]: each["sentences"] for each in MILL["documents"]}
BUDGETS = range(13, 130, 4)


def places(summary):
    return [(each.doc, each.index) for each in summary.selected]


@pytest.fixture(scope="module")
def summaries(default):
    return [default.summarize(MILL, words=words) for words in BUDGETS]


def test_a_summary_is_the_sources_own_words_within_its_budget(summaries):
    for words, summary in zip(BUDGETS, summaries, strict=True):
        assert 0 < len(summary.text.split()) <= words
        assert summary.text.split() == " ".join(summary.sentences).split()
        for each in summary.selected:
            assert each.text == SOURCES[each.doc][each.index].removeprefix("DUNMERE (AP) — ")


def test_all_is_taken_but_page_furniture_and_what_is_said_twice(summaries):
    taken = set(places(summaries[-1]))
    assert len(taken & {("herald", 0), ("radio", 0)}) == 1
    assert taken - {("herald", 0), ("radio", 0)} == {
        *(("wire", index) for index in (1, 2, 3, 4)),
        *(("herald", index) for index in (1, 2, 3)),
        ("radio", 1),
    }


def test_no_sentence_comes_without_what_it_needs(summaries):
    for own in map(places, summaries):
        assert own[0] in {("wire", 1), ("herald", 0), ("radio", 0)}
        for at, place in enumerate(own):
            assert place != ("wire", 3) or own[at - 1] == ("wire", 2)  # "She"
            assert place != ("wire", 4) or ("wire", 2) in own[:at]  # "Okafor"
            assert place != ("herald", 2) or ("herald", 1) in own[:at]  # "The firm"


def test_a_name_is_introduced_first_even_against_the_dates(default):
    early = ["A fire destroyed the flour mill in Dunmere.", "Photo: Anka Okafor", "Okafor owns the flour mill there."]
    late = ["The town has honoured the miller Anka Okafor for her work."]
    summary = default.summarize([early, late], dates=["2024-05-01", "2024-09-01"])
    assert places(summary).index(("1", 0)) < places(summary).index(("0", 2))


def test_neighbours_in_an_article_stay_together(summaries):
    for own in map(places, summaries):
        for at, (document, index) in enumerate(own):
            assert (document, index - 1) not in own or own[at - 1] == (document, index - 1)


def test_a_sentence_is_rather_taken_with_the_one_before_it(default):
    lead = "A fire destroyed the old flour mill in the town of Dunmere."
    other_lead = "The old flour mill in the town of Dunmere was destroyed."
    later = "Bakers across the county are now short of flour."
    for documents in ([[lead, later], [other_lead, later]], [[other_lead, later], [lead, later]]):
        documents[1][1] = later.replace("Bakers", "Cooks")
        (first, _), second = places(default.summarize(documents, sentences=2))
        assert second == (first, 1)


def test_a_notice_a_question_or_half_a_sentence_does_not_open(default):
    news = "Flames destroyed the old flour mill in Dunmere."
    for start in (
        ["You can read about the old flour mill in Dunmere."],
        ["What destroyed the old flour mill in Dunmere?"],
        ["The old flour mill in Dunmere was destroyed at 2 a.m.", "Sunday by flames in the old flour mill."],
    ):
        assert default.summarize([[*start, news]], sentences=1).text == news


@pytest.mark.parametrize("documents", [SPANISH_LEANING, JAPANESE_LEANING])
@pytest.mark.parametrize("count", [1, 3])
def test_a_lead_that_leans_does_not_open_in_other_languages(default, documents, count):
    assert places(default.summarize(documents, sentences=count))[0] == ("1", 1)


def test_articles_come_in_the_order_of_their_dates(default):
    texts = ["Divers found the wreck of the ferry on the sea bed.", "A ferry has gone missing off the coast of Norway."]
    assert default.summarize(texts, dates=["2024-05-01", "2024-05-09"]).sentences == texts
    assert default.summarize(texts, dates=["2024-05-09", "2024-05-01"]).sentences == texts[::-1]


def test_a_budget_in_sentences(default):
    assert [len(default.summarize(MILL, sentences=count).selected) for count in (1, 3, 2**62)] == [1, 3, 9]


def test_a_misleading_date_is_avoided_or_resolved(default):
    texts = [f"A fire destroyed the old flour mill in Dunmere {when}." for when in ("yesterday", "overnight")]
    options = {"dates": ["2024-05-07"] * 2, "sentences": 1}
    assert default.summarize(texts, **options).text == texts[1]
    assert default.summarize(texts, resolve_dates=True, **options).text.endswith("yesterday [2024-05-06].")
    with pytest.warns(SentorderWarning, match="no sentence that fits 10 words"):  # the date is an eleventh
        assert default.summarize(texts[:1], dates=["2024-05-07"], words=10, resolve_dates=True) == Summary("", [])


def test_a_query_steers_and_leaves_out_documents_that_have_none_of_it(default):
    assert places(default.summarize(MILL, query="Why were the schools shut?", sentences=1)) == [("radio", 1)]
    assert {each.doc for each in default.summarize(MILL | {"query": "What of the bakers?"}).selected} == {"herald"}
    with pytest.warns(SentorderWarning, match="no word of its documents"):
        assert default.summarize(MILL, query="Is it a zebra?") == default.summarize(MILL)


def test_an_answer_that_leans_comes_with_its_neighbour(default):
    summary = default.summarize(MILL, query="Who promised to rebuild?", sentences=2)
    assert places(summary) == [("wire", 2), ("wire", 3)]
    assert places(default.summarize(MILL, query="How many people does it employ?", sentences=1)) == [("wire", 4)]


def test_a_long_summary_is_parted_where_the_topic_changes(default):
    fillers = [" ".join(f"{letter}{'o' * count}x" for count in range(1, 16)) for letter in "bcdfghjk"]
    topics = ["Floods closed roads"] * 3 + ["Singers won prizes"] * 5
    sentences = [f"{topic} near {filler}." for topic, filler in zip(topics, fillers, strict=True)]
    for documents, at in (([sentences], 3), ([sentences[:2], sentences[2:]], 2)):  # or rather between two articles
        summary = Orderer.load("chronological").summarize(documents, dates=["2020", "2021"][: len(documents)])
        assert summary.text == f"{' '.join(sentences[:at])}\n\n{' '.join(sentences[at:])}"
    assert "\n" not in default.summarize(MILL, words=100).text


def test_copies_of_one_article_do_not_crowd_out_the_rest(default):
    copies = [[f"{text[:-1]}, source {copy} said." for text in SOURCES["herald"][::3]] for copy in range(300)]
    assert len(default.summarize([*copies, SOURCES["radio"]], words=60).selected) == 3


def test_other_languages(default):
    with warnings.catch_warnings(action="error"):
        japanese = default.summarize(JAPANESE, words=30)
        german = default.summarize(GERMAN, dates=["2024-03-02", "2024-03-09"], resolve_dates=True)
    assert len(japanese.selected) > 1
    assert count_words(japanese.text) <= 30 < len(japanese.text)
    assert japanese.text == "".join(japanese.sentences)
    assert "山田" not in default.summarize(JAPANESE).text
    assert "Eine Brücke über den Fluss ist gestern [2024-03-01] eingestürzt." in german.sentences
    assert default.summarize(GERMAN, query="Pendlern", sentences=1).text.startswith("Eine kostenlose Fähre")


def test_every_form_of_documents_gives_the_same_summary(default):
    files = sorted(ARTICLES.iterdir())
    texts, dates = [each.read_text() for each in files], [each.name[:10] for each in files]
    documents = [{"text": text, "date": date} for text, date in zip(texts, dates, strict=True)]
    passages = [SimpleNamespace(page_content=each["text"], metadata={"date": each["date"]}) for each in documents]
    options = {"words": 60, "resolve_dates": True}
    wanted = default.summarize(ARTICLES, **options).text
    assert "[2024-03-01]" in wanted
    for given_as in (str(ARTICLES), documents, {"documents": documents}, passages, {"sentences": documents}):
        assert default.summarize(given_as, **options).text == wanted
    assert default.summarize(texts, dates=dates, **options).text == wanted
    assert default.summarize(dict(enumerate(texts)), dates=dict(enumerate(dates)), **options).text == wanted
    assert default.summarize(texts[0], sentences=1).selected == [Selected(texts[0].split(". ")[0] + ".", "0", 0)]


def test_fragments_are_taken_if_there_is_nothing_else(default):
    assert sorted(default.summarize(["red apples", "green pears"]).sentences) == ["green pears", "red apples"]


def test_a_batch_gives_what_each_cluster_gives_alone(default):
    texts = stories(12)
    clusters = [MILL, texts[:2], JAPANESE, texts[2:], GERMAN]
    alone = [default.summarize(each, words=50) for each in clusters]
    assert list(default.summarize_many(clusters, words=50)) == alone
    with pytest.warns(SentorderWarning, match="at least one summary is empty"):
        assert list(default.summarize_many([[], *clusters], words=50)) == [Summary("", []), *alone]
    assert list(default.summarize_many(iter(clusters), words=50, batch_memory=0.01)) == alone


def test_any_model_can_summarise(default):
    assert set(places(Orderer.load("bollegala2005").summarize(MILL))) == set(places(default.summarize(MILL)))


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from([*SOURCES["wire"], "", " ", "He left it.", "橋。", "?"]) | st.text(max_size=9))),
    st.integers(1, 40),
    st.sampled_from([None, "mill", "?"]),
)
def test_any_documents_keep_the_budget(default, documents, words, query):
    record = {"documents": [{"id": at, "sentences": own} for at, own in enumerate([["A."], *documents])]}
    with warnings.catch_warnings(action="ignore"):
        summary = default.summarize(record, words=words, query=query)
    assert count_words(summary.text) <= words
    assert len(set(places(summary))) == len(summary.selected)


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        (MILL, {"words": 0}, "words must be an integer of at least 1"),
        (MILL, {"words": 9, "sentences": 2}, "not in both"),
        (MILL | {"query": 3}, {}, "query must be a string"),
        (MILL, {"dates": ["2024"]}, "other documents carry their own"),
        (GERMAN, {"dates": ["2024"]}, "1 dates for 2"),
        ("artciles", {}, "no folder 'artciles'"),
        (None, {}, "null"),
        ({"id": "a", "articles": GERMAN}, {}, 'the record has no "documents"'),
        ({"documents": [{"id": 1, "story": "It fell."}]}, {}, 'none of the documents has a "text"'),
    ],
)
def test_bad_input_is_named(default, documents, options, message):
    with pytest.raises(InputError, match=message):
        default.summarize(documents, **options)


def test_a_bad_cluster_can_be_kept(default):
    with pytest.warns(SentorderWarning, match="extract 0"):
        bad, good = default.summarize_many([None, MILL], on_error="keep")
    assert (bad.text, bad.error, good) == ("", "the documents are null", default.summarize(MILL))
