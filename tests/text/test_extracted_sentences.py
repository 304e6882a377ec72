import pytest

from sentorder_torch.data.dates import UNDATED, parse_date, written
from sentorder_torch.data.relative_dates import misleads, relative_dates, with_dates
from sentorder_torch.text.boundaries import runs_on
from sentorder_torch.text.newswire import dateline_end, is_prose
from sentorder_torch.text.references import full_name, leans, short_names

SATURDAY = parse_date("2024-03-02")


@pytest.mark.parametrize(
    "dateline",
    [
        "LEEDS (Reuters) - ",
        "PORT EMBER, N.J. (AP) — ",
        "Leeds, England – ",
        "(CNN) ",
        "Leeds (CNN)",
        "DUNMERE -- ",
        "STANFELL-",
        "By Ann Reed | ",
        "By Ann Reed and Tom Ames LEEDS, March 2 (Reuters) - ",
        "Saturday, March 2, 2024",
        "Berlin (dpa) - ",
        "МОСКВА — ",
        "【東京＝山田】",
        "新华社北京3月2日电（记者王明）",
        "(서울=연합뉴스) 김민수 기자 = ",
    ],
)
def test_a_dateline_is_found_to_its_end(dateline):
    assert dateline_end(f"{dateline}Two mills burnt down.") == len(dateline)


@pytest.mark.parametrize(
    "sentence",
    [
        "NATO - As ever - met in Leeds.",
        "NATO-Russia talks have ended.",
        "Ann Reed (Labour) Won the seat.",
        "By Friday — Reed said — it was over.",
        "UPDATE - Two mills burnt down.",
        "The answer is plain - Reed.",
        "On Saturday, March 2, 2024 Reed left.",
        "【重要】橋が落ちた。",
    ],
)
def test_other_openings_are_no_datelines(sentence):
    assert dateline_end(sentence) == 0


def test_headlines_captions_and_notices_are_no_prose():
    others = ["Mill burns down", "(Photo: Ann Reed.)", "FILE - A mill burns.", "Click here to read on.", '"It fell.']
    assert [is_prose(each) for each in ["A mill burnt down.", "橋が落ちた。", *others]] == [True, True] + [False] * 5
    assert [is_prose(each) for each in ("NHKによると、橋が落ちた。", "A MILL BURNT DOWN.")] == [True, False]


def test_a_cut_after_an_abbreviation():
    torn = [("They tried Army Spc.", "Ann Reed lost."), ("It fell at 2 p.m.", "Sunday, police said.")]
    whole = [("It fell at 2 p.m.", "Police came."), ("It is Reed Co.", "The firm grew."), ("He saw Rome.", "Ann left.")]
    assert [runs_on(*pair) for pair in [*torn, *whole, ("", "")]] == [True] * 2 + [False] * 4


def test_what_leans():
    leaning = ["He left.", "However, it fell.", "This was new.", '"We will rebuild."', "「再建する」。"]
    alone = ["It is unclear why the mill fell.", "This year a mill fell.", '"We will rebuild," said Ann Reed.']
    assert list(map(leans, leaning + alone)) == [True] * 5 + [False] * 3


def test_a_surname_is_short_only_without_a_first_name():
    assert short_names("But Reed's aide met Mr. Ames, Tom de Vries and Ann J. Cole.") == ["Reed", "Ames"]
    assert short_names("A friend of Ann Reed said that Reed had left.") == []


@pytest.mark.parametrize(
    ("article", "name"),
    [
        ("The mayor, Tom J. Okafor, spoke.", "Tom J. Okafor"),
        ("They met Bill Okafor there.", "Bill Okafor"),
        ("Yesterday Okafor spoke.", None),
        ("Rain fell on South Okafor.", None),
        ("They saw Anka Okafor, and stayed in Okafor.", None),
        ("They saw Anka Okafor Hall.", None),
    ],
)
def test_only_people_have_full_names(article, name):
    assert full_name("Okafor", article) == name


@pytest.mark.parametrize(
    ("sentence", "meant", "is_certain"),
    [
        ("It fell yesterday.", "2024-03-01", True),
        ("Tomorrow it opens.", "2024-03-03", True),
        ("It fell on Thursday night.", "2024-02-29", True),
        ("It fell last month.", "2024-02", True),
        ("It opens next year.", "2025", True),
        ("It fell on Monday.", "2024-02-26", False),
        ("It will open on Monday.", "2024-03-04", False),
        ("It fell last Saturday.", "2024-02-24", False),
        ("It fell last week.", "the week of 2024-02-19", False),
        ('She said, "It fell yesterday."', "2024-03-01", False),
        ("It suits today's cars.", "2024-03-02", False),
    ],
)
def test_what_a_relative_date_meant(sentence, meant, is_certain):
    (found,) = relative_dates(sentence, SATURDAY)
    assert (found.meant, found.is_certain) == (meant, is_certain)
    assert misleads(sentence, "en") == found.misleads
    resolved = with_dates(sentence, [found])
    assert resolved.replace(f" [{meant}]", "") == sentence
    assert (relative_dates(resolved, SATURDAY) == []) == is_certain


@pytest.mark.parametrize(
    "sentence",
    [
        "It fell on Friday, March 1.",
        "It fell on Friday 1 March.",
        "It opens every Friday.",
        "It fell on Good Friday.",
        "USA Today and the Sunday Times said so.",
        "It was his last year.",
        "It has fallen in the last month.",
    ],
)
def test_what_is_no_relative_date(sentence):
    assert relative_dates(sentence, SATURDAY) == []


def test_a_date_is_no_surer_than_that_of_its_article():
    def meanings(published):
        return [each[2:4] for each in relative_dates("It fell yesterday, and last year.", published)]

    assert meanings(UNDATED) == [(None, False), (None, False)]
    assert meanings(parse_date("2024-03")) == [(None, False), ("2023", True)]
    assert meanings(parse_date("2024-03-02T01:00Z")) == [("2024-03-01", False), ("2023", True)]


@pytest.mark.parametrize(
    ("language", "resolved"),
    [
        ("de", "Die Brücke fiel gestern [2024-03-01]."),
        ("fr", "Le pont est tombé avant-hier [2024-02-29]."),
        ("ru", "Вчера [2024-03-01] рухнул мост."),
        ("ja", "橋は一昨日[2024-02-29]落ちた。"),
        ("zh", "桥昨天[2024-03-01]塌了。"),
        ("de", "Am Morgen fiel die Brücke hier."),
        ("hi", "कल पुल गिरा।"),
    ],
)
def test_days_in_other_languages(language, resolved):
    sentence = resolved.replace(" [", "[").replace("[2024-03-01]", "").replace("[2024-02-29]", "")
    assert with_dates(sentence, relative_dates(sentence, SATURDAY, language)) == resolved


@pytest.mark.parametrize("date", ["2024", "2024-03", "2024-03-02", "2024-03-02T18:05:00+00:00", None])
def test_a_date_is_written_as_it_is_read(date):
    assert written(parse_date(date)) == date
