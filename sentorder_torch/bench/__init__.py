"""Compare systems, ours or any other, on a corpus: how they order, repair and score texts."""

from ..io.corpora import read_corpus
from .compare_systems import compare
from .editing import insertion, repair
from .entity_graph import EntityGraph
from .human_ratings import ratings
from .language_model import LanguageModel
from .predictions import evaluate
from .protocols import discrimination, lead, ordering
from .report import Report, Reports
from .statistics import grade_distribution, kendalls_w
from .systems import CrossValidation

__all__ = [
    "CrossValidation",
    "EntityGraph",
    "LanguageModel",
    "Report",
    "Reports",
    "compare",
    "discrimination",
    "evaluate",
    "grade_distribution",
    "insertion",
    "kendalls_w",
    "lead",
    "ordering",
    "ratings",
    "read_corpus",
    "repair",
]
