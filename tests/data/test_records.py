import numpy as np
import pytest

from sentorder_torch import Extract
from sentorder_torch.data.dates import parse_date
from sentorder_torch.data.extract import parse_record
from sentorder_torch.errors import InputError, SentorderWarning

DOCUMENTS = [{"id": "a", "date": "2024-03-02", "sentences": ["One.", "Café  two."], "url": "kept out"}]


def test_sentences_are_found_by_index_or_text():
    items = [
        {"doc": "a", "index": 0},
        {"doc": "a", "text": "cafe\u0301 two. "},
        {"doc": "a", "index": 0, "date": "2025"},
        "Bare.",
    ]
    extract = Extract.from_record({"documents": DOCUMENTS, "sentences": items})
    assert extract.sentences == ("One.", "cafe\u0301 two. ", "One.", "Bare.")
    assert [origin.position for origin in extract.origins] == [0, 1, 0, -1]
    assert [origin.date for origin in extract.origins] == list(
        map(parse_date, ["2024-03-02", "2024-03-02", "2025", None])
    )


def test_a_repeated_text_is_its_documents_next_copy():
    items = [{"doc": "a", "text": text, "rate": 1, "doc_type": "x"} for text in ("Yes.", "Why?", "Yes.", "Yes.")]
    extract = Extract.from_record(
        {"documents": [{"id": "a", "sentences": ["Yes.", "Why?", "Yes."]}], "sentences": items}
    )
    assert [origin.position for origin in extract.origins] == [0, 1, 2, 2]


def test_a_near_miss_among_the_users_own_fields_warns():
    with pytest.warns(SentorderWarning, match="'frist' is not used; did you mean 'first'"):
        Extract.from_record({"sentences": ["A."], "frist": 0, "title": "Mine"})


def test_documents_need_not_be_given():
    items = [
        {"doc": 7.0, "index": 9.0, "text": "A."},
        {"doc": "7", "index": np.int64(2)},
        {"doc": "x", "text": "C.", "date": None},
    ]
    extract = Extract.from_record({"sentences": items, "documents": None, "first": None})
    assert [origin[:2] for origin in extract.origins] == [(0, 9), (0, 2), (1, -1)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sentences": "One. Two."}, "sentences must be a list, got str"),
        ({"sentences": ["A.", None]}, r"sentences\[1\]: must be a string or an object, got null"),
        ({"sentences": [{}]}, 'has no "text"'),
        ({"sentences": [{"sentence": "A.", "date": "2024"}]}, "has no .text.; its fields are 'sentence', 'date'"),
        ({"sentences": [{"doc": "a", "index": 1, "text": "One."}]}, "is at index 0 of document 'a', not 1"),
        ({"documents": [{"id": "a", "text": "A."}], "sentences": [{"doc": "a", "index": 0}]}, 'no "sentences"'),
        ({"sentences": [{"text": 3}]}, "text must be a string"),
        ({"sentences": [{"text": "A.", "Date": "2024"}]}, "did you mean 'date'"),
        ({"sentences": [{"text": "A.", "doc_id": "a"}]}, "did you mean 'doc'"),
        ({"sentences": [{"text": "A.", "index": 0}]}, 'needs a "doc"'),
        ({"sentences": [{"doc": "b", "index": 0}]}, "unknown document 'b'; the record has 'a'"),
        ({"sentences": [{"doc": "a"}]}, 'needs an "index" or a "text"'),
        ({"sentences": [{"doc": "a", "text": "Three."}]}, "not a sentence of document 'a'"),
        *[({"sentences": [{"doc": "a", "index": bad}]}, "from 0 to 1") for bad in (2, -1, True, "2", "one", 0.5)],
        ({"sentences": ["A."] * 4097}, "the limit is 4096"),
        ({"documents": DOCUMENTS * 2}, r"documents\[1\]: the id 'a' is used twice"),
        ({"documents": [{"sentences": []}]}, "id must be a string or an integer"),
        ({"documents": [{"id": "a", "sentences": [1]}]}, r"documents\[0\]: sentences\[0\] must be a string"),
        ({"documents": [{"id": "a", "date": "03/02/2024"}]}, "could be day-first or month-first"),
        ({"references": [[0, 0, 1]]}, r"references\[0\] must hold each"),
        ({"references": [0, 1, 2]}, r"references\[0\] must be a list"),
        ({"first": 3}, "first must be an integer from 0 to 2"),
        ({"before": [[0]]}, "must be a pair"),
        ({"before": [[0, 1], [1, 2], [2, 0]]}, "circular: .*0 before 1"),
        ({"first": 1, "last": 1}, "circular"),
    ],
)
def test_bad_records_are_named(fields, message):
    with pytest.raises(InputError, match=message):
        Extract.from_record({"documents": DOCUMENTS, "sentences": ["A.", "B.", "C."]} | fields)


@pytest.mark.parametrize(
    ("document", "item"),
    [
        ({}, {}),
        *(({"id": name}, {}) for name in ("a", 7, None)),
        *(({"date": date}, {}) for date in (None, "soon", 2024, [])),
        *(({"sentences": sentences}, {}) for sentences in (None, [], "Three.", ["Three.", 4], {"Three."})),
        ({"Date": "2024"}, {}),
        *(({}, {"index": index}) for index in (-1, 1, True, "0", 0.0, None)),
        *(({}, {"doc": name}) for name in ("c", None, [])),
        ({}, {"date": "2025"}),
    ],
)
def test_the_usual_form_is_read_or_refused_as_any_other(document, item):
    def read(record):
        try:
            return parse_record(record, "")
        except InputError as error:
            return str(error)

    documents = [
        {"id": "a", "date": "2024-03-02", "sentences": ["One.", "Two."]},
        {"id": "b", "date": "2024", "sentences": ["Three."]} | document,
    ]
    items = [{"doc": "b", "index": 0} | item, {"doc": "a", "index": 1}]
    record = {"id": 1, "group": 2, "documents": documents, "sentences": items}
    assert read(record) == read(record | {"first": None})  # that field sends it through every check
