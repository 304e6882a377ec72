"""For a summariser that emits strings: a reward for its generations, and sentence vectors from its token states."""

from .pooling import pool_sentences, sentence_ids
from .reward import CoherenceReward, Verdict
from .verl import compute_score

__all__ = ["CoherenceReward", "Verdict", "compute_score", "pool_sentences", "sentence_ids"]
