"""Shuffling a corpus record, so that its stored order no longer gives the answer away."""

import random
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from ..data.extract import Extract
from ..data.fields import CONSTRAINT_KEYS, DOCUMENT_KEYS, SENTENCE_KEYS, STRUCTURE_KEYS
from ..data.permutations import drawn_rivals, own_rivals
from ..data.values import parse_order
from ..errors import located
from ..text import spacing
from .record import Record

Permutations = int | Literal["own"] | None


def random_order(text: Extract, drop_title: bool, chance: random.Random) -> list[int]:
    """Return an order drawn uniformly. It may be the right one, since ruling that out would tell a system something."""
    dropped = text.right_orders[0][:1] if drop_title else ()
    kept = [index for index in range(len(text)) if index not in dropped]
    return chance.sample(kept, len(kept))


class Shuffler:
    """Shuffles as the benchmarks do with the same seed.

    With `permutations`, the record's own or that many drawn ones are listed with the original hidden among them.
    """

    def __init__(self, seed: int, permutations: Permutations, drop_title: bool) -> None:
        self.permutations, self.drop_title = permutations, drop_title
        self.sentence_chance, self.rival_chance = random.Random(seed), random.Random(f"{seed} permutations")
        self.hiding_chance = random.Random(f"{seed} hiding")
        self.rivals_listed = self.texts = self.texts_in_source_order = 0

    def shuffled(self, record: Record, extract: Extract) -> tuple[Record, Extract]:
        """Return the record and its extract in a random order, with the answer in `references`."""
        order = random_order(extract, self.drop_title, self.sentence_chance)
        new, new_index = extract.rearranged(order), {old: new for new, old in enumerate(order)}
        self.texts += len(extract) > 2
        self.texts_in_source_order += _is_in_source_order(extract)
        stated = {name: value for name, value in record.fields.items() if value is not None}
        fields = record.exact_fields()
        fields |= {"sentences": [fields["sentences"][old] for old in order], "references": new.references}
        fields |= {name: end for name, end in zip(("first", "last"), new.ends, strict=True) if name in stated}
        if "before" in stated:
            fields["before"] = [[new_index[u], new_index[v]] for u, v in stated["before"] if {u, v} <= new_index.keys()]
        if "order" in stated:
            with located(record.place):
                fields["order"] = [
                    new_index[old] for old in parse_order("order", stated["order"], len(extract)) if old in new_index
                ]
        if self.permutations is not None:
            fields["permutations"] = self._candidates(new, self.permutations)
        elif "permutations" in stated:
            fields["permutations"] = new.permutations
        types = record.types and {name: type for name, type in record.types.items() if name not in STRUCTURE_KEYS}
        return Record(fields, record.place, schema=record.schema, types=types), new

    def _candidates(self, text: Extract, count: int | Literal["own"]) -> list[Sequence[int]]:
        """Return the rivals with the original hidden among them; or nothing, if it would stand alone."""
        rivals = own_rivals(text) if count == "own" else drawn_rivals(text, count, self.rival_chance)
        self.rivals_listed += len(rivals)
        return self.hiding_chance.sample([text.right_orders[0], *rivals], len(rivals) + 1) if rivals else []

    def blind(self, shuffled: Record) -> Record:
        """Keep only the fields that a system needs. Any other, such as the text as a paragraph, may hold the answer."""
        # Rivals need not obey the constraints, which would then single the original out.
        names = ("id", "documents", "sentences", *(CONSTRAINT_KEYS if self.permutations is None else ["permutations"]))
        fields = {name: shuffled.fields[name] for name in names if name in shuffled.fields}
        for name, keys in (("sentences", SENTENCE_KEYS), ("documents", DOCUMENT_KEYS)):
            if fields.get(name) is not None:
                fields[name] = [
                    _only(item, keys if "sentences" in item else keys | {"text"}) if isinstance(item, dict) else item
                    for item in fields[name]
                ]
        return Record(fields, shuffled.place)


def _only(item: dict[str, object], keys: frozenset[str]) -> dict[str, object]:
    return {key: value for key, value in item.items() if key in keys}


def unwrapped(record: Record) -> Record:
    """Join each sentence's lines. Where they broke shows the column at which it began, and so what came before it."""
    texts = record.fields.get("sentences")
    if not isinstance(texts, list) or not any(isinstance(each, str) and "\n" in each for each in texts):
        return record
    joined = [spacing.unwrapped(each) if isinstance(each, str) else each for each in texts]
    return replace(record, fields=record.fields | {"sentences": joined}, line=None, arrow_row=None)


def _is_in_source_order(text: Extract) -> bool:
    places = [text.origins[index][:2] for index in text.right_orders[0]] if text.origins else []
    return len(places) > 2 and places[0][0] == places[-1][0] and places == sorted(set(places))
