"""A plain PyTorch loop in which a policy learns to order with the built-in model's score as its only teacher.

python examples/tune_with_reward.py [--train CORPUS --test CORPUS] [--device cuda]
The right orders are used only to measure, on the test corpus.
"""

import argparse
import random
from collections.abc import Iterator, Sequence

import torch
from made_up_news import made_up_news
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sentorder_torch import Batch, Extract, Orderer, OrderingHead, bench, losses, metrics, ops

Item = tuple[Tensor, Batch, Tensor]


def batches(texts: Sequence[Extract], encoder: SentenceTransformer, judge: Orderer) -> Iterator[Item]:
    """Shuffled texts as the policy's embeddings and as the judge's batch, and their right orders."""
    chance = random.Random(0)
    texts = [Extract(text.right_text).rearranged(chance.sample(range(len(text)), len(text))) for text in texts]
    for begin in range(0, len(texts), 32):
        part = texts[begin : begin + 32]
        vectors = encoder.encode([each for text in part for each in text.sentences], convert_to_tensor=True)
        embeddings = pad_sequence(list(vectors.split(list(map(len, part)))), True) * vectors.shape[1] ** 0.5
        reference = pad_sequence([torch.tensor(text.references[0]) for text in part], True, -1)
        yield embeddings, judge.batch(part).to(judge.device), reference.to(judge.device)


@torch.no_grad()
def measure(policy: OrderingHead, judge: Orderer, items: Sequence[Item]) -> str:
    """With 95% margins."""
    rewards, taus = [], []
    for embeddings, batch, reference in items:
        order = ops.greedy(policy.eval()(embeddings, batch.lengths), batch.lengths)
        rewards.append(judge.scorer(batch)(order))
        taus.append(metrics.kendall_tau(order, reference))
    found = {"reward": torch.cat(rewards), "tau": torch.cat(taus)}
    return ", ".join(f"{name} {x.mean():.3f} ± {1.96 * x.std() / len(x) ** 0.5:.3f}" for name, x in found.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.manual_seed(0)
    encoder = SentenceTransformer(options.encoder, device=options.device)
    judge = Orderer.load(device=options.device)
    corpora = (
        list(bench.read_corpus(path) if path else map(Extract.from_record, made_up_news(64, seed)))
        for seed, path in enumerate((options.train, options.test))
    )
    train, test = (list(batches(texts, encoder, judge)) for texts in corpora)
    rewards = [judge.scorer(batch, check_values=False) for _, batch, _ in train]
    policy = OrderingHead(train[0][0].shape[2]).to(options.device)
    optimiser = torch.optim.AdamW(policy.parameters(), 3e-4)
    print("Before:", measure(policy, judge, test))
    for _ in range(options.epochs):
        for (embeddings, batch, _), reward in zip(train, rewards, strict=True):
            optimiser.zero_grad()
            preferences = policy.train()(embeddings, batch.lengths)
            losses.self_critical(preferences, reward, batch.lengths, check_values=False).backward()
            optimiser.step()
    print("After:", measure(policy, judge, test))


if __name__ == "__main__":
    main()
