"""Train the heads of `accurate` on the encoded pairs. One minute."""

import argparse
import math

import torch
from damage import Line
from open_texts import GENRE
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from workspace import Workspace

from sentorder_torch.networks.albert import EMBEDDING_PARTS
from sentorder_torch.networks.pair_heads import PairHeads, PairLogits

HIDDEN = 96
_BATCH = 256
_WEIGHTS = PairLogits(*torch.tensor([4, 1, 1, 2, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]))


def labels_of(pair: list[Line]) -> list[float]:
    """Return the targets of the `PairLogits`, with NaN for those that are not known or do not apply."""
    first, second = pair[0], pair[-1]
    is_sound = len(pair) == 2 and all(line.fluent and line.apt for line in pair)
    is_one_text = first.source == second.source
    labels: list[bool | None] = [
        first.place < second.place if is_sound and is_one_text else None,
        is_one_text and second.place == first.place + 1 if is_sound else None,
        is_one_text and first.place == second.place + 1 if is_sound else None,
        is_one_text if is_sound else None,
    ]
    for of_line in (
        lambda line: line.opens if line.fluent and line.apt else None,
        lambda line: line.fluent if line.apt else None,
        lambda line: line.apt if line.fluent else None,
    ):
        labels += [of_line(first), of_line(second) if len(pair) == 2 else None]  # type: ignore[no-untyped-call]
    return [math.nan if label is None else float(label) for label in labels]


def losses(heads: PairHeads, embeddings: Tensor, labels: Tensor) -> Tensor:
    """Return the mean loss of each logit."""
    each = binary_cross_entropy_with_logits(torch.stack(heads(embeddings), 1), labels.nan_to_num(), reduction="none")
    return each.where(~labels.isnan(), 0).sum(0) / (~labels.isnan()).sum(0).clamp(min=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--rate", type=float, default=6e-4)
    parser.add_argument("--dropout", type=float, default=0.3)
    parser.add_argument("--decay", type=float, default=1.0)
    parser.add_argument("--checked-shards", type=int, default=0, help="leave these out, and report on them")
    workspace = Workspace(parser)
    options = workspace.options
    shards = [
        workspace.load(path.stem)
        for path in sorted(workspace.folder.glob("pairs-*.pt"), key=lambda path: (len(path.name), path))
    ]
    pairs = [each for own, _ in shards for each in own]
    embeddings = torch.cat([rows for _, rows in shards])
    labels = torch.tensor([labels_of(pair) for _, pair in pairs])
    count = sum(len(own) for own, _ in shards[: len(shards) - options.checked_shards])

    torch.manual_seed(0)
    heads = PairHeads(embeddings.shape[2], HIDDEN, options.dropout)
    sample = embeddings[:5000].flatten(1).float()
    heads.centre = sample.mean(0)
    heads.gain = 1 / sample.std(0) / EMBEDDING_PARTS**0.5
    optimiser = torch.optim.AdamW(heads.parameters(), options.rate, weight_decay=options.decay)
    steps = [batch for _ in range(options.epochs) for batch in torch.randperm(count).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options.rate, len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    for batch in steps:
        (losses(heads, embeddings[batch], labels[batch]) @ torch.stack(_WEIGHTS)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    workspace.save("heads", heads.eval())

    if count < len(pairs):
        with torch.no_grad():
            print(f"{count} pairs; losses {losses(heads, embeddings[count:], labels[count:]).numpy().round(3)}")
            is_right = (heads(embeddings[count:]).before > 0) == labels[count:, 0]
        for genre in dict.fromkeys(GENRE.values()):
            counted = torch.tensor([GENRE[corpus] == genre for corpus, _ in pairs[count:]]) & ~labels[count:, 0].isnan()
            print(f"{genre}: {is_right[counted].float().mean():.3f} of pairs in order")


if __name__ == "__main__":
    main()
