"""Compare systems, ours or any other, on a corpus: how they order, repair and score texts."""

from .evaluation.coherence.comparing import compare
from .evaluation.coherence.ratings import ratings
from .evaluation.editing import insertion, repair
from .evaluation.evaluating import evaluate
from .evaluation.folds import CrossValidation
from .evaluation.grades import grade_distribution, kendalls_w
from .evaluation.protocols import discrimination, lead, ordering
from .evaluation.reports.report import Report, Reports
from .io.readers.inputs import read_corpus

__all__ = [
    "CrossValidation",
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
