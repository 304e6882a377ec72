"""For training a summariser: a reward for its generations, batches for it, and sentence vectors from its tokens."""

from .collation import ExtractorBatch, ExtractorCollator
from .pooling import pool_sentences, sentence_ids
from .reward import CoherenceReward, Verdict
from .verl import compute_score

__all__ = [
    "CoherenceReward",
    "ExtractorBatch",
    "ExtractorCollator",
    "Verdict",
    "compute_score",
    "pool_sentences",
    "sentence_ids",
]
