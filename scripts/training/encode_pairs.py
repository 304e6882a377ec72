"""Run the rounded encoder on sound and damaged pairs of sentences, and keep what it makes of them.

A shard of 1,000 pairs takes about a minute on one core. Finished shards are kept, so several runs can share the work.
"""

import argparse
import random

import torch
from damage import Damage, Line, lines_of
from open_texts import CorpusText, drawn
from workspace import Workspace

from sentorder_torch.data.sentences import Pieces
from sentorder_torch.networks.pair_reader import packed_pairs
from sentorder_torch.networks.subwords import subwords_view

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


def pair_from(text: CorpusText, damage: Damage) -> list[Line]:
    """Draw two lines, or now and then one, in the order in which the encoder is to read them."""
    rng = damage.rng
    lines = lines_of(text)[:12]
    kind = rng.random()
    if kind < 0.3:
        begin = min(rng.randrange(len(lines) - 1), rng.randrange(len(lines) - 1))
        pair = lines[begin : begin + 2]
    else:
        pair = damage.thinned(lines[: rng.choice((5, 8, 12))], 2)
    if kind > 0.98:
        pair = [rng.choice([lines[0], damage.scrambled(pair[0]), pair[1], *damage.hollowed(text, pair[:1])])]
    elif kind > 0.82:
        pair[1] = damage.intruder(text, similar_share=0.75)
    elif kind > 0.78:
        pair = [damage.scrambled(pair[0]), damage.scrambled(pair[1]) if rng.random() < 0.4 else pair[1]]
    elif kind > 0.75:
        pair = damage.hollowed(text, pair)
    return damage.cased(text, rng.sample(pair, len(pair)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, nargs=2, default=(0, 46), metavar=("FROM", "TO"))
    workspace = Workspace(parser)
    encoder, tokenizer = workspace.load("encoder")
    read = subwords_view(tokenizer, rejoins=True).read
    damage = Damage(workspace.train, random.Random())
    for shard in range(*workspace.options.shards):
        if workspace.has(f"pairs-{shard}"):
            continue
        damage.rng.seed(shard)
        texts = drawn(workspace.train, 2 * PAIRS_IN_A_SHARD, damage.rng, _EMPHASIS)
        pairs = [(text.corpus, pair_from(text, damage)) for text in texts]
        pairs = [each for each in pairs if sum(len(line.text) for line in each[1]) < _LONGEST_PAIR][:PAIRS_IN_A_SHARD]
        sizes = torch.tensor([len(pair) for _, pair in pairs])
        firsts = sizes.cumsum(0) - sizes
        sentences = Pieces(*map(torch.from_numpy, read([line.text for _, pair in pairs for line in pair])))
        embeddings = encoder(packed_pairs(sentences, firsts, (firsts + 1).where(sizes > 1, -1)))
        workspace.save(f"pairs-{shard}", (pairs, embeddings.half()))
        print(f"shard {shard}", flush=True)


if __name__ == "__main__":
    main()
