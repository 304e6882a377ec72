"""`sentorder join`"""

import sys
from functools import reduce
from typing import Annotated

import typer

from ..jobs import parts
from ..jobs.job import Counts


def join(output: Annotated[str, typer.Argument(metavar="OUTPUT", help="What the ranks were given as -o.")]) -> None:
    """Join the parts that shards or torchrun's ranks wrote, into the file that one process would have written.

    Example: sentorder join ordered.jsonl
    """
    receipts = parts.join(output)
    done, rejected, _ = reduce(Counts.plus, (each["counts"] for each in receipts), Counts())
    print(f"Joined {len(receipts)} parts into {output}: {done:,} records done, {rejected:,} rejected.", file=sys.stderr)
