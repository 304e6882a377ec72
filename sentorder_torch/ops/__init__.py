"""Tensors in, tensors out: preferences and the decoder. Nothing here knows of text."""

from .decode import greedy
from .preferences import Contextual, Pairwise

__all__ = ["Contextual", "Pairwise", "greedy"]
