"""`sentorder score`"""

from functools import partial
from typing import Annotated

import typer

from ..jobs.job import Job
from .console import importing_quickly
from .jobs import job_options, run_and_report
from .options import Method, grouped


@grouped(job=job_options)
def score(
    job: Job,
    method: Method = None,
    each_permutation: Annotated[
        bool, typer.Option("--each-permutation", help='Also add "scores", one for each permutation.')
    ] = False,
) -> None:
    """Score each text, in its "order" if it has one; by default from 0 to 1. Text in gives a score a line.

    Example: sentorder score summaries.jsonl --field summary
    """
    with importing_quickly():
        from ..jobs.running import score_files

    work = partial(score_files, method=method, each_permutation=each_permutation)
    run_and_report(work, job, doing="Scoring", done="Scored")
