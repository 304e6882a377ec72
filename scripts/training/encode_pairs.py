"""Run the rounded encoder on sound and damaged pairs of sentences, and keep what it makes of them.

A shard of 1,000 pairs takes about a minute on one core. Finished shards are kept, so several runs can share the work.
"""

import argparse
import random

import torch
from damage import Damage, Line, lines_of
from open_texts import Text, drawn
from workshop import Workshop

from sentorder_torch.data.sentences import Pieces
from sentorder_torch.networks.pretrained.pair_reader import joined
from sentorder_torch.networks.pretrained.subwords import subwords_view

PAIRS_IN_A_SHARD = 1000
_EMPHASIS = {
    "written/stories": 7,
    "written/summaries": 6,
    "written/captions": 4,
    "written/howto": 3,
    "news": 1.7,
    "abstracts": 1.2,
    "reference": 0.7,
    "advice": 0.6,
}
_LONGEST_PAIR = 520
"""In characters. Longer pairs teach no more, and cost more."""


def pair_from(text: Text, damage: Damage) -> list[Line]:
    """Draw two lines, or now and then one, in the order in which the encoder is to read them."""
    chance = damage.chance
    lines = lines_of(text)[:12]
    kind = chance.random()
    if kind < 0.3:
        begin = min(chance.randrange(len(lines) - 1), chance.randrange(len(lines) - 1))
        pair = lines[begin : begin + 2]
    else:
        pair = damage.thinned(lines[: chance.choice((5, 8, 12))], 2)
    if kind > 0.98:
        pair = [chance.choice([lines[0], damage.scrambled(pair[0]), pair[1], *damage.hollowed(text, pair[:1])])]
    elif kind > 0.82:
        pair[1] = damage.intruder(text, like_share=0.75)
    elif kind > 0.78:
        pair = [damage.scrambled(pair[0]), damage.scrambled(pair[1]) if chance.random() < 0.4 else pair[1]]
    elif kind > 0.75:
        pair = damage.hollowed(text, pair)
    return damage.cased(text, chance.sample(pair, len(pair)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, nargs=2, default=(0, 46), metavar=("FROM", "TO"))
    workshop = Workshop(parser)
    encoder, tokenizer = workshop.load("encoder")
    read = subwords_view(tokenizer, rejoins=True).read
    damage = Damage(workshop.train, random.Random())
    for shard in range(*workshop.options.shards):
        if workshop.has(f"pairs-{shard}"):
            continue
        damage.chance.seed(shard)
        texts = drawn(workshop.train, 2 * PAIRS_IN_A_SHARD, damage.chance, _EMPHASIS)
        pairs = [(text.corpus, pair_from(text, damage)) for text in texts]
        pairs = [each for each in pairs if sum(len(line.text) for line in each[1]) < _LONGEST_PAIR][:PAIRS_IN_A_SHARD]
        sizes = torch.tensor([len(pair) for _, pair in pairs])
        firsts = sizes.cumsum(0) - sizes
        sentences = Pieces(*map(torch.from_numpy, read([line.text for _, pair in pairs for line in pair])))
        summaries = encoder(joined(sentences, firsts, (firsts + 1).where(sizes > 1, -1)))
        workshop.save(f"pairs-{shard}", (pairs, summaries.half()))
        print(f"shard {shard}", flush=True)


if __name__ == "__main__":
    main()
