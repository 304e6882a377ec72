import numpy as np
import torch

from sentorder_torch.networks import albert
from sentorder_torch.networks.albert import PackedPairs
from sentorder_torch.networks.subwords import length_groups


def test_groups_hold_every_sequence_within_the_budget_and_pad_little():
    lengths = np.sort(np.random.default_rng(0).lognormal(4, 0.5, 8192).astype(np.int64))
    groups = [lengths[each] for each in length_groups(lengths, lambda length: length, *albert._TOKENS_ELSEWHERE)]
    padded = [len(each) * each[-1] for each in groups]
    assert np.array_equal(np.concatenate(groups), lengths)
    assert max(padded) <= albert._TOKENS_ELSEWHERE[0]
    assert sum(padded) < 1.15 * lengths.sum()


def test_a_sequence_over_the_budget_runs_alone():
    assert list(length_groups(np.array([2, 2, 9, 9]), np.square, 10, 0)) == [slice(0, 2), slice(2, 3), slice(3, 4)]


def test_the_encoder_in_bfloat16_and_in_groups_is_near_float32_a_pair_at_a_time(monkeypatch, device):
    torch.manual_seed(0)
    encoder, lengths = albert.random_albert(50), torch.tensor([3, 30, 17, 8, 16])
    pairs = PackedPairs.of(torch.randint(50, (74,)), lengths, lengths // 2)
    with torch.no_grad():
        expected = torch.cat([encoder._embeddings(pairs.select(each)) for each in torch.arange(5).split(1)])
    monkeypatch.setattr(albert, "_type_on", lambda _: torch.bfloat16)
    monkeypatch.setattr(albert, "_TOKENS_ON_A_CPU", (40, 8))
    monkeypatch.setattr(albert.PAIR_EMBEDDINGS, "_kernels", {})
    found = encoder.to(device)(PackedPairs(*(each.to(device) for each in pairs))).cpu()
    assert 0 < (found - expected).norm() < 0.03 * expected.norm()
