"""`sentorder score`"""

from typing import TYPE_CHECKING, Annotated

import typer

from ..jobs.job import Job
from .groups import grouped
from .jobs import job_options, run
from .options import Method

if TYPE_CHECKING:
    from ..jobs.tasks import Task
    from ..models.orderer import Orderer


@grouped(job=job_options)
def score(
    job: Job,
    method: Method = None,
    each_permutation: Annotated[
        bool, typer.Option("--each-permutation", help='Also add "scores", one for each permutation.')
    ] = False,
) -> None:
    """Score each text, in its "order" if it has one; higher is more coherent. Text in gives a score a line.

    Example: sentorder score summaries.jsonl --model lsa-model --method 1A
    """

    def task(orderer: "Orderer") -> "Task":
        from ..jobs.tasks import Scoring

        return Scoring(orderer, method, each_permutation, job.prefix)

    run("score", job, task, {"method": method, "each_permutation": each_permutation})
