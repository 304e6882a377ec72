"""`sentorder order`"""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import typer

from ..io.formats.markdown import markdown_in_folders
from ..jobs.job import Job
from .console import importing_quickly
from .jobs import job_options, model_to_revise, run_and_report
from .options import Decoder, grouped


@grouped(job=job_options)
def order(
    job: Job,
    decoder: Decoder = None,
    seed: Annotated[int, typer.Option(help="For the samples behind consensus and the confidence.")] = 0,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="C", help="Keep the input order below this confidence; 0.5 is chance.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show which experts decided each place, and by how much.")
    ] = False,
    keep_source_order: Annotated[
        bool | None,
        typer.Option(
            "--keep-source-order/--no-keep-source-order",
            help="Never reverse two sentences of one document.",
            show_default="the model's setting",
        ),
    ] = None,
    keep_date_order: Annotated[
        bool | None,
        typer.Option(
            "--keep-date-order/--no-keep-date-order",
            help="Never put a sentence before one with an earlier date.",
            show_default="the model's setting",
        ),
    ] = None,
    backend: Annotated[
        Literal["auto", "torch", "numba", "triton"], typer.Option(help="auto takes the fused kernel for the device.")
    ] = "auto",
    repair: Annotated[
        bool, typer.Option("--repair", help="Trust the input order, and make only the moves that the model is sure of.")
    ] = False,
    boldness: Annotated[
        float | None,
        typer.Option(
            metavar="B", help="How readily --repair moves a sentence, from 0 to 1.", show_default="the model's own"
        ),
    ] = None,
    unit: Annotated[
        Literal["sentence", "paragraph"],
        typer.Option(
            help="In Markdown or plain prose, what moves: sentences in a paragraph, or paragraphs in a section."
        ),
    ] = "sentence",
    diff: Annotated[
        bool, typer.Option("--diff", help="For Markdown or plain prose, write a unified diff in place of the text.")
    ] = False,
) -> None:
    """Order each extract. Records gain "order", "ordered" and "confidence"; text in gives text out.

    Example: sentorder order extracts.jsonl -o ordered.jsonl --min-confidence 0.7

    Example: sentorder order draft.md --repair --diff
    """
    with importing_quickly():
        from ..jobs.running import order_files

    work = partial(
        order_files,
        keep_source_order=keep_source_order,
        keep_date_order=keep_date_order,
        decoder=decoder,
        seed=seed,
        min_confidence=min_confidence,
        explain=explain,
        backend=backend,
        repair=repair,
        boldness=boldness,
        unit=unit,
        diff=diff,
    )
    if repair and not job.model:
        job = replace(job, model=model_to_revise(markdown_in_folders(job.inputs) if diff else job.inputs))
    run_and_report(work, job, doing="Ordering", done="Ordered")
