"""Finding the words that the sentences of a text share."""

from typing import NamedTuple

import torch
from torch import Tensor

from ...ops.hashes import keyed_by_extract

MOST_SENTENCES = 32  # a word in more says little, and its pairs would grow as n squared


class Mentions(NamedTuple):
    """The M mentions of shared stems among T pieces, and the P pairs that they form."""

    pieces: Tensor
    """`[M]`: each sentence's first piece with a stem that another sentence of its text has too."""
    spread: Tensor
    """`[M]`: in how many sentences that stem is."""
    earlier: Tensor
    """`[P]`: with `later`, every ordered pair of mentions of one stem, as indices into `pieces`."""
    later: Tensor
    all_spreads: Tensor
    """`[T]`: `spread` for every piece; 0 for those that are not wanted."""


def find_mentions(stems: Tensor, wanted: Tensor, sentence: Tensor, size: int, width: int) -> Mentions:
    """Find the stems that are in several sentences of one extract, among `size` extracts of `width` sentences.

    Args:
        stems: `[T]` hashes.
        wanted: `[T]` bool, true for the pieces that can be mentions.
        sentence: `[T]`, ascending: the row of each piece among all the sentences.
    """
    pieces = wanted.nonzero()[:, 0]
    keys, by_key = keyed_by_extract(stems[pieces], sentence[pieces] // width, size).sort(stable=True)
    pieces = pieces[by_key]
    opens_group = _changes(keys)
    group = opens_group.cumsum(0) - 1
    opens_sentence = opens_group | _changes(sentence[pieces])
    spread = torch.zeros_like(group).index_add_(0, group, opens_sentence.long())[group]
    all_spreads = torch.zeros_like(stems).index_copy_(0, pieces, spread)

    kept = (opens_sentence & (spread > 1) & (spread <= MOST_SENTENCES)).nonzero()[:, 0]
    pieces = pieces[kept]
    spread = spread[kept]
    mention = torch.arange(len(pieces), device=stems.device)
    group_start = mention.where(opens_group[kept], 0).cummax(0).values
    earlier = torch.repeat_interleave(spread - 1)
    turn = torch.arange(len(earlier), device=stems.device) - ((spread - 1).cumsum(0) - spread + 1)[earlier]
    later = group_start[earlier] + turn
    return Mentions(pieces, spread, earlier, later + (later >= earlier), all_spreads)


def _changes(values: Tensor) -> Tensor:
    changes = values != values.roll(1)
    changes[:1] = True
    return changes
