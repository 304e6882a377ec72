"""`Lexical.forward` for inference on a GPU. Kernels go from pieces to the inputs of the dense layers.

The PyTorch code is the definition. Here no piece's vector is ever stored, and every sum is taken in a fixed order.
"""

import triton
import triton.language as tl
from torch import Tensor
from torch.nn.functional import normalize

from ..data.sentences import Pieces
from ..runtime.devices import launch
from ..text import tokeniser as pieces
from . import lexical_parts as parts
from .base import Tables
from .lexical import Lexical
from .lexical_parts import is_unfamiliar
from .words_triton import (
    BIGRAM_ROW,
    FACTS,
    FIRST_MENTION,
    FROM_END,
    MENTION,
    MOST_SENTENCES,
    PIECE,
    POSITION,
    ROW,
    SENTENCE,
    SHAPE,
    SPREAD,
    WORD,
    find_words,
)

SHAPES = tl.constexpr(pieces.SHAPES)
CAPITALISED = tl.constexpr(pieces.CAPITALISED)
UPPER = tl.constexpr(pieces.UPPER)
POSITIONS = tl.constexpr(parts.POSITIONS)
SPREADS = tl.constexpr(parts.SPREADS)
PLACES_FROM_END = tl.constexpr(parts.PLACES_FROM_END)
MATCHES = tl.constexpr(parts.MATCHES)
TOPICS = tl.constexpr(parts.TOPICS)
LIKENESSES = tl.constexpr(parts.LIKENESSES)
PAIR_FEATURES = tl.constexpr(parts.PAIR_FEATURES)
TILE = tl.constexpr(16)
"""The pieces, mentions or sentences that a program takes at once. It is the least that `tl.dot` multiplies."""


def tables(network: Lexical, text: Pieces, lengths: Tensor, mask: Tensor) -> Tables:
    """Compute `lexical.LEXICAL_TABLES`. The weights are read where they are, since packing them would add launches."""
    size, width = mask.shape
    device = mask.device
    vocabulary = network.vocabulary
    table = vocabulary.table
    text = Pieces(text.values.contiguous(), text.counts.contiguous())
    words = find_words(text, vocabulary.keys, vocabulary.common, size, width)
    vectors = (text.values, words.facts, table, tuple(network.traits))
    sizes = {"SIZE": vocabulary.dimensions, "LANES": triton.next_power_of_2(vocabulary.dimensions)}
    sentences = (text.counts, words.ends, width)

    pooled = table.new_empty(size, width, 4 * vocabulary.dimensions + 2)
    contents = table.new_empty(size * width, vocabulary.dimensions)
    launch(pool_kernel, size * width, device, *vectors, *sentences, lengths.contiguous(), pooled, contents, **sizes)

    total = len(text.values)
    contexts = table.new_empty(total, 2 * parts.MATCHES)
    mentions = (words.mentions, words.mentions_so_far, total, network.mention.weight, network.mention.bias, contexts)
    launch(context_kernel, triton.cdiv(total, TILE.value), device, *vectors, *mentions, **sizes)

    features = table.new_empty(size, width, width, parts.PAIR_FEATURES)
    matches = (text.values, words.facts, words.mentions, contexts, network.match.weight, network.match.bias)
    others = (normalize(network.topic(contents)), network.likeness.weight, words.years)
    programs = size * width * triton.cdiv(width, TILE.value)
    launch(pair_kernel, programs, device, *sentences, *matches, *others, features, num_warps=1)

    found: Tables = network.pairs(network.sentence(pooled), features, mask)
    return found._replace(unfamiliar=is_unfamiliar(words.known, vocabulary))


@triton.jit
def _rows(table: tl.tensor, row: tl.tensor, live: tl.tensor, SIZE: tl.constexpr, LANES: tl.constexpr) -> tl.tensor:
    """Read `[TILE]` rows of a table that is SIZE wide, as `[TILE, LANES]`. What is not there is 0."""
    lane = tl.arange(0, LANES)[None, :]
    return tl.load(table + row.to(tl.int64)[:, None] * SIZE + lane, live[:, None] & (lane < SIZE), 0.0)


@triton.jit
def _vectors(
    text: tl.tensor,
    facts: tl.tensor,
    table: tl.tensor,
    traits: tl.tuple,
    piece: tl.tensor,
    live: tl.tensor,
    SIZE: tl.constexpr,
    LANES: tl.constexpr,
) -> tl.tuple:
    """Return the vectors of `[TILE]` pieces alone, and in their context."""
    own = facts + piece * FACTS
    shape = tl.load(text + piece * PIECE + SHAPE, live, 0)
    total = _rows(traits[0], tl.minimum(tl.maximum(shape, 0), SHAPES - 1), live, SIZE, LANES)
    total += _rows(traits[1], tl.minimum(tl.load(own + POSITION, live, 0), POSITIONS - 1), live, SIZE, LANES)
    total += _rows(traits[2], tl.minimum(tl.load(own + SPREAD, live, 0), SPREADS - 1), live, SIZE, LANES)
    total += _rows(traits[3], tl.minimum(tl.load(own + FROM_END, live, 0), PLACES_FROM_END - 1), live, SIZE, LANES)
    plain = _rows(table, tl.load(own + ROW, live, 0), live, SIZE, LANES)
    return plain, total + plain + _rows(table, tl.load(own + BIGRAM_ROW, live, 0), live, SIZE, LANES)


@triton.jit
def _log_length(count: tl.tensor) -> tl.tensor:
    return tl.log(count.to(tl.float32) + 1) - 3


@triton.jit(do_not_specialize=["width"])
def pool_kernel(
    text: tl.tensor,
    facts: tl.tensor,
    table: tl.tensor,
    traits: tl.tuple,
    counts: tl.tensor,
    ends: tl.tensor,
    width: tl.tensor,
    lengths: tl.tensor,
    pooled: tl.tensor,
    contents: tl.tensor,
    SIZE: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """Describe one sentence as `Lexical._pool` does, with the two lengths, and sum its content words."""
    sentence = tl.program_id(0).to(tl.int64)
    count = tl.load(counts + sentence).to(tl.int32)
    first = tl.load(ends + sentence) - count
    positive = tl.zeros((TILE, LANES), tl.float32)
    sums = tl.zeros((TILE, LANES), tl.float32)
    content = tl.zeros((TILE, LANES), tl.float32)
    opening = tl.zeros((TILE, LANES), tl.float32)
    begin = 0
    while begin < count:
        position = begin + tl.arange(0, TILE)
        live = position < count
        plain, vectors = _vectors(text, facts, table, traits, first + position, live, SIZE, LANES)
        is_content = tl.load(facts + (first + position) * FACTS + SPREAD, live, 0) > 0
        positive += tl.maximum(vectors, 0.0)
        sums += vectors
        content += tl.where(is_content[:, None], plain, 0.0)
        opening = tl.where(begin == 0, vectors, opening)
        begin += TILE

    lane = tl.arange(0, LANES)
    place = tl.arange(0, TILE)[:, None]
    own = pooled + sentence * (4 * SIZE + 2)
    scale = tl.rsqrt(tl.maximum(count, 1).to(tl.float32))
    length = tl.minimum(tl.maximum(tl.load(lengths + sentence // width), 1), 32)
    tl.store(own + lane, tl.sum(positive, 0) * scale / 3, lane < SIZE)
    tl.store(own + SIZE + lane, tl.sum(sums, 0) * scale, lane < SIZE)
    tl.store(own + (2 + place) * SIZE + lane[None, :], opening, (place < 2) & (lane < SIZE)[None, :])
    tl.store(own + 4 * SIZE, _log_length(count))
    tl.store(own + 4 * SIZE + 1, tl.log(length.to(tl.float32)) - 2)
    tl.store(contents + sentence * SIZE + lane, tl.sum(content, 0), lane < SIZE)


@triton.jit(do_not_specialize=["total"])
def context_kernel(
    text: tl.tensor,
    facts: tl.tensor,
    table: tl.tensor,
    traits: tl.tuple,
    mentions: tl.tensor,
    mentions_so_far: tl.tensor,
    total: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    contexts: tl.tensor,
    SIZE: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """Read some mentions, each with the piece before it and the one after."""
    begin = tl.program_id(0).to(tl.int64) * TILE
    count = tl.load(mentions_so_far + total - 1)
    if begin < count:
        mention = begin + tl.arange(0, TILE)
        piece = tl.load(mentions + mention, mention < count, 0)
        own = facts + piece * FACTS
        is_shared = tl.load(own + MENTION, mention < count, -1) >= 0
        inside = (tl.load(own + POSITION) > 0, is_shared, tl.load(own + FROM_END) > 0)
        lane = tl.arange(0, LANES)[:, None]
        output = tl.arange(0, 2 * MATCHES)[None, :]
        sums = tl.broadcast_to(tl.load(bias + output), (TILE, 2 * MATCHES))
        for place in tl.static_range(3):
            window = _vectors(text, facts, table, traits, piece + place - 1, is_shared & inside[place], SIZE, LANES)[1]
            layer = tl.load(weight + (3 * output + place) * SIZE + lane, lane < SIZE, 0.0)
            sums = tl.dot(window, layer, sums, input_precision="ieee")
        tanh = 2 * tl.sigmoid(2 * sums) - 1
        tl.store(contexts + mention[:, None] * (2 * MATCHES) + output, tanh, is_shared[:, None])


@triton.jit
def _is_name(text: tl.tensor, facts: tl.tensor, piece: tl.tensor) -> tl.tensor:
    shape = tl.load(text + piece * PIECE + SHAPE)
    return ((shape == CAPITALISED) | (shape == UPPER)) & (tl.load(facts + piece * FACTS + POSITION) > 0)


@triton.jit
def _match(
    text: tl.tensor,
    facts: tl.tensor,
    mentions: tl.tensor,
    contexts: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    piece: tl.tensor,
    others: tl.tensor,
) -> tl.tensor:
    """Return what the mention at `piece` adds to its sentence's matches with `[TILE, 1]` others: `[TILE, MATCHES]`."""
    earlier = tl.load(facts + piece * FACTS + MENTION).to(tl.int64)
    spread = tl.load(facts + piece * FACTS + SPREAD)
    turn = tl.arange(0, MOST_SENTENCES)[None, :]
    peer = tl.load(facts + piece * FACTS + FIRST_MENTION).to(tl.int64) + turn
    is_peer = (turn < spread) & (peer != earlier)
    sentence = tl.load(facts + tl.load(mentions + peer, is_peer, 0) * FACTS + SENTENCE, is_peer, -1)
    later = tl.max(tl.where(sentence == others, peer, -1), 1, keep_dims=True)
    shares = later >= 0
    their_piece = tl.load(mentions + later, shares, 0)

    lane = tl.arange(0, MATCHES)[None, :]
    scale = tl.rsqrt((spread - 1).to(tl.float32))
    is_spelt_alike = tl.load(text + piece * PIECE + WORD) == tl.load(text + their_piece * PIECE + WORD)
    has_name = _is_name(text, facts, piece) | _is_name(text, facts, their_piece)
    said = tl.load(bias + lane) + tl.load(weight + 4 * lane) * scale
    said += tl.where(spread == 2, tl.load(weight + 4 * lane + 1), 0.0)
    said += tl.where(is_spelt_alike, scale, 0.0) * tl.load(weight + 4 * lane + 2)
    said += tl.where(has_name, scale, 0.0) * tl.load(weight + 4 * lane + 3)

    # One half of a context counts by itself, and the other is multiplied by the other mention's.
    ours = contexts + earlier * (2 * MATCHES) + lane
    theirs = contexts + later * (2 * MATCHES) + lane
    terms = tl.load(ours) + tl.load(theirs + MATCHES, shares, 0.0)
    value = terms + tl.load(ours + MATCHES) * tl.load(theirs, shares, 0.0) + said / 2
    return tl.where(shares, value * scale, 0.0)


@triton.jit(do_not_specialize=["width"])
def pair_kernel(
    counts: tl.tensor,
    ends: tl.tensor,
    width: tl.tensor,
    text: tl.tensor,
    facts: tl.tensor,
    mentions: tl.tensor,
    contexts: tl.tensor,
    match_weight: tl.tensor,
    match_bias: tl.tensor,
    topics: tl.tensor,
    likeness: tl.tensor,
    years: tl.tensor,
    features: tl.tensor,
) -> None:
    """Write the features of one sentence's pairs with TILE others of its extract."""
    tiles = tl.cdiv(width, TILE)
    sentence = (tl.program_id(0) // tiles).to(tl.int64)
    place = tl.program_id(0) % tiles * TILE + tl.arange(0, TILE)[:, None]
    live = place < width
    others = sentence // width * width + place
    own = features + (sentence * width + place) * PAIR_FEATURES

    count = tl.load(counts + sentence)
    end = tl.load(ends + sentence)
    matches = tl.zeros((TILE, MATCHES), tl.float32)
    piece = end - count
    while piece < end:
        if tl.load(facts + piece * FACTS + MENTION) >= 0:
            matches += _match(text, facts, mentions, contexts, match_weight, match_bias, piece, others)
        piece += 1
    tl.store(own + tl.arange(0, MATCHES)[None, :], matches * tl.sqrt(tl.rsqrt(1 + matches * matches)), live)

    lane = tl.arange(0, TOPICS)
    output = tl.arange(0, LIKENESSES)[None, :]
    ours = tl.load(topics + sentence * TOPICS + lane[None, :])
    products = 8 * ours * tl.load(topics + others * TOPICS + lane[None, :], live, 0.0)
    layer = tl.load(likeness + output * TOPICS + lane[:, None])
    tl.store(own + MATCHES + output, tl.dot(products, layer, input_precision="ieee"), live)

    year = tl.load(years + sentence)
    their_year = tl.load(years + others, live, 0)
    later = (year > their_year).to(tl.float32) - (year < their_year).to(tl.float32)
    tl.store(own + PAIR_FEATURES - 2, tl.where((year > 0) & (their_year > 0), later, 0.0), live)
    tl.store(own + PAIR_FEATURES - 1, _log_length(count) - _log_length(tl.load(counts + others, live, 0)), live)
