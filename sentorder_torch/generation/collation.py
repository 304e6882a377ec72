"""Batches for training a Hugging Face encoder to select sentences and, with `OrderingHead`, to order them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..data.documents import UNKNOWN
from ..data.extract import Extract, ExtractLike, as_extracts
from ..data.sentences import Tensors
from ..errors import InputError, check_count
from ..ops.padding import live_mask, padded, slots_of
from .pooling import pool_sentences, sentence_ids


@dataclass(eq=False)
class ExtractorBatch(Tensors):
    """B clusters of up to n candidate sentences, whose R documents are a row each of T tokens."""

    input_ids: Tensor
    attention_mask: Tensor
    """`[R, T]` each, for the encoder."""
    sentence_ids: Tensor
    """`[R, T]`: each token's sentence in its row; -1 for special tokens and padding."""
    rows: Tensor
    """`[B, n]`: each candidate's row; -1 in padding."""
    documents: Tensor
    positions: Tensor
    """`[B, n]` each: its document in its cluster, and its place there; -1 in padding."""
    summary: Tensor
    """`[B, k]`: the candidates that the summary has, first to last, padded with -1."""
    longest_row: int
    """In sentences."""

    @property
    def mask(self) -> Tensor:
        """`[B, n]` bool, true at real candidates."""
        return self.rows >= 0

    def pool(self, states: Tensor) -> Tensor:
        """Turn the encoder's `[R, T, d]` states into `[B, n, d]` embeddings, with gradients; 0 in padding."""
        by_row = pool_sentences(states, self.sentence_ids, self.longest_row, check_values=False).embeddings
        return by_row[self.rows, self.positions].where(self.mask[:, :, None], 0)


class ExtractorCollator:
    """A `collate_fn` from records or extracts to an `ExtractorBatch`.

    Every sentence of a record's `documents` is a candidate, and its `sentences` are the summary. Without documents,
    those are the candidates, and each is encoded alone so that the encoder cannot see their order.

    Args:
        tokenizer: a fast one of Hugging Face's.
        max_length: the tokens that a document is cut to. A sentence that is left with none is no candidate, and is
            missing from the `summary`, as one is that was not found in the documents.
    """

    def __init__(self, tokenizer: Any, max_length: int = 512) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError("the tokenizer must be a fast one, since only those give the offsets of their tokens")
        check_count("max_length", max_length)
        self.tokenizer = tokenizer
        self.max_length = max_length

    def __call__(self, records: Iterable[ExtractLike]) -> ExtractorBatch:
        clusters = list(map(_documents_and_summary, as_extracts(records)))
        texts = [document for own, _ in clusters for document in own]
        if not any(texts):
            raise InputError("the batch has no sentences")
        tokens = self.tokenizer(
            list(map(" ".join, texts)),
            padding=True,
            truncation=True,
            max_length=self.max_length,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        ids = sentence_ids(texts, tokens["offset_mapping"])
        longest = max(1, int(ids.max()) + 1)
        has_tokens = torch.zeros(len(texts), longest + 1, dtype=torch.bool).scatter_(1, ids + 1, True)[:, 1:]
        row, position = has_tokens.nonzero().unbind(1)

        counts = torch.tensor([len(own) for own, _ in clusters])
        cluster = torch.repeat_interleave(counts)[row]
        lengths = cluster.bincount(minlength=len(clusters))
        table = torch.full((3, len(clusters), int(lengths.max())), UNKNOWN)
        document = row - (counts.cumsum(0) - counts)[cluster]
        table[:, live_mask(lengths, table.shape[2])] = torch.stack([row, document, position])

        rows, documents, positions = table
        in_document, at = (padded([[place[part] for place in places] for _, places in clusters]) for part in (0, 1))
        is_it = (in_document[:, :, None] == documents[:, None]) & (at[:, :, None] == positions[:, None])
        summary = ((is_it & (rows >= 0)[:, None]) * torch.arange(1, rows.shape[1] + 1)).sum(2) - 1
        summary = summary.gather(1, slots_of(summary >= 0))
        return ExtractorBatch(
            tokens["input_ids"], tokens["attention_mask"], ids, rows, documents, positions, summary, longest
        )


def _documents_and_summary(extract: Extract) -> tuple[tuple[tuple[str, ...], ...], list[tuple[int, int]]]:
    """Return the documents to encode, and the document and position of each sentence of the summary, once each."""
    order = extract.right_orders[0]
    if not any(extract.documents):
        return tuple((sentence,) for sentence in extract.sentences), [(index, 0) for index in order]
    origins = [extract.origins[index] for index in order] if extract.origins else []
    return extract.documents, list(dict.fromkeys((each.document, each.position) for each in origins))
