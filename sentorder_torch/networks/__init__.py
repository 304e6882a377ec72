"""Learned networks, which are internal to the package. Each reads a batch once, and gives `Tables` of logits."""

from .base import Network, Tables
from .lexical import Lexical
from .pair_reader import PairReader
from .transformer import Transformer

__all__ = ["Lexical", "Network", "PairReader", "Tables", "Transformer"]
