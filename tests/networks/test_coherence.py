import math
import random
from itertools import permutations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch import Orderer
from sentorder_torch.data.sentences import Pieces
from sentorder_torch.errors import InputError
from sentorder_torch.networks.coherence import _against_the_rest
from sentorder_torch.networks.coherence_head import ASPECTS
from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.networks.word_counts import WORD_COUNTS
from sentorder_torch.text.tokeniser import WORD, pieces
from tests.texts import ABSTRACT, FIRE, MATCH

DAMAGED = {
    "reversed": FIRE[::-1],
    "intruder": [*FIRE[:2], MATCH[2], FIRE[3]],
    "stitched": [FIRE[0], MATCH[1], ABSTRACT[2], MATCH[2]],
    "no opener": FIRE[2:],
    "repeat": [*FIRE[:3], FIRE[1]],
    "scrambled": [" ".join(random.Random(0).sample(each.split(), len(each.split()))) for each in FIRE],
    "hollow": ["A thing destroyed a thing on Monday.", "Things fought the thing.", "The thing is still under thing."],
}


def coherence(model, texts):
    return list(model.score_many(texts, method="coherence"))


@pytest.mark.filterwarnings("ignore:at least one text is unlike")
@pytest.mark.parametrize("name", ["default", "accurate"])
def test_every_kind_of_damage_lowers_the_score(request, device, name):
    sound, *scores = coherence(request.getfixturevalue(name), [FIRE, *DAMAGED.values()])
    assert 0.4 < sound < 1
    assert [kind for kind, score in zip(DAMAGED, scores, strict=True) if not 0 <= score < 0.7 * sound] == []


def test_a_break_and_a_stranger_count_against_the_rest_of_their_text():
    sources = torch.tensor([[0, 0, 0, 1, 1, -1], [0, 0, 1, 0, 0, 0], [0, 1, 2, 3, 4, 5]])
    mask = sources >= 0
    is_pair = mask[:, :, None] & mask[:, None] & ~torch.eye(6, dtype=torch.bool)
    continues, fits = _against_the_rest(torch.where(sources[:, :, None] == sources[:, None], 3.0, -2) * is_pair, mask)
    assert (continues[0].argmin(), fits[1].argmin()) == (3, 2)
    assert continues[0, [0, 1, 4, 5]].tolist() == [0] * 4
    assert continues[0].min() < continues[2].min() - 2
    assert fits[1].min() < fits[2].min() - 2


def test_one_sentence_has_a_score_and_no_words_have_none(default):
    opener, follower = coherence(default, [FIRE[:1], FIRE[2:3]])
    assert 1 > opener > follower > 0
    for method in ("coherence", "likelihood", "agreement", "1A"):
        assert all(map(math.isnan, default.score_many([[".", "!"], [""], []], method=method)))


def test_one_sentence_is_not_judged_on_what_takes_two(default):
    head = default.ensemble.coherence_network.coherence_head
    features = default.ensemble.coherence_network.coherence_features(default.batch([FIRE[:1]]).to(default.device))
    first = torch.zeros(1, 1, dtype=torch.int64, device=default.device)
    chances = dict(zip(ASPECTS, head(features(first, first[0]))[0].exp().tolist(), strict=True))
    assert [chances[each] for each in ("order", "flow", "unity", "consistency")] == pytest.approx([1] * 4)
    assert chances["naturalness"] < 1


def test_a_score_does_not_depend_on_its_batch(default):
    texts = [FIRE, ABSTRACT * 3, MATCH[:1], DAMAGED["stitched"]]
    assert coherence(default, texts) == pytest.approx([coherence(default, [each])[0] for each in texts], abs=1e-4)


def test_a_stated_order_scores_as_the_text_in_that_order(default):
    orders = list(map(list, permutations(range(4))))
    stated = coherence(default, [{"sentences": FIRE, "order": order} for order in orders])
    assert stated == pytest.approx(coherence(default, [[FIRE[at] for at in order] for order in orders]), abs=1e-4)


def test_coherence_is_the_default_method(default):
    assert default.score(FIRE) == default.score(FIRE, method="coherence") != default.score(FIRE, method="likelihood")


def test_other_models_have_no_such_score():
    with pytest.raises(InputError, match="needs a built-in model, or one fitted"):
        coherence(Orderer.load("bollegala2005"), [FIRE])


@given(
    st.lists(
        st.lists(st.sampled_from(["the", "kite", "kites", "flew", ",", "Ada"]), max_size=7), min_size=6, max_size=6
    )
)
def test_the_kernel_counts_words_as_torch_does(sentences):
    text = Pieces(*map(torch.from_numpy, pieces(list(map(" ".join, sentences)))))
    vocabulary = Vocabulary(4, is_multilingual=True)
    vocabulary.keys = torch.from_numpy(pieces(["the kite"])[0][:, WORD]).sort().values
    vocabulary.common = torch.tensor([True, False, False])
    vocabulary.foreign = torch.tensor([False, True, False])
    arguments = text, vocabulary, 2, 3
    assert torch.equal(*(WORD_COUNTS.run(backend, torch.device("cpu"), *arguments) for backend in ("numba", "torch")))
