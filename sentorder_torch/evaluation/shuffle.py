"""Shuffling a corpus record, so that its stored order no longer gives the answer away."""

import random
from typing import Any, Literal

from ..errors import located
from ..extract import Extract, inverse
from ..io.record import Record
from ..record import SENTENCE_KEYS, parse_order
from .rivals import drawn_rivals, own_rivals

_BLIND_FIELDS = ("id", "documents", "sentences", "first", "last", "before")

Permutations = int | Literal["own"] | None


class Shuffler:
    """Shuffles as the benchmarks do with the same seed.

    With `permutations`, the record's own or that many drawn ones are listed with the original hidden among them.
    """

    def __init__(self, seed: int, permutations: Permutations = None) -> None:
        self.permutations = permutations
        self.sentence_chance, self.rival_chance = random.Random(seed), random.Random(f"{seed} permutations")
        self.hiding_chance = random.Random(f"{seed} hiding")

    def shuffled(self, record: Record, extract: Extract) -> tuple[Record, list[str]]:
        """The record and its texts in a uniformly random order, with the answer in `references`."""
        fields = record.exact_fields()
        order = self.sentence_chance.sample(range(len(extract)), len(extract))
        new_index = inverse(order)

        def renumbered(value: Any) -> Any:
            return new_index[int(value)] if isinstance(value, int | float) else list(map(renumbered, value))

        indexing = {name: record.fields.get(name) for name in ("permutations", "order", "before", "first", "last")}
        indexing["references"] = extract.right_orders
        if indexing["order"] is not None:
            with located(record.place):
                parse_order("order", indexing["order"], len(extract))
        if self.permutations is not None:
            rivals = (
                own_rivals(extract)
                if self.permutations == "own"
                else drawn_rivals(extract, self.permutations, self.rival_chance)
            )
            indexing["permutations"] = self.hiding_chance.sample([extract.right_orders[0], *rivals], len(rivals) + 1)
        fields["sentences"] = [fields["sentences"][old] for old in order]
        fields |= {name: renumbered(value) for name, value in indexing.items() if value is not None}
        return Record(fields, record.place), [extract.sentences[old] for old in order]

    def blind(self, shuffled: Record) -> Record:
        """Only what a system needs. Any other field, such as the text as one paragraph, may hold the answer."""
        names = _BLIND_FIELDS + ("permutations",) * (self.permutations is not None)
        fields = {name: shuffled.fields[name] for name in names if name in shuffled.fields}
        fields["sentences"] = [
            {key: value for key, value in item.items() if key in SENTENCE_KEYS} if isinstance(item, dict) else item
            for item in fields["sentences"]
        ]
        return Record(fields, shuffled.place)
