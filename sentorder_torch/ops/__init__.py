"""Tensors in, tensors out: preferences, decoders and the likelihood. Nothing here knows of text."""

from .beam_search import beam, top_k
from .consensus_search import consensus
from .exact_search import exact
from .greedy_search import greedy
from .likelihood import log_prob, sample, sample_with_log_prob, soft_ranks
from .preferences import Contextual, Pairwise
from .selection import select

__all__ = [
    "Contextual",
    "Pairwise",
    "beam",
    "consensus",
    "exact",
    "greedy",
    "log_prob",
    "sample",
    "sample_with_log_prob",
    "select",
    "soft_ranks",
    "top_k",
]
