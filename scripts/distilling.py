"""The teacher of the built-in model, and the file of what it says of each training text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sentorder_torch import Extract, Orderer, fit
from sentorder_torch.batches.buckets import chunked
from sentorder_torch.ops.preferences import table_of

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
LONGEST = 16
SHARES = {  # how many of a corpus's texts, and how many times
    "acl-abstracts.train": (5000, 1),
    "wikinews.train": (None, 2),
    "wikipedia-leads": (3000, 1),
    "wikipedia-paragraphs": (5000, 1),
    "oanc": (3000, 1),
    "fairytales": (None, 1),
    "storybooks": (None, 2),
}


def openings(texts: Sequence[Extract]) -> list[Sequence[str]]:
    return [text.sentences[:LONGEST] for text in texts]


def fit_teacher(corpora: Mapping[str, Sequence[Extract]], dev: Sequence[Extract], device: str) -> Orderer:
    train = [text for name, (count, times) in SHARES.items() for text in openings(corpora[name][:count]) * times]
    options = {"pretrained": ENCODER, "dev": openings(dev), "epochs": 2, "batch_size": 48, "learning_rate": 2e-4}
    return fit(train, "transformer", seed=0, device=device, **options)


@torch.no_grad()
def write_lessons(teacher: Orderer, texts: Sequence[Extract], path: Path) -> None:
    """Each text's `[n, n]` logits of u before v, flat and one after another."""
    cut, tables = openings(texts), {}
    by_size = sorted(range(len(cut)), key=lambda index: (len(cut[index]), sum(map(len, cut[index]))))
    for indices in chunked(by_size, 256):
        batch = teacher.batch(cut[index] for index in indices).to(teacher.device)
        with torch.autocast("cuda", torch.bfloat16, enabled=teacher.device.type == "cuda"):
            before = table_of(teacher.preferences(batch)[0]).float().cpu()
        for index, table in zip(indices, before - before.mT, strict=True):
            tables[index] = table[: len(cut[index]), : len(cut[index])].flatten()
    with path.open("wb") as file:
        np.save(file, torch.cat([tables[index] for index in range(len(cut))]).half().numpy())


class Lessons:
    """The teacher's chances for any selection of a text's sentences, in any order and letter case."""

    def __init__(self, texts: Sequence[Extract], path: Path) -> None:
        cut = openings(texts)
        tables = torch.from_numpy(np.load(path)).float().sigmoid().split([len(each) ** 2 for each in cut])
        self.known = {
            text.id: (
                {sentence.lower(): index for index, sentence in enumerate(sentences)},
                np.pad(table.view(len(sentences), -1).numpy(), (0, 1), constant_values=np.nan),
            )
            for text, sentences, table in zip(texts, cut, tables, strict=True)
        }

    def __call__(self, text: Extract) -> Tensor:
        places, table = self.known[text.id]
        indices = [places.get(sentence.lower(), -1) for sentence in text.sentences]
        return torch.from_numpy(table[np.ix_(indices, indices)])
