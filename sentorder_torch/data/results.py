"""What ordering, repair, insertion, summarising and checking give back."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..text.spacing import spaces_every_sentence
from ..text.spelling import joined

Reason = Literal["experts", "tie", "lookahead", "constraint", "last", "unsure", "kept"]
Fault = Literal[
    "misplaced", "foreign", "repeat", "opening", "join", "dateline", "relative-date", "short-name", "parted"
]


@dataclass(frozen=True, slots=True)
class Step:
    """Why one sentence was placed. Sentences are named by their input index.

    Attributes:
        reason: the `"experts"` preferred it to the runner-up; it was a `"tie"`, settled by input order; the runner-up
            was ahead at this step, but the decoder's `"lookahead"` chose for the whole order; a `"constraint"` left
            no other candidate; it was the `"last"` one; the model was too `"unsure"` to change the input order; or
            the runner-up was ahead, but repair `"kept"` the input order.
        margins: by expert, how far it preferred this sentence to the runner-up, times its weight.
        held_back: a sentence that the experts preferred, but a constraint, source order or a date made wait.
    """

    index: int
    reason: Reason
    runner_up: int | None
    margins: dict[str, float]
    held_back: int | None


@dataclass(frozen=True, slots=True)
class Found:
    """Where in the sources a sentence or passage begins. `similarity` is 1 if it is there word for word."""

    doc: str
    index: int
    similarity: float


@dataclass(frozen=True, slots=True)
class Move:
    """One step of a repair: the sentence with input `index` left the place `source` for the place `target`.

    Attributes:
        gain: the natural log of how many times likelier the model finds the text for it. The moves that sort a long
            list share their gain equally.
        forced: a constraint asked for it, whatever its gain.
    """

    index: int
    source: int
    target: int
    gain: float
    forced: bool = False

    def shifted(self, places: int) -> "Move":
        """Return the same move in a text that has this many more sentences at its start."""
        return Move(self.index + places, self.source + places, self.target + places, self.gain, self.forced)


class Given(NamedTuple):
    """The form that a text came in, if it was not a list of strings or a record."""

    items: tuple[Any, ...] | None = None
    """The passages, in input order."""
    gaps: tuple[str, ...] | None = None
    """The space that stood between the sentences of a string, or that parts passages."""


class _Arranged:
    """Gives ordered sentences back in the form that they came in."""

    __slots__ = ()
    order: list[int]
    sentences: list[str]
    given: Given | None

    @property
    def text(self) -> str:
        """The sentences as one string. A string's line breaks stay where they were, and a blank line parts passages."""
        _, gaps = self.given or Given()
        if gaps is not None and self.order == list(range(len(gaps) + 1)):
            return "".join(map(str.__add__, self.sentences, [*gaps, ""]))
        as_given = [sentence for _, sentence in sorted(zip(self.order, self.sentences, strict=True))]
        is_spaced = spaces_every_sentence(as_given, gaps or ())
        if gaps and len(self.order) > len(gaps) + 1:  # an inserted sentence goes on from the one before it
            usual = gaps[0] if len(set(gaps)) == 1 else " "
            gaps = tuple(gaps[index - 1] if 0 < index <= len(gaps) else usual for index in self.order[1:])
        return joined(self.sentences, gaps or [" "] * (len(self.order) - 1), is_spaced)

    @property
    def items(self) -> list[Any]:
        """The very objects that were given as passages, in order; for any other text, its sentences."""
        items, _ = self.given or Given()
        return list(self.sentences) if items is None else [items[index] for index in self.order]


@dataclass(frozen=True, slots=True)
class Result(_Arranged):
    """`order` lists input indices from first to last, and `sentences` their texts.

    `confidence` is the share of sentence pairs that the model's order can be expected to have the right way round:
    0.5 is chance. It is None for a model that was not calibrated. Given `sources`, `found_in` has an entry for each
    input sentence, which is None if it was not found. A repair lists its `moves` in turn. Under
    `on_error="keep"`, `error` says why a text was left as it came.
    """

    order: list[int]
    sentences: list[str]
    confidence: float | None = None
    explanation: list[Step] | None = None
    found_in: list[Found | None] | None = None
    moves: list[Move] | None = None
    error: str | None = None
    given: Given | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Insertion(_Arranged):
    """A text with new sentences in it. `order` counts the text's own sentences first, and then the new ones.

    Attributes:
        places: where each new sentence is in `sentences`.
        confidences: the chance, from 0 to 1, that each of those places is the right one.
        error: under `on_error="keep"`, why nothing was inserted.
    """

    order: list[int]
    sentences: list[str]
    places: list[int]
    confidences: list[float]
    error: str | None = None
    given: Given | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Selected:
    """A sentence as a summary has it, with the id of its document and its place there, from 0."""

    text: str
    doc: str
    index: int


@dataclass(frozen=True, slots=True)
class Summary:
    """An extractive summary.

    Attributes:
        text: with a blank line between paragraphs. It is empty if no sentence fits the budget.
        selected: its sentences, first to last.
        error: under `on_error="keep"`, why there is no summary.
    """

    text: str
    selected: list[Selected]
    error: str | None = None

    @property
    def sentences(self) -> list[str]:
        return [each.text for each in self.selected]


@dataclass(frozen=True, slots=True)
class Finding:
    """What a reader would stumble on at the sentence with this `index`. The `message` counts sentences from 1.

    Attributes:
        other: the sentence that it should go after (None if it should go first), repeats, or does not follow from.
    """

    kind: Fault
    index: int
    message: str
    other: int | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    """A text as it came, and what is wrong with it.

    Attributes:
        order: the order in which no sentence would be `"misplaced"`.
        joins: how well each sentence after the first follows the last, from 0 to 1. Under 0.5 is weak.
        coherence: its score by that method, from 0 to 1.
        error: under `on_error="keep"`, why it was not checked.
    """

    sentences: list[str]
    findings: list[Finding]
    order: list[int]
    joins: list[float]
    coherence: float
    error: str | None = None
