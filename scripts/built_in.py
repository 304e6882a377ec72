"""What the scripts that measure a built-in model share: their options, the model, and the texts."""

import argparse
import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sentorder_torch import Extract, Orderer, bench
from sentorder_torch.networks import PairReader
from sentorder_torch.networks.pair_reader import EncoderCache


class Trial:
    """A model, and the corpora to try it on."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.model = Orderer.load(options.model, device=options.device)
        self.data: Path = options.data
        self.most: int | None = options.most

    def path(self, name: str) -> Path:
        return self.data / f"{name}.jsonl.gz"

    def read(self, name: str) -> list[Extract]:
        """Return a corpus, or an even sample of it if `--most` asks for fewer texts."""
        texts = list(bench.read_corpus(self.path(name)))
        return random.Random(0).sample(texts, len(texts))[: self.most]

    def bare(self, name: str, longest: int | None = None) -> list[Extract]:
        """Return the texts without their sources, cut to their first sentences."""
        return [Extract(text.right_text[:longest], group=text.group) for text in self.read(name)]

    def paragraphs(self, *names: str) -> list[Extract]:
        """Return the first 4 to 8 sentences of the texts that have them."""
        chance = random.Random(0)
        texts = [text for name in names for text in bench.read_corpus(self.path(name)) if len(text) >= 4]
        texts = chance.sample(texts, len(texts))[: self.most]
        return [Extract(text.right_text[: chance.randint(4, 8)], group=text.group) for text in texts]


def shuffled(texts: Sequence[Extract]) -> list[Extract]:
    chance = random.Random(0)
    return [text.rearranged(chance.sample(range(len(text)), len(text))) for text in texts]


def run(description: str | None, parts: Mapping[str, Callable[[Trial], None]]) -> None:
    """Parse the command line, and run the parts that it asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with benchmarks/, open/ and ratings/")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", choices=list(parts), action="append", help="run just this part; repeatable")
    parser.add_argument("--most", type=int, help="take at most this many texts of each corpus")
    parser.add_argument("--encoder-cache", type=Path, help="a file that spares accurate from encoding a pair twice")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "at least one text is")
    trial = Trial(options)
    reader = trial.model.ensemble.coherence_network
    encoder_cache = EncoderCache()
    if options.encoder_cache and isinstance(reader, PairReader):
        encoder_cache.load(options.encoder_cache)
        reader.encoder_cache = encoder_cache
    for name in options.only or parts:
        parts[name](trial)
        if options.encoder_cache:
            encoder_cache.save(options.encoder_cache)
