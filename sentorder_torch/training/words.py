"""The words that a lexical network will know, and the vectors that they start from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from ..data.batching import chunked
from ..data.extract import Extract
from ..data.sentences import Pieces, bigrams
from ..networks.vocabulary import WordVectors
from ..ops.padding import padded
from ..runtime.hub import pretrained
from ..text.japanese import Analyser
from ..text.tokeniser import ENDING, WORD, pieces, split_words

_COMMON_WORDS = 60
_LEAST_FOR_AN_ENDING = 20
_PRETRAINED_WIDTH = 256


class FrequentWords(NamedTuple):
    hashes: Tensor
    common: Tensor
    """The hashes of the few most frequent words, which say nothing of a topic."""


def frequent(texts: Iterable[Extract], analyser: Analyser | None, least: int = 2, most: int = 200_000) -> FrequentWords:
    """Return the `most` frequent words, bigrams and endings. A word must be seen `least` times."""
    words, pairs, endings = _counted(texts, analyser)
    hashes = torch.cat([words.hashes, pairs.hashes, endings.hashes])
    merit = torch.cat([words.counts / least, pairs.counts / (least + 1), endings.counts / _LEAST_FOR_AN_ENDING])
    kept = merit.argsort(descending=True, stable=True)[:most]
    common = words.counts.argsort(descending=True, stable=True)[: min(_COMMON_WORDS, len(words.counts) // 20)]
    return FrequentWords(hashes[kept[merit[kept] >= 1]], words.hashes[common])


def all_hashes(texts: Iterable[Extract]) -> Tensor:
    """Return the hash of every word, bigram and ending."""
    return torch.cat([each.hashes for each in _counted(texts, None)])


class _Tally:
    """Distinct hashes, and how often each was added."""

    def __init__(self) -> None:
        self.hashes = self.counts = torch.zeros(0, dtype=torch.int64)

    def add(self, hashes: Tensor) -> None:
        new, counts = map(torch.from_numpy, np.unique(hashes.numpy(), return_counts=True))
        self.hashes, slots = torch.cat([self.hashes, new]).unique(return_inverse=True)
        self.counts = torch.zeros_like(self.hashes).index_add_(0, slots, torch.cat([self.counts, counts]))


def _counted(texts: Iterable[Extract], analyser: Analyser | None) -> tuple[_Tally, _Tally, _Tally]:
    words, pairs, endings = _Tally(), _Tally(), _Tally()
    for chunk in chunked(texts, 8192):
        text = Pieces(*map(torch.from_numpy, pieces([each for text in chunk for each in text.sentences], analyser)))
        words.add(text.values[:, WORD])
        endings.add(text.values[:, ENDING])
        pairs.add(bigrams(text.values[:, WORD], text.places()[1]))
    return words, pairs, endings


@torch.no_grad()
def pretrained_vectors(name: str, texts: Sequence[Extract], least: int = 2) -> WordVectors:
    """Take a Hugging Face model's input embeddings of its own whole words and of the frequent ones of `texts`."""
    tokenizer, model = pretrained(name, embeddings_only=True)
    table = model.get_input_embeddings().weight.float()
    counts = Counter(word for text in texts for each in split_words(text.sentences) for word in each)
    own = {word for word in tokenizer.get_vocab() if word.isascii()}
    words = sorted(word for word in own | {word for word in counts if counts[word] >= least} if word.isalpha())
    values, sizes = pieces(words)
    hashes, firsts = np.unique(values[(sizes == 1).repeat(sizes), WORD], return_index=True)
    words = np.array(words, object)[sizes == 1][firsts].tolist()

    ids = padded(tokenizer(words, add_special_tokens=False)["input_ids"])
    vectors = normalize(embedding_bag(ids.clamp(min=0), table, mode="sum", per_sample_weights=(ids >= 0).float()))
    weights = normalize(torch.tensor([counts[word] + 1.0 for word in words]).sqrt(), 1, 0)[:, None]
    vectors = vectors - (vectors * weights).sum(0)
    axes = torch.linalg.eigh((vectors * weights).T @ vectors).eigenvectors[:, -_PRETRAINED_WIDTH:]
    return WordVectors(torch.from_numpy(hashes), normalize(vectors @ axes) * axes.shape[1] ** 0.5)
