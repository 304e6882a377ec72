import shutil
from itertools import islice

import pytest
import torch

from sentorder_torch import Orderer, bench
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.models.presets import ACCURATE_FOLDER
from sentorder_torch.networks.albert import PAIR_EMBEDDINGS, PackedPairs, random_albert
from sentorder_torch.networks.base import Tables
from sentorder_torch.networks.pair_reader import EncoderCache, _least_certain_pairs
from tests.texts import FIRE, GREEK, MATCH, shuffles

STORY = [
    "Mia dropped her phone into the lake.",
    "She dived in and pulled it out of the mud.",
    "It would not turn on.",
    "She had to buy a new one.",
]


def test_the_package_stays_under_fifty_megabytes():
    files = [each for each in ACCURATE_FOLDER.parent.rglob("*") if "__pycache__" not in each.parts]
    assert sum(each.stat().st_size for each in files) < 50_000_000


def test_a_story_comes_back_from_any_shuffle_with_one_confidence(accurate):
    results = list(accurate.order_many(shuffles(STORY, 3)))
    assert [each.sentences for each in results] == [STORY] * 3
    assert [each.confidence for each in results] == pytest.approx([results[0].confidence] * 3, abs=0.002)


def test_it_orders_peoples_stories_far_better_than_default(benchmarks):
    stories = list(islice(bench.read_corpus(benchmarks / "rocstories.dev.jsonl.gz"), 60))
    results = bench.ordering(stories, ["default", "accurate"]).results
    assert results["accurate"]["kendall_tau"]["mean"] > max(0.6, results["default"]["kendall_tau"]["mean"] + 0.05)


def test_it_takes_constraints_and_explains(accurate):
    result = accurate.order({"sentences": STORY, "first": 2}, decoder="exact", explain=True)
    assert (result.order[0], result.explanation[0].reason) == (2, "constraint")
    assert set(result.explanation[1].margins) == set(accurate.named_weights)


def test_a_result_does_not_depend_on_its_neighbours(accurate):
    texts = [MATCH[::-1], [], ["Alone."], ["", "\ud800 [SEP]"], STORY[::-1]]
    together = [each.order for each in accurate.order_many(texts)]
    assert together == [accurate.order(text).order for text in texts]


def test_another_language_keeps_its_order(accurate):
    with pytest.warns(SentorderWarning, match="keeps its input order"):
        assert accurate.order(GREEK[::-1]).order == [0, 1, 2]


def test_a_sentence_too_long_for_the_encoder_comes_back_whole(accurate):
    text = ["It rained.", "rain " * 1100]
    assert sorted(accurate.order(text).sentences) == text
    assert accurate.score(text) < 0.1


def test_a_copy_of_the_built_in_folder_says_that_it_is_not_whole(tmp_path):
    with pytest.raises(InputError, match="load it by name, and save it"):
        Orderer.load(shutil.copytree(ACCURATE_FOLDER, tmp_path / "copy"))


def test_a_saved_copy_gives_the_same_tables(accurate, tmp_path):
    accurate.save(tmp_path)
    assert Orderer.load(tmp_path, device=accurate.device).score(FIRE[:2]) == accurate.score(FIRE[:2])


def pairs_read(before, hashes, certain=None):
    tables, mask = Tables(before, before, before[:, 0], before), torch.ones(before.shape[:2], dtype=torch.bool)
    return _least_certain_pairs(tables, hashes, mask, certain, (3, 8, 6))[1:]


@pytest.mark.parametrize(
    ("hashes", "expected"),
    [(torch.tensor([[4, 3, 2, 1]]), [(3, 0), (3, 2)]), (None, [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)])],
)
def test_certain_pairs_are_spared_unless_they_are_a_drafts_joins_or_against_its_order(hashes, expected):
    before = torch.tensor([[[0, 5, -5, 1], [0, 0, 5, 5], [0, 0, 0, -1], [0, 0, 0, 0.0]]])
    assert list(zip(*(each.tolist() for each in pairs_read(before, hashes, certain=2)), strict=True)) == expected


def test_a_check_reads_each_join_once_and_scores_as_score_does(accurate):
    read = []
    with accurate.ensemble.coherence_network.encoder.register_forward_hook(
        lambda _, given, __: read.extend(tuple(each.tolist()) for each in given[0].ids.split(given[0].lengths.tolist()))
    ):
        checked = list(accurate.check_many([FIRE, MATCH, FIRE[:1]]))
    assert len(set(read)) == len(read) >= 6
    scores = list(accurate.score_many([FIRE, MATCH, FIRE[:1]]))
    assert [each.coherence for each in checked] == pytest.approx(scores, abs=0.01)


@pytest.mark.parametrize(("length", "pairs"), [(1, 0), (3, 3), (4, 6), (5, 7), (100, 292)])
def test_the_pairs_read_grow_with_the_length_and_are_the_least_sure(length, pairs):
    before = torch.randn(1, length, length, generator=torch.Generator().manual_seed(0))
    first, second = pairs_read(before, torch.arange(length)[None])
    sureness = (before - before.mT)[0].abs()
    least = sureness[*torch.triu_indices(length, length, 1)].sort().values[:pairs]
    assert torch.equal(sureness[first, second].sort().values, least)


def test_the_encoders_kernel_is_near_its_definition_and_blind_to_other_pairs():
    torch.manual_seed(0)
    encoder, lengths = random_albert(50), torch.tensor([3, 30, 17, 8])
    pairs = PackedPairs.of(torch.randint(50, (58,)), lengths, lengths // 2)
    fused, plain = (PAIR_EMBEDDINGS.run(backend, torch.device("cpu"), encoder, pairs) for backend in ("numba", "torch"))
    assert 0 < (fused - plain).norm() < 0.05 * plain.norm()
    torch.testing.assert_close(encoder(pairs.select(torch.tensor([2]))), fused[2:3])


def test_the_cache_computes_a_row_once_while_it_has_room():
    asked = []
    encoder_cache = EncoderCache(capacity=3)
    for keys in map(torch.tensor, ([7, 5], [5, 9, 2], [2, 9, 7])):
        rows = encoder_cache.rows_for(
            keys, lambda new, keys=keys: asked.append(keys[new].tolist()) or keys[new, None] * 2
        )
        assert torch.equal(rows, keys[:, None] * 2)
    assert asked == [[7, 5], [9, 2], [2]]


def test_a_saved_cache_gives_its_rows_without_computing(tmp_path):
    keys, first, second = torch.tensor([-(2**63), 5]), EncoderCache(), EncoderCache()
    rows = first.rows_for(keys, lambda new: torch.rand(len(new), 3))
    first.save(tmp_path / "cache.pt")
    second.load(tmp_path / "cache.pt")
    assert torch.equal(second.rows_for(keys, lambda new: torch.zeros(len(new), 3)), rows)
    assert second.rows_for(keys[:0], lambda new: torch.zeros(len(new), 3)).shape == (0, 3)
