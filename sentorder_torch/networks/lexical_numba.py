"""`Lexical.forward` for inference on a CPU, fused: one extract at a time, with no padding, while it is in the cache.

The PyTorch code is the definition. Here an extract's tables are the same to the last bit in any batch.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..data.sentences import MIXER, Pieces
from ..runtime.forks import run_in_parts
from ..runtime.jit import called, inlined, kernel
from ..runtime.lookup import bits_for, find
from ..runtime.simd import WIDTH, aligned, data, larger, load, pointer, prefetch, root, store
from ..text.tokeniser import CAPITALISED, ENDING, NUMBER, PUNCTUATION, SHAPE, SHAPES, STEM, UPPER, WORD, YEAR
from .base import Tables, tables_of
from .layers_numba import ROWS, dot, layer_norm, linear, relu, tanh, zeros
from .lexical import Lexical
from .lexical_parts import (
    LIKENESSES,
    MATCHES,
    MOST_SENTENCES,
    PAIR_FEATURES,
    PLACES_FROM_END,
    POSITIONS,
    SPREADS,
    TOPICS,
    PackedWeights,
    is_unfamiliar,
)

_PIECES_WORTH_A_THREAD = 1 << 11
_COLUMNS = 5


class _Scratch(NamedTuple):
    """Addresses of one thread's float32 scratch."""

    features: Any  # [n * n, PAIR_FEATURES]
    contexts: Any  # [M, 2 MATCHES]
    inputs: Any  # [n, any layer's inputs]
    contents: Any  # [n, d]
    topics: Any  # [n, TOPICS]
    sentences: Any  # [n, width]
    sides: Any  # [n, 2 pair width]
    hidden: Any  # [n, width or pair width]
    log_lengths: Any  # [n]


class _Extract(NamedTuple):
    """One extract of n sentences and T pieces, and the network's sizes."""

    length: int
    total: int
    size: int
    width: int
    pair_width: int
    pieces: Any  # [T, 5]
    counts: Any  # [n]
    years: Any  # [n]
    row: Any  # [T] in the vocabulary
    bigram_row: Any  # [T]
    trait_row: Any  # [T]
    stem: Any  # [T] a number for each different stem; -1 unless the piece is a content word
    spread: Any  # [stems] in how many sentences
    cursor: Any  # [stems]
    mention_piece: Any  # [M], those of a stem together
    mention_sentence: Any  # [M]
    slots: Any  # [up to 4 T] a hash table of pieces by stem


def tables(network: Lexical, text: Pieces, lengths: Tensor, mask: Tensor) -> Tables:
    """Compute `lexical.LEXICAL_TABLES`."""
    size, width = mask.shape
    pieces = text.values.contiguous().numpy()
    counts = text.counts.contiguous().numpy().reshape(size, width)
    totals = counts.sum(1)
    if pieces.shape != (totals.sum(), _COLUMNS) or counts.min(initial=0) < 0:
        raise ValueError("the batch's pieces do not match their counts")
    weights = network.packed_weights()
    vocabulary = network.vocabulary
    addresses = PackedWeights(*(layer.data_ptr() for layer in weights))
    model = (addresses, network.sizes, vocabulary.keys.numpy(), vocabulary.directory(), vocabulary.common.numpy())
    inputs = (pieces, counts, totals.cumsum() - totals, lengths.numpy().clip(0, width))
    of_pairs = np.zeros((len(weights.of_pair), size, width, width), np.float32)
    of_sentences = np.zeros((len(weights.of_sentence), size, width), np.float32)
    known = np.zeros((size, 3), np.int64)

    def work(begin: int, end: int) -> None:
        most, widest = int(totals[begin:end].max(initial=0)), 4 * max(*network.sizes, TOPICS) + 2
        shapes = [(width * width, PAIR_FEATURES), (most, 2 * MATCHES), *[(width, widest)] * (len(_Scratch._fields) - 2)]
        buffers = [aligned(count + ROWS, columns, np.float32) for count, columns in shapes]
        indices = np.empty((12, most + WIDTH), np.int32), np.empty(width, np.int32)
        scratch = (_Scratch(*(each.ctypes.data for each in buffers)), *indices)
        _forward(*model, *inputs, *scratch, of_pairs, of_sentences, known, begin, end)

    run_in_parts(work, size, _PIECES_WORTH_A_THREAD * size // max(1, len(pieces)))
    found = tables_of(torch.from_numpy(of_pairs).unbind(), torch.from_numpy(of_sentences).unbind())
    return found._replace(unfamiliar=is_unfamiliar(torch.from_numpy(known), vocabulary))


@inlined
def _floats(address: int, offset: int = 0) -> Any:
    return pointer(address + 4 * offset, np.float32(0))


@called
def _look_up(text: _Extract, weights: PackedWeights, keys: Any, directory: Any, common: Any, known: Any) -> None:
    """Find each piece's rows, and fill `known` for `is_unfamiliar`. `stem` becomes 0 for content words, else -1."""
    unknown, words, at = len(keys), _floats(weights.words), 0
    total = seen = paired = 0
    for sentence in range(text.length):
        count, previous, was_word, year = text.counts[sentence], 1, False, 0
        for position in range(count):
            word, shape = text.pieces[at * _COLUMNS + WORD], min(max(text.pieces[at * _COLUMNS + SHAPE], 0), SHAPES - 1)
            row, bigram_row = find(keys, directory, word), find(keys, directory, (previous * MIXER + word) * MIXER)
            is_word = (shape != PUNCTUATION) & (shape != NUMBER)
            total, seen = total + is_word, seen + (is_word & (row != unknown))
            paired += is_word & was_word & (bigram_row != unknown)
            text.stem[at] = ((text.pieces[at * _COLUMNS + STEM] != 0) & ~common[row]) - 1
            if row == unknown:
                row = find(keys, directory, text.pieces[at * _COLUMNS + ENDING])
            for lane in range(0, text.size, WIDTH):
                prefetch(words, row * text.size + lane)
                prefetch(words, bigram_row * text.size + lane)
            text.row[at], text.bigram_row[at] = row, bigram_row
            traits = (shape * POSITIONS + min(position, POSITIONS - 1)) * SPREADS * PLACES_FROM_END
            text.trait_row[at] = traits + min(count - 1 - position, PLACES_FROM_END - 1)
            previous, was_word, year = word, is_word, max(year, text.pieces[at * _COLUMNS + YEAR])
            at += 1
        text.years[sentence] = year
    known[0], known[1], known[2] = total, seen, paired


@called
def _find_mentions(text: _Extract) -> int:
    """Number the stems, count their spreads and list the mentions, as `find_mentions` does. Return their number, M."""
    bits = bits_for(2 * text.total)
    for slot in range(1 << bits):
        text.slots[slot] = -1
    stems = end = 0
    for sentence in range(text.length):
        begin, end = end, end + text.counts[sentence]
        for at in range(begin, end):
            if text.stem[at] >= 0:
                key = text.pieces[at * _COLUMNS + STEM]
                slot = (key >> (64 - bits)) & ((1 << bits) - 1)
                while text.slots[slot] >= 0 and text.pieces[text.slots[slot] * _COLUMNS + STEM] != key:
                    slot = (slot + 1) & ((1 << bits) - 1)
                if text.slots[slot] < 0:
                    text.slots[slot], text.stem[at], text.spread[stems], text.cursor[stems] = at, stems, 0, -1
                    stems += 1
                stem = text.stem[at] = text.stem[text.slots[slot]]
                text.spread[stem] += text.cursor[stem] != sentence
                text.cursor[stem] = sentence
    mentions = end = 0
    for stem in range(stems):
        is_shared = (text.spread[stem] > 1) & (text.spread[stem] <= MOST_SENTENCES)
        text.cursor[stem], text.slots[stem] = mentions, -1 if is_shared else text.length
        mentions += text.spread[stem] * is_shared
    for sentence in range(text.length):
        begin, end = end, end + text.counts[sentence]
        for at in range(begin, end):
            stem = text.stem[at]
            if stem >= 0:
                text.trait_row[at] += min(text.spread[stem], SPREADS - 1) * PLACES_FROM_END
                if text.slots[stem] < sentence:  # the slots now hold the last sentence that mentioned each stem
                    text.mention_piece[text.cursor[stem]], text.mention_sentence[text.cursor[stem]] = at, sentence
                    text.slots[stem], text.cursor[stem] = sentence, text.cursor[stem] + 1
    return mentions


@inlined
def _vector(text: _Extract, weights: PackedWeights, at: int, lane: int) -> Any:
    words = _floats(weights.words, lane)
    traits = load(_floats(weights.traits, lane), text.trait_row[at] * text.size)
    return traits + load(words, text.row[at] * text.size) + load(words, text.bigram_row[at] * text.size)


@inlined
def _is_first(text: _Extract, at: int) -> Any:
    return text.trait_row[at] // (SPREADS * PLACES_FROM_END) % POSITIONS == 0


@inlined
def _is_name(text: _Extract, at: int) -> Any:
    shape = text.pieces[at * _COLUMNS + SHAPE]
    return ((shape == CAPITALISED) | (shape == UPPER)) & ~_is_first(text, at)


@called
def _pool(text: _Extract, weights: PackedWeights, scratch: _Scratch) -> None:
    """Pool each sentence's words into `scratch.sentences`, and fill `topics` and `log_lengths`."""
    size, inputs, end = text.size, 4 * text.size + 2, 0
    for sentence in range(text.length):
        count, pooled = text.counts[sentence], _floats(scratch.inputs, sentence * inputs)
        begin, end, scale = end, end + count, 1 / np.sqrt(max(count, 1))
        for lane in range(0, size, WIDTH):
            positive = sums = contents = zeros()
            for at in range(begin, end):
                vector = _vector(text, weights, at, lane)
                positive, sums = positive + relu(vector), sums + vector
                contents = contents + load(_floats(weights.words, lane), text.row[at] * size) * (text.stem[at] >= 0)
            store(pooled, lane, positive * (scale / 3))
            store(pooled, size + lane, sums * scale)
            for place in range(2):
                vector = _vector(text, weights, begin + place, lane) if count > place else zeros()
                store(pooled, (2 + place) * size + lane, vector)
            store(_floats(scratch.contents), sentence * size + lane, contents)
        pooled[4 * size] = _floats(scratch.log_lengths)[sentence] = np.log(count + 1) - 3
        pooled[4 * size + 1] = np.log(min(text.length, 32)) - 2
    all_pooled, sentences, topics = _floats(scratch.inputs), _floats(scratch.sentences), _floats(scratch.topics)
    linear(_floats(weights.sentence), inputs, text.width, all_pooled, sentences, text.width, text.length)
    layer_norm(_floats(weights.sentence_norm), text.width, sentences, text.length)
    linear(_floats(weights.topic), size, TOPICS, _floats(scratch.contents), topics, TOPICS, text.length)
    for begin in range(0, text.length * TOPICS, TOPICS):
        scale = 1 / max(np.sqrt(dot(topics, begin, topics, begin, TOPICS)), 1e-12)
        for lane in range(begin, begin + TOPICS, WIDTH):
            store(topics, lane, load(topics, lane) * scale)


@called
def _match(text: _Extract, weights: PackedWeights, scratch: _Scratch, mentions: int) -> None:
    """Fill the first features of each pair as `Lexical._matches` does, but leave them for `_compare` to damp."""
    size, match = text.size, _floats(weights.match)
    windows, features = _floats(scratch.inputs), _floats(scratch.features)
    for begin in range(0, mentions, ROWS):
        for mention in range(begin, min(begin + ROWS, mentions)):
            at, window = text.mention_piece[mention], (mention - begin) * 3 * size
            is_first, is_last = _is_first(text, at), text.trait_row[at] % PLACES_FROM_END == 0
            for lane in range(0, size, WIDTH):
                store(windows, window + lane, zeros() if is_first else _vector(text, weights, at - 1, lane))
                store(windows, window + size + lane, _vector(text, weights, at, lane))
                store(windows, window + 2 * size + lane, zeros() if is_last else _vector(text, weights, at + 1, lane))
        target = _floats(scratch.contexts, begin * 2 * MATCHES)
        count = min(ROWS, mentions - begin)
        linear(_floats(weights.mention), 3 * size, 2 * MATCHES, windows, target, 2 * MATCHES, count)
    contexts, end = _floats(scratch.contexts), 0
    for lane in range(0, mentions * 2 * MATCHES, WIDTH):
        store(contexts, lane, tanh(load(contexts, lane)))
    for cell in range(text.length * text.length):
        store(features, cell * PAIR_FEATURES, zeros())
    while end < mentions:
        spread = text.spread[text.stem[text.mention_piece[end]]]
        begin, end, weight = end, end + spread, 1 / np.sqrt(spread - 1)
        of_stem = load(match, 0) * weight + load(match, MATCHES) * (spread == 2) + load(match, 4 * MATCHES)
        for earlier in range(begin, end):
            given, giving = load(contexts, 2 * earlier * MATCHES), load(contexts, (2 * earlier + 1) * MATCHES)
            for later in range(begin, end):
                u, v = text.mention_piece[earlier], text.mention_piece[later]
                same = text.pieces[u * _COLUMNS + WORD] == text.pieces[v * _COLUMNS + WORD]
                named = _is_name(text, u) | _is_name(text, v)
                facts = of_stem + (load(match, 2 * MATCHES) * same + load(match, 3 * MATCHES) * named) * weight
                taken, taking = load(contexts, 2 * later * MATCHES), load(contexts, (2 * later + 1) * MATCHES)
                value = (given + taking + giving * taken + facts * 0.5) * (weight * (earlier != later))
                cell = (text.mention_sentence[earlier] * text.length + text.mention_sentence[later]) * PAIR_FEATURES
                store(features, cell, load(features, cell) + value)


@called
def _compare(text: _Extract, weights: PackedWeights, scratch: _Scratch) -> None:
    """Complete each pair's features: damp its matches, and add its likenesses, later year and ratio of lengths."""
    topics, products, log_lengths = _floats(scratch.topics), _floats(scratch.inputs), _floats(scratch.log_lengths)
    for u in range(text.length):
        for v in range(text.length):
            for lane in range(0, TOPICS, WIDTH):
                product = load(topics, u * TOPICS + lane) * load(topics, v * TOPICS + lane)
                store(products, v * TOPICS + lane, product * 8)
            features = _floats(scratch.features, (u * text.length + v) * PAIR_FEATURES)
            matches = load(features, 0)
            store(features, 0, matches / root(root(1 + matches * matches)))
            features[PAIR_FEATURES - 2] = np.sign(text.years[u] - text.years[v]) * (text.years[u] * text.years[v] > 0)
            features[PAIR_FEATURES - 1] = log_lengths[u] - log_lengths[v]
        likenesses = _floats(scratch.features, u * text.length * PAIR_FEATURES + MATCHES)
        linear(_floats(weights.likeness), TOPICS, LIKENESSES, products, likenesses, PAIR_FEATURES, text.length)


@called
def _pairs_from(text: _Extract, layer: int, scratch: _Scratch, u: int) -> None:
    """Compute a `_PairLayer` for the pairs (u, v), from `sides` and `features`, into `hidden`, `[n, pair width]`."""
    size, hidden, sides = text.pair_width, _floats(scratch.hidden), _floats(scratch.sides)
    features = _floats(scratch.features, u * text.length * PAIR_FEATURES)
    linear(_floats(layer), PAIR_FEATURES, size, features, hidden, size, text.length)
    for v in range(text.length):
        for lane in range(0, size, WIDTH):
            both = load(sides, 2 * u * size + lane) + load(sides, (2 * v + 1) * size + lane)
            store(hidden, v * size + lane, relu(load(hidden, v * size + lane) + both))


@called
def _update_sentences(text: _Extract, weights: PackedWeights, scratch: _Scratch) -> None:
    """Update each sentence's vector with the mean of the text and with its own pairs, as `PairNetwork` does."""
    n, width, size = text.length, text.width, text.pair_width
    sentences, hidden, context = _floats(scratch.sentences), _floats(scratch.hidden), _floats(scratch.inputs)
    inputs = width + 2 * size
    mean, shared = _floats(scratch.contents), _floats(scratch.topics)  # no longer needed, so reused
    linear(_floats(weights.survey_sentences), width, 2 * size, sentences, _floats(scratch.sides), 2 * size, n)
    for lane in range(0, width, WIDTH):
        sums = zeros()
        for u in range(n):
            sums = sums + load(sentences, u * width + lane)
        for u in range(n):
            store(context, u * inputs + lane, load(sentences, u * width + lane))
        store(mean, lane, sums * (1 / n))
    linear(_floats(weights.update_text), width, width, mean, shared, width, 1)
    for u in range(n):
        _pairs_from(text, weights.survey_features, scratch, u)
        for lane in range(0, size, WIDTH):
            sums = strongest = zeros()
            store(hidden, u * size + lane, zeros())
            for v in range(n):
                sums, strongest = sums + load(hidden, v * size + lane), larger(strongest, load(hidden, v * size + lane))
            store(context, u * inputs + width + lane, sums * (1 / max(n - 1, 1)))
            store(context, u * inputs + width + size + lane, strongest)
    linear(_floats(weights.update_own), inputs, width, context, hidden, width, n)
    for u in range(n):
        for lane in range(0, width, WIDTH):
            store(hidden, u * width + lane, relu(load(hidden, u * width + lane) + load(shared, lane)))
    linear(_floats(weights.update_out), width, width, hidden, context, width, n)
    for lane in range(0, n * width, WIDTH):
        store(sentences, lane, load(sentences, lane) + load(context, lane))
    layer_norm(_floats(weights.update_norm), width, sentences, n)


@called
def _write_logits(
    text: _Extract, weights: PackedWeights, scratch: _Scratch, of_pairs: Any, of_sentences: Any, extract: int
) -> None:
    """Write the extract's logits of pairs and of sentences."""
    width, size, sentences = text.width, text.pair_width, _floats(scratch.sentences)
    hidden, of_pair, of_sentence = _floats(scratch.hidden), _floats(weights.of_pair), _floats(weights.of_sentence)
    linear(_floats(weights.judge_sentences), width, 2 * size, sentences, _floats(scratch.sides), 2 * size, text.length)
    for u in range(text.length):
        _pairs_from(text, weights.judge_features, scratch, u)
        for output in range(len(of_sentences)):
            of_sentences[output, extract, u] = dot(of_sentence, output * width, sentences, u * width, width)
        for output in range(len(of_pairs)):
            for v in range(text.length):
                of_pairs[output, extract, u, v] = dot(of_pair, output * size, hidden, v * size, size)


@kernel
def _forward(
    weights: PackedWeights,
    sizes: tuple[int, int, int],
    keys: Any,
    directory: Any,
    common: Any,
    pieces: Any,
    counts: Any,
    firsts: Any,
    lengths: Any,
    scratch: _Scratch,
    indices: Any,
    years: Any,
    of_pairs: Any,
    of_sentences: Any,
    known: Any,
    begin: int,
    end: int,
) -> None:
    for extract in range(begin, end):
        text = _Extract(
            length=lengths[extract],
            total=counts[extract].sum(),
            size=sizes[0],
            width=sizes[1],
            pair_width=sizes[2],
            pieces=data(pieces[firsts[extract] :]),
            counts=data(counts[extract]),
            years=data(years),
            row=data(indices[0]),
            bigram_row=data(indices[1]),
            trait_row=data(indices[2]),
            stem=data(indices[3]),
            spread=data(indices[4]),
            cursor=data(indices[5]),
            mention_piece=data(indices[6]),
            mention_sentence=data(indices[7]),
            slots=data(indices[8:]),
        )
        if text.length:
            _look_up(text, weights, keys, directory, common, known[extract])
            mentions = _find_mentions(text)
            _pool(text, weights, scratch)
            _match(text, weights, scratch, mentions)
            _compare(text, weights, scratch)
            _update_sentences(text, weights, scratch)
            _write_logits(text, weights, scratch, of_pairs, of_sentences, extract)
