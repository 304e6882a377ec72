"""`Lexical.forward` for inference on a CPU, fused: a few extracts at a time, with no padding, within the cache.

The PyTorch code is the definition. Here an extract's tables are the same to the last bit in any batch.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..data.sentences import MIXER, Pieces
from ..runtime.forks import run_in_parts
from ..runtime.jit import called, inlined, kernel
from ..runtime.lookup import bits_for, find, prefetch_bucket
from ..runtime.simd import WIDTH, aligned, data, larger, load, magnitude, multiply_add, pointer, prefetch, root, store
from ..text.tokeniser import CAPITALISED, ENDING, NUMBER, PUNCTUATION, SHAPE, SHAPES, STEM, UPPER, WORD, YEAR
from .base import Tables, tables_of
from .layers_numba import ROWS, dot, floats, layer_norm, linear, relu, tanh, zeros
from .lexical import Lexical
from .lexical_parts import (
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
_GROUP = 8 * ROWS  # extracts are taken together until they have this many sentences, so that the layers' tiles are full
_MENTIONS_AT_ONCE, _PAIRS_AT_ONCE = 4 * ROWS, 16 * ROWS
_AHEAD = 32  # how many pieces ahead of their use the keys and vectors are prefetched
_KNOWN, _KNOWN_BIGRAM, _RARE = 1, 2, 4
_FLOAT = 4  # bytes


class _Scratch(NamedTuple):
    """Addresses of one thread's float32 scratch, for a group of S sentences and P pairs, and the network's sizes."""

    features: Any  # [P, PAIR_FEATURES]
    contexts: Any  # [M, 2 MATCHES], of one extract
    is_content: Any  # [T], of one extract
    inputs: Any  # [S, any layer's inputs]
    contents: Any  # [S, d]
    topics: Any  # [S, TOPICS]
    sentences: Any  # [S, width]
    sides: Any  # [S, 2 pair width]
    hidden: Any  # a row for each sentence, or for each of the mentions or pairs that are taken at once
    logits: Any  # [as many rows, WIDTH]
    log_lengths: Any  # [S]
    years: Any  # [S]
    size: int
    width: int
    pair_width: int


class _Words(NamedTuple):
    """An extract of n sentences and T pieces. C of those are content words, which are numbered from 1."""

    length: int
    pieces: Any  # [T, 5]
    starts: Any  # [n + 1] each sentence's first piece
    word: Any  # [T] where its vector begins in the vocabulary
    bigram: Any  # [T]
    marks: Any  # [T] `_KNOWN`, `_KNOWN_BIGRAM` and `_RARE`
    trait: Any  # [T]
    piece: Any  # [C]
    sentence: Any  # [C]
    stem: Any  # [C] a hash
    first: Any  # [C] the first content word with that stem
    spread: Any  # [C] for such a first one, in how many sentences its stem is
    cursor: Any  # [C] for such a first one
    rank: Any  # [C] how many earlier sentences have its stem; negative if it is not the first in its own
    mentions: Any  # [M] content words, those of a stem together
    slots: Any  # [up to 8 C] a hash table of content words by stem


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
    addresses = PackedWeights(*map(_address, weights))
    lexicon = (vocabulary.keys.numpy(), vocabulary.directory(), vocabulary.common.numpy(), vocabulary.dimensions)
    firsts, clipped = np.append(0, totals.cumsum()), lengths.numpy().clip(0, width)
    of_pairs = np.zeros((network.pairs.of_pair.out_features, size, width, width), np.float32)
    of_sentences = np.zeros((network.pairs.of_sentence.out_features, size, width), np.float32)
    known = np.zeros((size, 3), np.int64)

    def work(begin: int, end: int) -> None:
        most, widest = int(totals[begin:end].max(initial=0)), 4 * max(*network.sizes, TOPICS) + 2
        rows, at_once = min(_GROUP, size * (width + 1)) + width, max(_GROUP + width, _PAIRS_AT_ONCE)
        shapes = [(rows * width, PAIR_FEATURES), (most, 2 * MATCHES), (most, 1), *[(rows, widest)] * 5]
        shapes += [(at_once, widest), (at_once, WIDTH), (rows, 1), (rows, 1)]
        buffers = [aligned(*shape, np.float32) for shape in shapes]
        scratch = _Scratch._make([*(each.ctypes.data for each in buffers), *network.sizes])
        indices = np.empty((18, max(most, width) + WIDTH), np.int64)
        own = pieces[firsts[begin] : firsts[end]]
        found = np.empty((3, len(own) + _AHEAD), np.uint32)
        _look_up(own, counts[begin:end].ravel(), *lexicon, found)
        _forward(addresses, own, found, counts, clipped, scratch, indices, of_pairs, of_sentences, known, begin, end)

    run_in_parts(work, size, _PIECES_WORTH_A_THREAD * size // max(1, len(pieces)))
    found = tables_of(torch.from_numpy(of_pairs).unbind(), torch.from_numpy(of_sentences).unbind())
    return found._replace(unfamiliar=is_unfamiliar(torch.from_numpy(known), vocabulary))


def _address(layer: Tensor) -> int | tuple[int, int, int]:
    return (layer.data_ptr(), layer.shape[1] - 1, len(layer) * WIDTH) if layer.ndim == 3 else layer.data_ptr()


@inlined
def _from(table: Any, row: int, column: int) -> Any:
    """Return `data(table[row, column:])`, which takes far longer to compile."""
    return pointer(table.ctypes.data + table.itemsize * (row * table.shape[1] + column), table.dtype.type(0))


@inlined
def _bigram(previous: int, word: int) -> int:
    return (previous * MIXER + word) * MIXER


@kernel
def _look_up(pieces: Any, counts: Any, keys: Any, directory: Any, common: Any, size: int, found: Any) -> None:
    """Fill the `word`, `bigram` and `marks` of all the pieces, `[3, T + _AHEAD]`, given their `[S]` counts.

    As a pass of its own, it keeps the keys in the cache, which the layers would push out.
    """
    values, words, bigrams, marks, end = data(pieces), _from(found, 0, 0), _from(found, 1, 0), _from(found, 2, 0), 0
    for count in counts:
        begin, end, previous = end, end + count, 1
        for at in range(begin, end):
            if at + _AHEAD < len(pieces):
                ahead = (at + _AHEAD) * _COLUMNS + WORD
                prefetch_bucket(keys, directory, values[ahead])
                prefetch_bucket(keys, directory, _bigram(values[ahead - _COLUMNS], values[ahead]))
            word = values[at * _COLUMNS + WORD]
            words[at], row = find(keys, directory, word), find(keys, directory, _bigram(previous, word))
            bigrams[at], marks[at], previous = row * size, _KNOWN_BIGRAM * (row != len(keys)), word
            prefetch(data(common), words[at])
        for at in range(begin, end):
            row = np.int64(words[at])
            marks[at] |= _KNOWN * (row != len(keys)) | _RARE * ~data(common)[row]
            words[at] = size * (row if row != len(keys) else find(keys, directory, values[at * _COLUMNS + ENDING]))


@called
def _list_contents(text: _Words, words: Any, scratch: _Scratch, years: Any, known: Any) -> int:
    """List the content words, and return C. Fill `trait` but for the spread, the `[n]` years, and `known`."""
    total = seen = paired = found = 0
    for sentence in range(text.length):
        begin, end, was_word, year = text.starts[sentence], text.starts[sentence + 1], False, 0
        for at in range(begin, end):
            shape, stem = min(max(text.pieces[at * _COLUMNS + SHAPE], 0), SHAPES - 1), text.pieces[at * _COLUMNS + STEM]
            is_word, is_content = (shape != PUNCTUATION) & (shape != NUMBER), (stem != 0) & (text.marks[at] & _RARE > 0)
            total, seen = total + is_word, seen + (is_word & (text.marks[at] & _KNOWN > 0))
            paired += is_word & was_word & (text.marks[at] & _KNOWN_BIGRAM > 0)
            text.piece[found + 1], text.sentence[found + 1], text.stem[found + 1] = at, sentence, stem
            found, floats(scratch.is_content)[at] = found + is_content, np.int32(is_content)
            traits = (shape * POSITIONS + min(at - begin, POSITIONS - 1)) * SPREADS * PLACES_FROM_END
            text.trait[at] = (traits + min(end - 1 - at, PLACES_FROM_END - 1)) * scratch.size
            was_word, year = is_word, max(year, text.pieces[at * _COLUMNS + YEAR])
            for lane in range(0, scratch.size, WIDTH):
                prefetch(words, text.word[at] + lane)
        years[sentence] = year
    known[0], known[1], known[2] = total, seen, paired
    return found


@called
def _find_mentions(text: _Words, contents: int, size: int) -> int:
    """List the mentions as `find_mentions` does, add the spreads to the traits, and return M.

    Whether a stem is new or shared cannot be predicted, so arithmetic takes the place of those branches.
    """
    bits = bits_for(4 * contents)
    for slot in range(1 << bits):
        text.slots[slot] = 0
    for word in range(1, contents + 1):
        key = text.stem[0] = text.stem[word]  # so that the search ends at a free slot too
        slot = (key >> (64 - bits)) & ((1 << bits) - 1)
        while text.stem[text.slots[slot]] != key:
            slot = (slot + 1) & ((1 << bits) - 1)
        first = text.first[word] = text.slots[slot] = text.slots[slot] + word * (text.slots[slot] == 0)
        text.spread[word], text.cursor[word] = 0, -1
        is_new = text.cursor[first] != text.sentence[word]
        text.rank[word] = (text.spread[first] + 1) * is_new - 1
        text.spread[first], text.cursor[first] = text.spread[first] + is_new, text.sentence[word]
    mentions = 0
    for word in range(1, contents + 1):
        spread = text.spread[text.first[word]]
        is_shared = (spread > 1) & (spread <= MOST_SENTENCES)
        text.trait[text.piece[word]] += min(spread, SPREADS - 1) * PLACES_FROM_END * size
        text.cursor[word] = mentions
        mentions += text.spread[word] * is_shared
        place = text.cursor[text.first[word]] + text.rank[word]
        # What is no mention is written past the end of the list.
        text.mentions[contents + (place - contents) * (is_shared & (text.rank[word] >= 0))] = word
    return mentions


@inlined
def _vector(text: _Words, words: Any, traits: Any, at: int, lane: int) -> Any:
    return load(traits, text.trait[at] + lane) + load(words, text.word[at] + lane) + load(words, text.bigram[at] + lane)


@called
def _pool(text: _Words, weights: PackedWeights, scratch: _Scratch, row: int) -> None:
    """Pool each sentence's words into `inputs` and `contents`, and fill `log_lengths`, from `row` on."""
    size, words, traits = scratch.size, floats(weights.words), floats(weights.traits)
    log_count = np.log(min(text.length, 32)) - 2
    for sentence in range(text.length):
        pooled = floats(scratch.inputs + _FLOAT * (row + sentence) * (4 * size + 2))
        begin, end = text.starts[sentence], text.starts[sentence + 1]
        scale = 1 / np.sqrt(max(end - begin, 1))
        for lane in range(0, size, WIDTH):
            magnitudes = sums = contents = zeros()
            for at in range(begin, end):
                prefetch(words, text.bigram[at + _AHEAD] + lane)
                vector = _vector(text, words, traits, at, lane)
                magnitudes, sums = magnitudes + magnitude(vector), sums + vector
                contents = multiply_add(load(words, text.word[at] + lane), floats(scratch.is_content)[at], contents)
            store(pooled, lane, (magnitudes + sums) * (scale / 6))  # their sum is twice that of the positive parts
            store(pooled, size + lane, sums * scale)
            for at in range(begin, begin + 2):
                vector = _vector(text, words, traits, at, lane) if at < end else zeros()
                store(pooled, (2 + at - begin) * size + lane, vector)
            store(floats(scratch.contents), (row + sentence) * size + lane, contents)
        pooled[4 * size] = floats(scratch.log_lengths)[row + sentence] = np.log(end - begin + 1) - 3
        pooled[4 * size + 1] = log_count


@called
def _read_contexts(text: _Words, weights: PackedWeights, scratch: _Scratch, mentions: int) -> None:
    """Fill `contexts` from each mention's piece and its two neighbours."""
    size, words, traits = scratch.size, floats(weights.words), floats(weights.traits)
    for begin in range(0, mentions, _MENTIONS_AT_ONCE):
        count = min(_MENTIONS_AT_ONCE, mentions - begin)
        for mention in range(count):
            word = text.mentions[begin + mention]
            start, end = text.starts[text.sentence[word]], text.starts[text.sentence[word] + 1]
            for place in range(3):
                at, window = (
                    text.piece[word] + place - 1,
                    floats(scratch.hidden + _FLOAT * (3 * mention + place) * size),
                )
                for lane in range(0, size, WIDTH):
                    store(window, lane, _vector(text, words, traits, at, lane) if start <= at < end else zeros())
        target = scratch.contexts + _FLOAT * begin * 2 * MATCHES
        linear(weights.mention, scratch.hidden, target, 2 * MATCHES, count)
    for lane in range(0, mentions * 2 * MATCHES, WIDTH):
        store(floats(scratch.contexts), lane, tanh(load(floats(scratch.contexts), lane)))


@inlined
def _is_name(text: _Words, word: int) -> Any:
    shape = text.pieces[text.piece[word] * _COLUMNS + SHAPE]
    return ((shape == CAPITALISED) | (shape == UPPER)) & (text.piece[word] > text.starts[text.sentence[word]])


@called
def _match(text: _Words, match: Any, contexts: Any, features: Any, mentions: int) -> None:
    """Fill the first features of each pair as `Lexical._matches` does, but leave them for `_compare` to damp."""
    for cell in range(text.length * text.length):
        store(features, cell * PAIR_FEATURES, zeros())
    end = 0
    while end < mentions:
        spread = text.spread[text.mentions[end]]
        begin, end, weight = end, end + spread, 1 / np.sqrt(np.float32(spread - 1))
        of_stem = (load(match, 0) * weight + load(match, MATCHES) * (spread == 2) + load(match, 4 * MATCHES)) * 0.5
        of_same, of_name = load(match, 2 * MATCHES) * (weight / 2), load(match, 3 * MATCHES) * (weight / 2)
        for one in range(begin, end - 1):
            for other in range(one + 1, end):
                u, v = text.mentions[one], text.mentions[other]
                same = text.pieces[text.piece[u] * _COLUMNS + WORD] == text.pieces[text.piece[v] * _COLUMNS + WORD]
                named = _is_name(text, u) | _is_name(text, v)
                facts = multiply_add(of_same, np.int32(same), multiply_add(of_name, np.int32(named), of_stem))
                for earlier, later in ((one, other), (other, one)):
                    given, giving = load(contexts, 2 * earlier * MATCHES), load(contexts, (2 * earlier + 1) * MATCHES)
                    taken, taking = load(contexts, 2 * later * MATCHES), load(contexts, (2 * later + 1) * MATCHES)
                    cell = text.sentence[text.mentions[earlier]] * text.length + text.sentence[text.mentions[later]]
                    value = multiply_add(giving, taken, given + taking + facts)
                    store(
                        features,
                        cell * PAIR_FEATURES,
                        multiply_add(value, weight, load(features, cell * PAIR_FEATURES)),
                    )


@called
def _describe_sentences(weights: PackedWeights, scratch: _Scratch, rows: int) -> None:
    """Fill a group's `sentences` and `topics` from what was pooled."""
    linear(weights.sentence, scratch.inputs, scratch.sentences, scratch.width, rows)
    layer_norm(floats(weights.sentence_norm), scratch.width, floats(scratch.sentences), rows)
    linear(weights.topic, scratch.contents, scratch.topics, TOPICS, rows)
    topics = floats(scratch.topics)
    for begin in range(0, rows * TOPICS, TOPICS):
        scale = 1 / max(np.sqrt(dot(topics, begin, topics, begin, TOPICS)), 1e-12)
        for lane in range(begin, begin + TOPICS, WIDTH):
            store(topics, lane, load(topics, lane) * scale)


class _Block(NamedTuple):
    """The pairs (u, v) of one extract that are taken at once: every v, for some u. Rows are those of the group."""

    begin: int  # the first u
    end: int
    row: int  # the extract's first sentence
    length: int
    features: int  # the address of the first pair's


@inlined
def _block(row: int, length: int, features: int, begin: int) -> _Block:
    end = min(begin + max(1, _PAIRS_AT_ONCE // length), row + length)
    return _Block(begin, end, row, length, features + _FLOAT * (begin - row) * length * PAIR_FEATURES)


@called
def _compare(block: _Block, likeness: Any, scratch: _Scratch) -> None:
    """Complete each pair's features: damp its matches, and add its likenesses, later year and ratio of lengths."""
    topics, log_lengths, years, pair = floats(scratch.topics), floats(scratch.log_lengths), floats(scratch.years), 0
    for u in range(block.begin, block.end):
        for v in range(block.row, block.row + block.length):
            for lane in range(0, TOPICS, WIDTH):
                product = load(topics, u * TOPICS + lane) * load(topics, v * TOPICS + lane)
                store(floats(scratch.hidden), pair * TOPICS + lane, product * 8)
            features = floats(block.features + _FLOAT * pair * PAIR_FEATURES)
            matches = load(features, 0)
            store(features, 0, matches / root(root(1 + matches * matches)))
            features[PAIR_FEATURES - 2] = np.sign(years[u] - years[v]) if years[u] * years[v] > 0 else 0
            features[PAIR_FEATURES - 1] = log_lengths[u] - log_lengths[v]
            pair += 1
    linear(likeness, scratch.hidden, block.features + _FLOAT * MATCHES, PAIR_FEATURES, pair)


@called
def _pair_layer(block: _Block, layer: Any, scratch: _Scratch) -> None:
    """Compute a `_PairLayer` from `sides` and `features`, into `hidden`, `[pairs, pair width]`."""
    size, hidden, sides, pair = scratch.pair_width, floats(scratch.hidden), floats(scratch.sides), 0
    linear(layer, block.features, scratch.hidden, size, (block.end - block.begin) * block.length)
    for u in range(block.begin, block.end):
        for v in range(block.row, block.row + block.length):
            for lane in range(0, size, WIDTH):
                both = load(sides, 2 * u * size + lane) + load(sides, (2 * v + 1) * size + lane)
                store(hidden, pair * size + lane, relu(load(hidden, pair * size + lane) + both))
            pair += 1


@called
def _survey(weights: PackedWeights, scratch: _Scratch, row: int, n: int, features: int, mean: Any) -> None:
    """Put each sentence of an extract in `inputs` with what it pools from its pairs, and fill the text's `mean`."""
    width, size = scratch.width, scratch.pair_width
    sentences, context, inputs = floats(scratch.sentences), floats(scratch.inputs), width + 2 * size
    for lane in range(0, width, WIDTH):
        sums = zeros()
        for u in range(row, row + n):
            sums = sums + load(sentences, u * width + lane)
            store(context, u * inputs + lane, load(sentences, u * width + lane))
        store(mean, lane, sums * (1 / max(n, 1)))
    begin = row
    while begin < row + n:
        block = _block(row, n, features, begin)
        _compare(block, weights.likeness, scratch)
        _pair_layer(block, weights.survey_features, scratch)
        for u in range(begin, block.end):
            hidden = floats(scratch.hidden + _FLOAT * (u - begin) * n * size)
            for lane in range(0, size, WIDTH):
                sums = strongest = zeros()
                store(hidden, (u - row) * size + lane, zeros())
                for v in range(n):
                    values = load(hidden, v * size + lane)
                    sums, strongest = sums + values, larger(strongest, values)
                store(context, u * inputs + width + lane, sums * (1 / max(n - 1, 1)))
                store(context, u * inputs + width + size + lane, strongest)
        begin = block.end


@called
def _update_sentences(weights: PackedWeights, scratch: _Scratch, lengths: Any, extracts: int, rows: int) -> None:
    """Update each sentence's vector with the mean of its text and with its own pairs, as `PairNetwork` does."""
    width, sentences, hidden = scratch.width, floats(scratch.sentences), floats(scratch.hidden)
    means, shared = scratch.contents, scratch.topics  # no longer needed, so reused
    linear(weights.survey_sentences, scratch.sentences, scratch.sides, 2 * scratch.pair_width, rows)
    row, features = 0, scratch.features
    for extract in range(extracts):
        n = lengths[extract]
        _survey(weights, scratch, row, n, features, floats(means + _FLOAT * extract * width))
        row, features = row + n, features + _FLOAT * n * n * PAIR_FEATURES
    linear(weights.update_text, means, shared, width, extracts)
    linear(weights.update_own, scratch.inputs, scratch.hidden, width, rows)
    at = 0
    for extract in range(extracts):
        for _ in range(lengths[extract]):
            for lane in range(extract * width, (extract + 1) * width, WIDTH):
                store(hidden, at, relu(load(hidden, at) + load(floats(shared), lane)))
                at += WIDTH
    linear(weights.update_out, scratch.hidden, scratch.inputs, width, rows)
    for lane in range(0, rows * width, WIDTH):
        store(sentences, lane, load(sentences, lane) + load(floats(scratch.inputs), lane))
    layer_norm(floats(weights.update_norm), width, sentences, rows)


@called
def _write_logits(
    weights: PackedWeights, scratch: _Scratch, lengths: Any, of_pairs: Any, of_sentences: Any, group: Any, rows: int
) -> None:
    """Write the logits of the pairs and of the sentences, for the extracts from `group[0]` up to `group[1]`."""
    logits, own_logits, width = floats(scratch.logits), floats(scratch.inputs), of_sentences.shape[2]
    linear(weights.judge_sentences, scratch.sentences, scratch.sides, 2 * scratch.pair_width, rows)
    linear(weights.of_sentence, scratch.sentences, scratch.inputs, WIDTH, rows)
    row, features = 0, scratch.features
    for extract in range(group[0], group[1]):
        n, begin = lengths[extract], row
        while begin < row + n:
            block = _block(row, n, features, begin)
            _pair_layer(block, weights.judge_features, scratch)
            linear(weights.of_pair, scratch.hidden, scratch.logits, WIDTH, (block.end - begin) * n)
            for u in range(begin, block.end):
                for output in range(len(of_sentences)):
                    data(of_sentences)[(output * len(lengths) + extract) * width + u - row] = own_logits[
                        u * WIDTH + output
                    ]
                for output in range(len(of_pairs)):
                    at = ((output * len(lengths) + extract) * width + u - row) * width
                    for v in range(n):
                        data(of_pairs)[at + v] = logits[((u - begin) * n + v) * WIDTH + output]
            begin = block.end
        row, features = row + n, features + _FLOAT * n * n * PAIR_FEATURES


@kernel
def _forward(
    weights: PackedWeights,
    pieces: Any,
    found: Any,
    counts: Any,
    lengths: Any,
    scratch: _Scratch,
    indices: Any,
    of_pairs: Any,
    of_sentences: Any,
    known: Any,
    begin: int,
    end: int,
) -> None:
    """Fill the outputs for the extracts from `begin` up to `end`, whose `pieces` have been `found` by `_look_up`."""
    rows = cells = first = 0
    for extract in range(begin, end):
        text = _Words(
            length=lengths[extract],
            pieces=_from(pieces, first, 0),
            starts=_from(indices, 0, 0),
            word=_from(found, 0, first),
            bigram=_from(found, 1, first),
            marks=_from(found, 2, first),
            trait=_from(indices, 1, 0),
            piece=_from(indices, 2, 0),
            sentence=_from(indices, 3, 0),
            stem=_from(indices, 4, 0),
            first=_from(indices, 5, 0),
            spread=_from(indices, 6, 0),
            cursor=_from(indices, 7, 0),
            rank=_from(indices, 8, 0),
            mentions=_from(indices, 9, 0),
            slots=_from(indices, 10, 0),
        )
        text.starts[0] = 0
        for sentence in range(counts.shape[1]):
            text.starts[sentence + 1] = text.starts[sentence] + counts[extract, sentence]
        first += text.starts[counts.shape[1]]
        contents = _list_contents(
            text, floats(weights.words), scratch, floats(scratch.years + _FLOAT * rows), _from(known, extract, 0)
        )
        mentions = _find_mentions(text, contents, scratch.size)
        _pool(text, weights, scratch, rows)
        _read_contexts(text, weights, scratch, mentions)
        features = floats(scratch.features + _FLOAT * cells * PAIR_FEATURES)
        _match(text, floats(weights.match), floats(scratch.contexts), features, mentions)
        rows, cells = rows + text.length, cells + text.length * text.length
        if max(rows, extract + 1 - begin) >= _GROUP or extract + 1 == end:
            _describe_sentences(weights, scratch, rows)
            _update_sentences(weights, scratch, data(lengths[begin:]), extract + 1 - begin, rows)
            _write_logits(weights, scratch, lengths, of_pairs, of_sentences, (begin, extract + 1), rows)
            begin, rows, cells = extract + 1, 0, 0
