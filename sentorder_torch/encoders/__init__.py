"""Sentences to cosine similarities."""

from .base import Encoder, Similarities
from .terms import Terms

__all__ = ["Encoder", "Similarities", "Terms"]
