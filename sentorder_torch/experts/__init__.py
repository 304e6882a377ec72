"""Experts turn a batch into preferences. Five are from the 2005 paper, three from the 2006 one, and six learned."""

from . import cues, dates, learned, topics  # noqa: F401 (registers them, so that saved models can name them)
from .base import Expert
from .bollegala2005 import Chronological, Precedent, Succedent, Topical
from .bromberg2006 import Centroid, MovingCentroid, NearestNeighbour
from .probabilistic import Probabilistic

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
