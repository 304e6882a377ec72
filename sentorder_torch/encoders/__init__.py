"""Sentences to cosine similarities."""

from .base import Encoder, Similarities
from .lsa import LSA
from .pretrained import SentenceTransformer, Vectors
from .terms import Terms

__all__ = ["LSA", "Encoder", "SentenceTransformer", "Similarities", "Terms", "Vectors"]
