"""Experts turn a batch into preferences. These are the five of Bollegala, Okazaki and Ishizuka 2005."""

from .base import Expert
from .chronological import Chronological
from .precedent import Precedent
from .probabilistic import Probabilistic
from .succedent import Succedent
from .topical import Topical

__all__ = ["Chronological", "Expert", "Precedent", "Probabilistic", "Succedent", "Topical"]
