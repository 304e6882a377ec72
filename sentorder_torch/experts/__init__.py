"""Experts turn a batch into preferences. Five are from Bollegala et al. 2005, and three from Bromberg 2006."""

from .base import Expert
from .centroid import Centroid
from .chronological import Chronological
from .moving_centroid import MovingCentroid
from .nearest_neighbour import NearestNeighbour
from .precedent import Precedent
from .probabilistic import Probabilistic
from .succedent import Succedent
from .topical import Topical

__all__ = [
    "Centroid",
    "Chronological",
    "Expert",
    "MovingCentroid",
    "NearestNeighbour",
    "Precedent",
    "Probabilistic",
    "Succedent",
    "Topical",
]
