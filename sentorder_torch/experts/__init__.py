"""Experts turn a batch into preferences. Five are from the 2005 paper, three from the 2006 one, and six learned."""

from .base import Expert
from .centroid import Centroid
from .chronological import Chronological
from .cues import Cues
from .dates import Dates
from .learned import Before, Covers, Follows
from .moving_centroid import MovingCentroid
from .nearest_neighbour import NearestNeighbour
from .precedent import Precedent
from .probabilistic import Probabilistic
from .succedent import Succedent
from .topical import Topical
from .topics import Topics

__all__ = [
    "Before",
    "Centroid",
    "Chronological",
    "Covers",
    "Cues",
    "Dates",
    "Expert",
    "Follows",
    "MovingCentroid",
    "NearestNeighbour",
    "Precedent",
    "Probabilistic",
    "Succedent",
    "Topical",
    "Topics",
]
