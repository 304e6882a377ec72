"""The expert that keeps the sentences of each topic in one block."""

import torch
from torch import Tensor

from ..data.batch import Batch
from ..errors import InputError
from ..networks import Network, Tables
from ..ops.padding import can_read
from ..ops.preferences import Contextual
from .learned import NetworkExpert, first_place_logits, soft_constraint, soft_constraint_on

_HIGHEST_COST = 9.0
"""In log-odds, of placing a sentence while one of an earlier topic waits. It must hold back even a clear opener."""
_FEWEST_SENTENCES = 4
_SIZE_BONUS = 0.5
"""Times the log of a group's size, so that of two groups that read as equally early, the larger comes first."""


class Topics(NetworkExpert, name="topics"):
    """Groups the sentences that are of one text, ranks the groups, and has each wait for those before it.

    Links between neighbours would not do. Either block could then come first, and the consensus of the two
    orders interleaves them.
    """

    needs = "sentences on several topics"
    parting: Tensor
    """`[2]`: the `together` logit below which two groups begin to cost something, and that at which they cost most."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.register_buffer("parting", torch.tensor([0.5, -1.5]))

    def prefer(self, batch: Batch, tables: Tables) -> Contextual:
        if tables.coherence_logits is None:
            raise InputError(
                "the expert topics needs the network of a built-in model, which knows what belongs together"
            )
        together = tables.coherence_logits.together.detach()
        mask = batch.mask
        if not (together.is_cpu and can_read(together)):  # picking texts would make the host wait for a GPU
            return soft_constraint(self._costs(together, first_place_logits(tables, mask), mask))
        shortfall = (self.parting[0] - together).clamp_(min=0).nan_to_num_()
        shortfall.diagonal(0, 1, 2).zero_()
        weights = mask.to(shortfall)[:, None]  # as a product, it is several times as fast as with a mask of pairs
        mixed = ((weights @ shortfall) * weights).sum((1, 2)).nonzero()[:, 0]
        if not len(mixed):
            return soft_constraint(torch.zeros_like(together))
        earliness = first_place_logits(tables.of_extracts(mixed), mask[mixed])
        return soft_constraint_on(mixed, self._costs(together[mixed], earliness, mask[mixed]), len(batch))

    def _costs(self, together: Tensor, earliness: Tensor, mask: Tensor) -> Tensor:
        """Return `[B, n, n]` costs, from `[B, n, n]` logits, `[B, n]` logits of coming first, and a `[B, n]` mask."""
        mask = mask & (mask.sum(1, keepdim=True) >= _FEWEST_SENTENCES)
        others = mask[:, :, None] & mask[:, None] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        itself = torch.eye(together.shape[1], dtype=together.dtype, device=together.device)
        together = together.where(others, 0)
        # A sentence's group is those that it is closer to than to the average one, and that agree with it on the rest.
        affinity = (together - together.sum(2, keepdim=True) / others.sum(2, keepdim=True).clamp(min=1)).where(
            others, 0
        )
        affinity = affinity.tanh() + itself
        group = (4 * affinity @ affinity.mT).sigmoid().where(others, 0) + itself
        size = group.sum(2, keepdim=True)
        share = group / size
        between = (share @ together @ share.mT) / (share @ others.to(share) @ share.mT).clamp(min=1e-6)
        begin, full = self.parting.to(between)
        apart = ((between.maximum(together - 1) - begin) / (full - begin)).clamp(0, 1) * (size - 1).clamp(0, 1)
        rank = share @ earliness[:, :, None].to(share) + _SIZE_BONUS * size.log()
        return torch.where(others & (rank > rank.mT), _HIGHEST_COST * apart.minimum(apart.mT), 0)
