"""An extractive multi-document summariser, trained to select sentences and to order them with one encoder.

python examples/select_and_order.py [--train CORPUS --test CORPUS] [--device cuda]
A corpus has source documents, and summaries that are drawn from them and stored in the right order.
"""

import argparse
from collections.abc import Iterable
from itertools import islice

import torch
from made_up_news import made_up_news
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer

from sentorder_torch import Batch, OrderingHead, bench, losses, metrics, ops
from sentorder_torch.generation import ExtractorBatch, ExtractorCollator


class Summariser(nn.Module):
    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder, attn_implementation="eager")
        nn.ModuleList([self.encoder.embeddings, *self.encoder.encoder.layer[:-2]]).requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.selector = nn.Sequential(nn.Linear(2 * width, 128), nn.ReLU(), nn.Linear(128, 1))
        self.by_position = nn.Parameter(torch.zeros(()))
        self.head = OrderingHead(width)

    def forward(self, inputs: ExtractorBatch) -> tuple[Tensor, Batch, Tensor]:
        """Return `[B, n]` log-probabilities of selection; the summaries' own sentences; and their `[B, k]` orders."""
        vectors = inputs.pool(self.encoder(inputs.input_ids, inputs.attention_mask).last_hidden_state)
        centroid = vectors.sum(1, keepdim=True) / inputs.mask.sum(1)[:, None, None]
        logits = self.selector(torch.cat([vectors, vectors * centroid], 2))[:, :, 0]
        logits = logits + self.by_position * inputs.positions.clamp(min=0).log1p()
        # Sorted, the sentences no longer show the summary's order.
        picked = Batch.from_embeddings(vectors, inputs.mask.sum(1)).narrow(inputs.summary.sort(1).values)
        return logits.masked_fill(~inputs.mask, -1e4).log_softmax(1), picked, picked.from_slots(inputs.summary)


def loss_of(model: Summariser, inputs: ExtractorBatch) -> Tensor:
    log_probs, picked, order = model(inputs)
    selection = -log_probs.gather(1, inputs.summary.clamp(min=0))[inputs.summary >= 0].mean()
    return selection + losses.listwise(model.head(picked), order)


@torch.no_grad()
def measure(model: Summariser, batches: Iterable[ExtractorBatch], device: str) -> str:
    """The share of each summary that is selected, and tau on its own sentences; with 95% margins."""
    recalls, taus = [], []
    for batch in batches:
        inputs = batch.to(device)
        log_probs, picked, order = model.eval()(inputs)
        # A table in place of the zeros would hold back sentences like those already taken.
        relevance = ops.Contextual(log_probs.diag_embed() * 0, "sum", start=log_probs.exp())
        chosen = ops.select(relevance, torch.ones_like(inputs.rows), picked.lengths, inputs.mask)
        hits = (chosen[:, :, None] == inputs.summary[:, None]) & (chosen >= 0)[:, :, None]
        recalls.append((hits.sum((1, 2)) / picked.lengths)[picked.lengths > 0])
        taus.append(metrics.kendall_tau(ops.consensus(model.head(picked), picked.lengths), order)[picked.lengths > 1])
    found = {"selected": torch.cat(recalls), "tau": torch.cat(taus)}
    return ", ".join(f"{name} {x.mean():.3f} ± {1.96 * x.std() / len(x) ** 0.5:.3f}" for name, x in found.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--most", type=int, help="the clusters to take from each corpus")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--max-length", type=int, default=512)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.manual_seed(0)
    collator = ExtractorCollator(AutoTokenizer.from_pretrained(options.encoder), options.max_length)
    train, test = (
        list(islice(bench.read_corpus(path), options.most)) if path else made_up_news(24, seed)
        for seed, path in enumerate((options.train, options.test))
    )
    train_batches = DataLoader(train, batch_size=4, shuffle=True, collate_fn=collator)
    test_batches = DataLoader(test, batch_size=4, collate_fn=collator)
    model = Summariser(options.encoder).to(options.device)
    groups = [
        {"params": model.encoder.parameters(), "lr": 5e-5},
        {"params": [*model.selector.parameters(), *model.head.parameters()], "lr": 5e-4},
        {"params": [model.by_position], "lr": 5e-2},
    ]
    optimiser = torch.optim.AdamW(groups)
    has_bfloat16 = options.device.startswith("cuda") and torch.cuda.get_device_capability(options.device) >= (8, 0)
    print("Before:", measure(model, test_batches, options.device))
    for _ in range(options.epochs):
        for inputs in train_batches:
            optimiser.zero_grad()
            with torch.autocast("cuda", torch.bfloat16, enabled=has_bfloat16):
                loss = loss_of(model.train(), inputs.to(options.device))
            loss.backward()
            optimiser.step()
    print("After:", measure(model, test_batches, options.device))


if __name__ == "__main__":
    main()
