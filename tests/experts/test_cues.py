import pytest
import torch

from sentorder_torch.experts.cue_pairs import compare_cues
from sentorder_torch.ops.preferences import table_of
from sentorder_torch.text import cues
from sentorder_torch.text.pieces import pieces
from tests.texts import ABSTRACT, shuffles

IN_ORDER = {
    "numbers": ["2. Wait.", "9. Look.", "10. Leave."],
    "brackets": ["(a) Wait.", "(b) Look.", "(c) Leave."],
    "roman": ["iii) Wait.", "iv) Look.", "v) Leave."],
    "steps": ["Step one: wait.", "Step 2: look.", "Step III: leave."],
    "steps from nought": ["Step 0: wait.", "Step 1: look.", "Step 2: leave."],
    "labels": ["Day 2: rain.", "On the third day it cleared.", "Day 11: home."],
    "ordinals": ["First, wait.", "Secondly, look.", "Finally, leave."],
    "clock": ["09:15 Opened.", "10:02 Checked.", "13:00 Closed."],
    "meridiem": ["It opened at 11 a.m.", "It was full by 12:30 pm.", "It closed at 2pm."],
    "midnight": ["23:10 Alarm.", "23:55 Checked.", "00:20 Cleared."],
    "years": ["In 1899 it opened.", "It burned in 1961.", "By 2012 it was gone."],
    "months": ["On 30 January it opened.", "On Feb. 2 it burned.", "On 11 February it closed."],
    "iso": ["2023-12-30 Opened.", "2024-01-09 Checked.", "2024-01-10 Closed."],
    "day first": ["28/01/2024 Opened.", "03/02/2024 Checked.", "01/03/2024 Closed."],
    "month first": ["01/28/2024 Opened.", "02/03/2024 Checked.", "03/01/2024 Closed."],
    "versions": ["Version 1.2.0 was slow.", "v1.10.0 was fast.", "Version 2.0 was small."],
    "letter": ["Dear Ms Ito,", "The parcel came.", "Kind regards, Omar"],
    "parting": ["The parcel came.", "Let me know what I owe you.", "Love from Omar"],
}
WHOLE_TEXTS = [
    ["1. Our code is publicly available.", "2. However, it is slow.", "3. In this paper, we propose a method."],
    ["14:05 Pump two stops.", "14:20 A fitter is called.", "15:45 The seal is replaced.", "16:10 The line restarts."],
    [
        "Ines Duarte was born in Porto in 1922.",
        "In 1948 she opened a pottery in Lisbon.",
        "Her tiles were chosen for the metro in 1959.",
        "Duarte died in 2003.",
    ],
    ["Version 0.9.0 added themes.", "Version 0.10.0 added search.", "Version 1.0.0 removed the old menu."],
    ["Hello Noor,", "The venue has confirmed our booking.", "Could you send them the deposit?", "Best wishes, Tom"],
]


def precedes(sentences):
    found = torch.from_numpy(cues.cues(*pieces(sentences))[0])[None]
    return compare_cues(found, torch.ones(1, len(sentences), dtype=torch.bool)).precedes[0]


@pytest.mark.parametrize("kind", IN_ORDER)
def test_each_kind_of_cue_is_read(kind):
    assert torch.equal(precedes(IN_ORDER[kind]), torch.ones(3, 3, dtype=torch.bool).triu(1))


@pytest.mark.parametrize(
    "sentences",
    [
        ["It cost $1999.", "It cost $2012."],
        ["Prices rose 1.5%.", "Wages rose 2.5%."],
        ["They look forward to it.", "It is in a week."],
        ["It may rain.", "They march on."],
        ["J. K. Lee spoke.", "K. L. Roy left."],
        ["Day 2 was wet.", "Week 1 was dry."],
        ["", "..."],
    ],
)
def test_what_only_looks_like_a_cue_is_none(sentences):
    assert not precedes(sentences).any()


@pytest.mark.parametrize("text", WHOLE_TEXTS)
def test_a_text_with_cues_comes_back_from_any_shuffle(default, text):
    assert [result.sentences for result in default.order_many(shuffles(text))] == [text] * 4


def test_it_abstains_without_a_cue(default):
    preferences = default.preferences(default.batch([ABSTRACT, WHOLE_TEXTS[1]]).to(default.device))
    table = table_of(preferences[default.panel.names.index("cues")])
    assert table.flatten(1).any(1).tolist() == [False, True]
