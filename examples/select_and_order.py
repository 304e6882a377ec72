"""An extractive multi-document summariser, trained to select sentences and to order them with one encoder.

python examples/select_and_order.py [--train CORPUS --test CORPUS] [--device cuda]
A corpus has source documents, and summaries that are drawn from them and stored in the right order.
"""

import argparse
import random
from collections.abc import Sequence

import torch
from made_up_news import made_up_news
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

from sentorder_torch import Batch, Extract, Orderer, OrderingHead, bench, losses, metrics, ops
from sentorder_torch.generation import pool_sentences


class Summariser(nn.Module):
    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.tokenizer, self.encoder = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
        nn.ModuleList([self.encoder.embeddings, *self.encoder.encoder.layer[:-2]]).requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.selector = nn.Sequential(nn.Linear(2 * width + 1, 128), nn.ReLU(), nn.Linear(128, 1))
        self.head, self.paper = OrderingHead(width), Orderer.load("bollegala2005")
        self.weights = nn.Parameter(torch.cat([torch.ones(3), self.paper.weights.float()]))

    def encode(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=48, return_tensors="pt")
        tokens = tokens.to(self.weights.device)
        return pool_sentences(self.encoder(**tokens)[0], tokens["attention_mask"] - 1, 1).embeddings[:, 0]

    def read(self, extracts: Sequence[Extract]) -> tuple[Batch, Tensor]:
        """Every source sentence as a candidate, and the summaries as `[B, k]` indices of candidates."""
        device = self.weights.device
        texts = [text for each in extracts for document in each.documents for text in document]
        by_length = torch.tensor(list(map(len, texts))).argsort()  # so that little is spent on padding
        vectors = torch.cat([self.encode([texts[i] for i in part]) for part in by_length.chunk(6)])[by_length.argsort()]

        places = [[(d, p) for d, text in enumerate(each.documents) for p in range(len(text))] for each in extracts]
        documents, positions = pad_sequence(list(map(torch.tensor, places)), True, -1).to(device).unbind(2)
        real = documents >= 0
        sources = vectors.new_zeros(len(extracts), int(documents.max()) + 1, int(positions.max()) + 1, vectors.shape[1])
        where = real.nonzero()[:, 0], documents[real], positions[real]
        sources[where], in_sources = vectors, torch.zeros_like(sources[..., 0], dtype=torch.bool)
        in_sources[where] = True
        batch = Batch.from_embeddings(
            pad_sequence(list(vectors.split(list(map(len, places)))), True),
            real.sum(1),
            documents=documents,
            positions=positions,
            source_embeddings=sources,
            source_lengths=in_sources,
        )
        summaries = [
            torch.tensor([candidates.index(place) for place in dict.fromkeys(origin[:2] for origin in each.origins)])
            for each, candidates in zip(extracts, places, strict=True)
        ]
        return batch, pad_sequence(summaries, True, -1).to(device)

    def select(self, batch: Batch) -> Tensor:
        """`[B, n]` logits."""
        vectors = batch.embeddings
        centroid = vectors.sum(1, keepdim=True) / batch.lengths[:, None, None]
        features = [vectors, vectors * centroid, batch.position[:, :, None].clamp(min=0).log1p()]
        return self.selector(torch.cat(features, 2))[:, :, 0].masked_fill(~batch.mask, -1e4)

    def prefer(self, picked: Batch) -> list[ops.Pairwise | ops.Contextual]:
        return self.head(picked) + self.paper.preferences(picked)


def loss_of(model: Summariser, extracts: Sequence[Extract]) -> Tensor:
    batch, summary = model.read(extracts)
    selection = -model.select(batch).log_softmax(1).gather(1, summary.clamp(min=0))[summary >= 0].mean()
    picked = batch.narrow(summary.sort(1).values)
    order = picked.from_slots(summary)
    return selection + losses.listwise(model.prefer(picked), order, weights=model.weights, sign_temperature=0.1)


@torch.no_grad()
def measure(model: Summariser, extracts: Sequence[Extract]) -> str:
    """The share of each summary that is selected, and tau on its own sentences; with 95% margins."""
    recalls, taus = [], []
    for begin in range(0, len(extracts), 8):
        batch, summary = model.eval().read(extracts[begin : begin + 8])
        chosen = model.select(batch).topk(summary.shape[1]).indices.where(summary >= 0, -2)
        recalls.append((chosen[:, :, None] == summary[:, None]).sum((1, 2)) / (summary >= 0).sum(1))
        picked = batch.narrow(summary.sort(1).values)
        order = ops.consensus(model.prefer(picked), picked.lengths, weights=model.weights)
        taus.append(metrics.kendall_tau(order, picked.from_slots(summary)))
    found = {"selected": torch.cat(recalls), "tau": torch.cat(taus)}
    return ", ".join(f"{name} {x.mean():.3f} ± {1.96 * x.std() / len(x) ** 0.5:.3f}" for name, x in found.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    train, test = (
        list(bench.read_corpus(path) if path else map(Extract.from_record, made_up_news(24, seed)))
        for seed, path in enumerate((options.train, options.test))
    )
    torch.manual_seed(0)
    model = Summariser(options.encoder).to(options.device)
    rest = [each for name, each in model.named_parameters() if not name.startswith("encoder.")]
    optimiser = torch.optim.AdamW([{"params": model.encoder.parameters(), "lr": 5e-5}, {"params": rest}], lr=5e-4)
    print("Before:", measure(model, test))
    for epoch in range(options.epochs):
        random.Random(epoch).shuffle(train)
        for begin in range(0, len(train), 8):
            optimiser.zero_grad()
            with torch.autocast("cuda", torch.bfloat16, enabled=options.device != "cpu"):
                loss = loss_of(model.train(), train[begin : begin + 8])
            loss.backward()
            optimiser.step()
    print("After:", measure(model, test))


if __name__ == "__main__":
    main()
