"""What the host works out before a batch is sent off must change no result."""

import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.experts import cue_pairs, cue_pairs_numba
from sentorder_torch.experts.base import is_silent
from sentorder_torch.experts.cues import Cues
from sentorder_torch.experts.dates import Dates
from sentorder_torch.tasks.order import OrderTask
from sentorder_torch.text import cue_kinds as cues

PLAIN = ["It was rebuilt.", "The bridge fell."]
CUED = ["On Monday it shut.", "On Saturday it cracked.", "On Sunday it fell."]


@pytest.mark.parametrize("rarity", [1, 6, 40])
def test_the_kernel_compares_cues_as_the_definition_does(rarity):
    generator = torch.Generator().manual_seed(rarity)
    shape = (300, 6, cues.ROWS)
    values = torch.randint(14, shape, generator=generator) % torch.randint(3, 15, (300, 1, 1), generator=generator)
    values[:, :, cues.DIAL : cues.CLOCK + 1] *= cues.HOUR
    is_stated = torch.randint(rarity, (300, 1, cues.ROWS), generator=generator) == 0
    is_stated = is_stated & (torch.rand(shape, generator=generator) < 0.7)
    is_stated[:, :, cues.SECOND_FIELD] = is_stated[:, :, cues.FIRST_FIELD]
    values[:, :, cues.YEAR] = cues.YEAR_ZERO + 90 * (values[:, :, cues.YEAR] - 3)
    flags, families = torch.randint(24, shape, generator=generator), torch.randint(4, shape, generator=generator) // 3
    found = torch.stack([values.where(is_stated, -1), (flags | families << cues.FLAG_BITS) * is_stated], 3)
    mask = torch.arange(6) < torch.randint(7, (300, 1), generator=generator)
    found = found.where(mask[:, :, None, None], -1).int()
    torch.testing.assert_close(cue_pairs_numba.compare_cues(found, mask), cue_pairs._compare_cues(found, mask))


@pytest.mark.parametrize(
    ("texts", "silent"),
    [([PLAIN], "cues dates precedent succedent"), ([PLAIN, CUED], "dates precedent succedent"), (None, "")],
)
def test_silent_experts_are_skipped_with_the_same_results(bridge, texts, silent):
    built_in = {expert.name: expert for expert in Orderer.load().experts}
    network = built_in["before"].network
    experts = [built_in["before"], Cues(network), Dates(network), built_in["precedent"], built_in["succedent"]]
    ensemble = Orderer(experts, decoder="consensus").eval().ensemble
    batch = ensemble.batch(list(map(ensemble.check, texts or [bridge, CUED])))
    with_host_features = ensemble.with_host_features(batch)
    assert [expert.name for expert in ensemble.experts if is_silent(expert, with_host_features)] == silent.split()
    run = OrderTask(ensemble, explain=True)
    assert list(run.compute(with_host_features)) == list(run.compute(batch))
