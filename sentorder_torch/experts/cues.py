"""Order that is written on the text."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..data.batch import Batch, HostFeatures
from ..data.sentences import Tensors
from ..networks import Network, Tables
from ..ops.padding import can_read
from ..ops.preferences import Contextual
from ..text.cue_kinds import KINDS, ROWS, VALUE
from ..text.views import View, cues_view
from .cue_pairs import TRAITS, CuePairs, compare_cues, has_cues
from .learned import NetworkExpert, chance_of_opening, soft_constraint, soft_constraint_on

_BINDING = 40.0
"""The cost, in log-odds, of going against a numbering. No network's opinion comes near it."""
_WIDTH = 24


@dataclass(eq=False)
class _Cued(Tensors):
    """The C extracts of a batch whose cues tell two sentences apart, and the fields of their `CuePairs`."""

    extracts: Tensor
    kind: Tensor
    precedes: Tensor
    binds: Tensor
    traits: Tensor


class Cues(NetworkExpert, name="cues"):
    """Follows list numbers, steps, ordinal words, times, dates, versions, greetings and closings.

    A numbering binds. Every other cue has a learned weight, which depends on how much of the text bears that kind of
    cue, on where in its sentence it stands, and on whether that sentence reads as an opening.
    """

    needs = "numbers, times, dates or greetings in the text"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.of_kind = nn.Parameter(0.3 * torch.randn(KINDS, _WIDTH))
        self.of_traits = nn.Linear(TRAITS + 1, _WIDTH, bias=False)
        self.trust = nn.Linear(_WIDTH, 2)
        for parameter in self._gate():
            parameter.requires_grad_(False)  # most batches have no cue, and DDP refuses a parameter without a gradient

    def _gate(self) -> list[nn.Parameter]:
        """Return the parameters that weigh the cues. They are frozen."""
        return [self.of_kind, *self.of_traits.parameters(), *self.trust.parameters()]

    def view(self) -> View:
        return cues_view()

    def _host_features(self, batch: Batch) -> _Cued:
        text = batch.text.pieces_of(self)
        extracts = torch.repeat_interleave(text.counts.view(batch.mask.shape).sum(1))
        is_stated = (text.values[..., VALUE] >= 0).int()
        cued = has_cues(is_stated.new_zeros(len(batch), ROWS).index_add_(0, extracts, is_stated)).nonzero()[:, 0]
        pairs = compare_cues(self._cues_of(batch, cued), batch.mask[cued])
        telling = pairs.precedes.flatten(1).any(1).nonzero()[:, 0]
        return _Cued(*(each.index_select(0, telling) for each in (cued, *pairs)))

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        cued = host_features.by_expert.get(self.name)
        return isinstance(cued, _Cued) and not len(cued.extracts)

    def prefer(self, batch: Batch, tables: Tables) -> Contextual:
        mask = batch.mask
        if not mask.numel():
            return soft_constraint(torch.zeros_like(tables.before))
        cued = None if batch.host_features is None else batch.host_features.by_expert.get(self.name)
        if cued is None and mask.is_cpu and can_read(mask):  # picking texts would make the host wait for a GPU
            cued = self._host_features(batch)
        if not isinstance(cued, _Cued):
            return soft_constraint(
                self._costs(compare_cues(self._cues_of(batch), mask), chance_of_opening(tables, mask))
            )
        opening = chance_of_opening(tables.of_extracts(cued.extracts), mask[cued.extracts])
        costs = self._costs(CuePairs(cued.kind, cued.precedes, cued.binds, cued.traits), opening)
        return soft_constraint_on(cued.extracts, costs, len(batch))

    def _costs(self, pairs: CuePairs, opening: Tensor) -> Tensor:
        """Return what v costs before u, `[B, n, n]`, given the `[B, n]` chances of opening."""
        traits = torch.cat([pairs.traits, opening[:, :, None, None].expand(-1, -1, KINDS, 1)], 3)
        hidden = (self.of_traits(traits.to(self.of_kind.dtype)) + self.of_kind).relu()
        as_earlier, as_later = self.trust(hidden).unbind(3)
        learned = softplus(as_earlier.gather(2, pairs.kind) + as_later.gather(2, pairs.kind).mT)
        return learned.masked_fill(pairs.binds, _BINDING).where(pairs.precedes, 0)

    def _cues_of(self, batch: Batch, extracts: Tensor | slice = slice(None)) -> Tensor:
        """Return `[B, n, ROWS, 2]` for these extracts, with -1 in padding."""
        text = batch.text.pieces_of(self)
        with_none = torch.cat([text.values.new_full((1, ROWS, 2), -1), text.values])
        rows = (text.counts.cumsum(0) * text.counts).view(batch.document.shape)[extracts]
        return with_none.index_select(0, rows.flatten()).view(*rows.shape, ROWS, 2)
