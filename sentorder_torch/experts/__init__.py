"""Experts turn a batch into preferences. Five are from the 2005 paper, three from the 2006 one, and six learned."""

from .base import Expert
from .bollegala2005 import Chronological, Precedent, Succedent, Topical
from .bromberg2006 import Centroid, MovingCentroid, NearestNeighbour
from .cues import Cues
from .dates import Dates
from .learned import Before, Covers, Follows
from .probabilistic import Probabilistic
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
