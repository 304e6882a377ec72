"""`sentorder join`"""

import sys
from functools import reduce
from typing import Annotated

import typer

from ..jobs.journal import Counts
from ..jobs.parts import join_parts


def join(output: Annotated[str, typer.Argument(metavar="OUTPUT", help="What the ranks were given as -o.")]) -> None:
    """Join the parts that shards or torchrun's ranks wrote, into the file that one process would have written.

    Example: sentorder join ordered.jsonl
    """
    counts = join_parts(output)
    done, rejected, _ = reduce(Counts.plus, counts)
    print(f"Joined {len(counts)} parts into {output}: {done:,} records done, {rejected:,} rejected.", file=sys.stderr)
