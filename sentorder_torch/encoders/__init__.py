"""Sentences to cosine similarities."""

from .base import Encoder, Similarities
from .lsa import LSA
from .terms import Terms

__all__ = ["LSA", "Encoder", "Similarities", "Terms"]
