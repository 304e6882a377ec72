"""Reading a long text in windows, so that its time grows with its length, and no text is too long to judge."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

import torch

from ..data.batch import Batch
from ..data.extract import Extract
from ..models.ensemble import Ensemble
from ..networks.coherence import CoherenceFeatures
from ..ops.padding import padded

LONGEST_WHOLE = 128
_WINDOW = 64


def windows(length: int) -> list[range]:
    """Cut a text's places into runs of like size. Neighbouring runs share one, so that every join is read.

    >>> windows(100), windows(129)
    ([range(0, 100)], [range(0, 44), range(43, 86), range(85, 129)])
    """
    count = 1 if length <= LONGEST_WHOLE else -(-length // _WINDOW)
    ends = [round((length - 1) * number / count) for number in range(count + 1)]
    return [range(first, last + 1) for first, last in pairwise(ends)]


def checked_in_windows(ensemble: Ensemble, extract: Extract) -> Extract:
    """Do as `Ensemble.check` does, but for each window."""
    if len(extract) <= LONGEST_WHOLE:
        return ensemble.check(extract)
    for window in windows(len(extract)):
        ensemble.check(extract.sentences[window.start : window.stop])
    return extract


def each_window(batch: Batch, orders: Sequence[Sequence[int]]) -> Iterator[tuple[Batch, Sequence[range]]]:
    """Yield the first window of each text in its order, then the second, and so on, with the places that they hold.

    A text with fewer windows than another has empty ones.
    """
    for places in zip_longest(*(windows(len(order)) for order in orders), fillvalue=range(0)):
        picked = padded([order[own.start : own.stop] for order, own in zip(orders, places, strict=True)])
        yield batch.narrow(picked.to(batch.device), check_values=False), places


def as_continuation(features: CoherenceFeatures) -> CoherenceFeatures:
    """The first sentence of a later window need not stand alone."""
    log_probs = [each._replace(stands_alone=torch.zeros_like(each.stands_alone)) for each in features.log_probs]
    return features._replace(log_probs=log_probs)
