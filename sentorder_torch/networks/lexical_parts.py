"""What the lexical network shares with its kernels: sizes, weights, shared words, and the test for other languages."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..data.sentences import keyed_by_extract
from ..runtime.simd import WIDTH
from .vocabulary import Vocabulary

POSITIONS = 8  # a piece's place from the start of its sentence is embedded up to this
PLACES_FROM_END = 3  # and its place from the end, up to this
SPREADS = 4  # and its spread, the number of sentences that have its stem, up to this
MATCHES = 16  # a pair's features from the stems that it shares
TOPICS = 32  # the width of a sentence's topic vector
LIKENESSES = 16  # a pair's features from its two topic vectors
PAIR_FEATURES = MATCHES + LIKENESSES + 2  # with the later year, and the ratio of the lengths
MOST_SENTENCES = 32  # a stem with a wider spread says little, and its pairs would grow as n squared
_WORDS_TO_JUDGE_BY = 12
# A vocabulary from 100 short texts has about 1,500 entries, and lacks most pairs of words of its own language. One from
# 10 texts can lack most single words too.
_ENTRIES_TO_JUDGE_WORDS = 1000
_ENTRIES_TO_JUDGE_PAIRS = 50_000
_LEAST_KNOWN, _LEAST_KNOWN_OF_MANY_LANGUAGES = (0.7, 0.08), (0.35, 0.01)
"""Shares of a text's words, and of its bigrams. A multilingual vocabulary has few entries for each language."""


def is_unfamiliar(counts: Tensor, vocabulary: Vocabulary) -> Tensor:
    """Mark texts in another language, `[B]` bool, by their `[B, 3]` counts of words, known words and known bigrams.

    Another language shares names and some words with the vocabulary's, but next to no bigrams. Each test counts only
    if the vocabulary is large enough for texts of its own language to pass it.
    """
    words, known_words, known_pairs = counts.T
    word_share, pair_share = _LEAST_KNOWN_OF_MANY_LANGUAGES if vocabulary.is_multilingual else _LEAST_KNOWN
    lacks_pairs: Tensor = (known_words < word_share * words) & (known_pairs < pair_share * words)
    lacks_pairs = lacks_pairs & (words >= _WORDS_TO_JUDGE_BY)
    lacks_words: Tensor = (words >= _WORDS_TO_JUDGE_BY // 3) & (known_words < 0.2 * words)
    entries = len(vocabulary.keys)
    return (lacks_pairs & (entries >= _ENTRIES_TO_JUDGE_PAIRS)) | (lacks_words & (entries >= _ENTRIES_TO_JUDGE_WORDS))


class PackedWeights(NamedTuple):
    """The weights as the CPU kernel reads them: as `panels`, unless a shape is given.

    Outside the kernel they are contiguous tensors. Inside it they are addresses, and panels have their sizes too.
    """

    words: Any  # [V + 1, d]
    traits: Any  # [K, d]
    match: Any  # [5, MATCHES]
    sentence_norm: Any  # [2, width]
    update_norm: Any  # [2, width]
    of_pair: Any
    of_sentence: Any
    update_text: Any  # the first layer of the update, for the mean of the sentences, which they share
    update_own: Any  # and for the rest
    mention: Any
    topic: Any
    likeness: Any
    sentence: Any
    survey_sentences: Any
    survey_features: Any
    update_out: Any
    judge_sentences: Any
    judge_features: Any


def packed(layer: nn.Module) -> Tensor:
    """Lay out a linear layer as `[inputs + 1, outputs]`, or a norm as `[2, width]`. The last row is the bias."""
    assert isinstance(layer, nn.Linear | nn.LayerNorm)
    weight = layer.weight.T if isinstance(layer, nn.Linear) else layer.weight[None]
    return torch.cat([weight, weight.new_zeros(1, weight.shape[1]) if layer.bias is None else layer.bias[None]])


def panels(layer: Tensor) -> Tensor:
    """Cut a `packed` linear layer into `[outputs / WIDTH, inputs + 1, WIDTH]`, with zeros to fill the last."""
    return nn.functional.pad(layer, (0, -layer.shape[1] % WIDTH)).reshape(len(layer), -1, WIDTH).transpose(0, 1)


class Mentions(NamedTuple):
    """The M mentions of shared stems among T pieces, and the P pairs that they form."""

    pieces: Tensor
    """`[M]`: each sentence's first piece with a stem that another sentence of its text has too."""
    spread: Tensor
    """`[M]`: in how many sentences that stem is."""
    earlier: Tensor
    """`[P]`: with `later`, every ordered pair of mentions of one stem, as indices into `pieces`."""
    later: Tensor
    all_spreads: Tensor
    """`[T]`: `spread` for every piece; 0 for those that are not wanted."""


def find_mentions(stems: Tensor, wanted: Tensor, sentence: Tensor, size: int, width: int) -> Mentions:
    """Find the stems that are in several sentences of one extract, among `size` extracts of `width` sentences.

    Args:
        stems: `[T]` hashes.
        wanted: `[T]` bool, true for the pieces that can be mentions.
        sentence: `[T]`, ascending: the row of each piece among all the sentences.
    """
    pieces = wanted.nonzero()[:, 0]
    keys, by_key = keyed_by_extract(stems[pieces], sentence[pieces] // width, size).sort(stable=True)
    pieces = pieces[by_key]
    opens_group = _changes(keys)
    group = opens_group.cumsum(0) - 1
    opens_sentence = opens_group | _changes(sentence[pieces])
    spread = torch.zeros_like(group).index_add_(0, group, opens_sentence.long())[group]
    all_spreads = torch.zeros_like(stems).index_copy_(0, pieces, spread)

    kept = (opens_sentence & (spread > 1) & (spread <= MOST_SENTENCES)).nonzero()[:, 0]
    pieces = pieces[kept]
    spread = spread[kept]
    mention = torch.arange(len(pieces), device=stems.device)
    group_start = mention.where(opens_group[kept], 0).cummax(0).values
    earlier = torch.repeat_interleave(spread - 1)
    turn = torch.arange(len(earlier), device=stems.device) - ((spread - 1).cumsum(0) - spread + 1)[earlier]
    later = group_start[earlier] + turn
    return Mentions(pieces, spread, earlier, later + (later >= earlier), all_spreads)


def _changes(values: Tensor) -> Tensor:
    changes = values != values.roll(1)
    changes[:1] = True
    return changes
