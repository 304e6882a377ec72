"""`sentorder summarize`"""

from functools import partial
from typing import Annotated

import typer

from ..jobs.job import Job
from .console import importing_quickly
from .jobs import job_options, run_and_report
from .options import grouped


@grouped(job=job_options, without=("sources", "min_similarity"))
def summarize(
    job: Job,
    words: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most words; two Chinese or Japanese characters are one. [default: 200]"),
    ] = None,
    sentences: Annotated[int | None, typer.Option(metavar="N", help="The most sentences, in place of --words.")] = None,
    query: Annotated[str | None, typer.Option(metavar="TEXT", help="A question to steer every summary to.")] = None,
    query_field: Annotated[
        str, typer.Option(metavar="NAME", help="The field with a record's own question, if it has one.")
    ] = "query",
    resolve_dates: Annotated[
        bool,
        typer.Option("--resolve-dates", help='Follow "yesterday" and its like with the date, where it is certain.'),
    ] = False,
) -> None:
    """Summarise a folder of articles, or the "documents" of each record. Records gain "summary" and "selected".

    Example: sentorder summarize articles --words 100

    Example: sentorder summarize clusters.jsonl -o summaries.jsonl --sentences 5 --keep id
    """
    with importing_quickly():
        from ..jobs.running import summarize_files

    work = partial(
        summarize_files,
        words=words,
        sentences=sentences,
        query=query,
        query_field=query_field,
        resolve_dates=resolve_dates,
    )
    run_and_report(work, job, doing="Summarising", done="Summarised")
