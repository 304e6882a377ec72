"""Learned networks. Each reads a batch once, and gives the tables of three experts."""

from .base import Network, Tables
from .lexical.network import Lexical
from .pretrained.transformer import Transformer

__all__ = ["Lexical", "Network", "Tables", "Transformer"]
