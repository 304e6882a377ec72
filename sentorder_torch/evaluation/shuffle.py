"""Shuffling a corpus record, so that its stored order no longer gives the answer away."""

import random
from typing import Any

from ..errors import located
from ..extract import inverse
from ..io.reader import Record
from ..record import parse_order, parse_orders


def shuffled(record: Record, shuffler: random.Random) -> Record:
    """The record with its sentences in a uniformly random order, and the answer in `references`.

    Every field that indexes the sentences is renumbered, and so means what it meant.
    """
    extract, fields = record.extract(), dict(record.fields)
    count = len(extract)
    order = shuffler.sample(range(count), count)
    new_index = inverse(order)

    def renumbered(value: Any) -> Any:
        return new_index[int(value)] if isinstance(value, int | float) else list(map(renumbered, value))

    with located(record.place):
        parse_orders(fields, "permutations", count)
        if fields.get("order") is not None:
            parse_order("order", fields["order"], count)
    fields["sentences"] = [fields["sentences"][old] for old in order]
    fields["references"] = extract.right_orders
    for name in ("references", "permutations", "order", "before", "first", "last"):
        if fields.get(name) is not None:
            fields[name] = renumbered(fields[name])
    return Record(fields, record.place)
