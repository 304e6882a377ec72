"""Learned networks. Each reads a batch once, and gives the tables of three experts."""

from .base import Network
from .lexical.network import Lexical
from .pairs import Tables
from .pretrained.pair_reader import PairReader
from .pretrained.transformer import Transformer

__all__ = ["Lexical", "Network", "PairReader", "Tables", "Transformer"]
