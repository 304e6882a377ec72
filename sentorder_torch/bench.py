"""Compare ordering systems, ours or any other, on a corpus."""

from .evaluation.folds import CrossValidation
from .evaluation.grades import grade_distribution, kendalls_w
from .evaluation.protocols import discrimination, lead, ordering
from .evaluation.reports.report import Report
from .io.readers.inputs import read_corpus

__all__ = [
    "CrossValidation",
    "Report",
    "discrimination",
    "grade_distribution",
    "kendalls_w",
    "lead",
    "ordering",
    "read_corpus",
]
