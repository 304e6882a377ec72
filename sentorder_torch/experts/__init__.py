"""Experts turn a batch into preferences. Five are from the 2005 paper, three from the 2006 one, three learned."""

from .base import Expert
from .centroid import Centroid
from .chronological import Chronological
from .learned import Before, Covers, Follows
from .moving_centroid import MovingCentroid
from .nearest_neighbour import NearestNeighbour
from .precedent import Precedent
from .probabilistic import Probabilistic
from .succedent import Succedent
from .topical import Topical

__all__ = [
    "Before",
    "Centroid",
    "Chronological",
    "Covers",
    "Expert",
    "Follows",
    "MovingCentroid",
    "NearestNeighbour",
    "Precedent",
    "Probabilistic",
    "Succedent",
    "Topical",
]
