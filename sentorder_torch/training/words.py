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

_COMMON_WORDS, _LEAST_FOR_AN_ENDING, _PRETRAINED_WIDTH = 60, 20, 256


class Counted(NamedTuple):
    hashes: Tensor
    common: Tensor


def frequent(texts: Iterable[Extract], analyser: Analyser | None, least: int, most: int) -> Counted:
    """Up to `most` words, bigrams and endings. A word must be seen `least` times; the most frequent are kept."""
    words, pairs, endings = _Tally(), _Tally(), _Tally()
    for chunk in chunked(texts, 8192):
        text = Pieces(*map(torch.from_numpy, pieces([each for text in chunk for each in text.sentences], analyser)))
        words.add(text.values[:, WORD])
        endings.add(text.values[:, ENDING])
        pairs.add(bigrams(text.values[:, WORD], text.places()[1]))
    hashes = torch.cat([words.hashes, pairs.hashes, endings.hashes])
    merit = torch.cat([words.counts / least, pairs.counts / (least + 1), endings.counts / _LEAST_FOR_AN_ENDING])
    kept = merit.argsort(descending=True, stable=True)[:most]
    common = words.counts.argsort(descending=True, stable=True)[: min(_COMMON_WORDS, len(words.counts) // 20)]
    return Counted(hashes[kept[merit[kept] >= 1]], words.hashes[common])


class _Tally:
    def __init__(self) -> None:
        self.hashes = self.counts = torch.zeros(0, dtype=torch.int64)

    def add(self, hashes: Tensor) -> None:
        new, counts = map(torch.from_numpy, np.unique(hashes.numpy(), return_counts=True))
        self.hashes, slots = torch.cat([self.hashes, new]).unique(return_inverse=True)
        self.counts = torch.zeros_like(self.hashes).index_add_(0, slots, torch.cat([self.counts, counts]))


@torch.no_grad()
def pretrained_vectors(name: str, texts: Sequence[Extract], least: int) -> WordVectors:
    """From a Hugging Face model's input embeddings, for its own whole words and the frequent ones of `texts`."""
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
