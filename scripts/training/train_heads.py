"""Train the heads of `accurate` on the encoded pairs. One minute."""

import argparse
import math

import torch
from damage import Line
from open_texts import GENRE
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from workshop import Workshop

from sentorder_torch.networks.pretrained.albert_parts import SUMMARY_PARTS
from sentorder_torch.networks.pretrained.answers import Answers, Heads

HIDDEN = 96
_BATCH = 256
_WEIGHTS = Answers(*torch.tensor([4, 1, 1, 2, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]))


def truth_of(pair: list[Line]) -> list[float]:
    """Return the right `Answers`, with NaN for those that are not known or not asked."""
    first, second = pair[0], pair[-1]
    is_sound = len(pair) == 2 and all(line.fluent and line.apt for line in pair)
    is_one_text = first.source == second.source
    answers: list[bool | None] = [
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
        answers += [of_line(first), of_line(second) if len(pair) == 2 else None]  # type: ignore[no-untyped-call]
    return [math.nan if answer is None else float(answer) for answer in answers]


def losses(heads: Heads, summaries: Tensor, truth: Tensor) -> Tensor:
    """Return the mean loss of each answer."""
    each = binary_cross_entropy_with_logits(torch.stack(heads(summaries), 1), truth.nan_to_num(), reduction="none")
    return each.where(~truth.isnan(), 0).sum(0) / (~truth.isnan()).sum(0).clamp(min=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--rate", type=float, default=6e-4)
    parser.add_argument("--dropout", type=float, default=0.3)
    parser.add_argument("--decay", type=float, default=1.0)
    parser.add_argument("--checked-shards", type=int, default=0, help="leave these out, and report on them")
    workshop = Workshop(parser)
    options = workshop.options
    shards = [
        workshop.load(path.stem)
        for path in sorted(workshop.folder.glob("pairs-*.pt"), key=lambda path: (len(path.name), path))
    ]
    pairs = [each for own, _ in shards for each in own]
    summaries = torch.cat([rows for _, rows in shards])
    truth = torch.tensor([truth_of(pair) for _, pair in pairs])
    count = sum(len(own) for own, _ in shards[: len(shards) - options.checked_shards])

    torch.manual_seed(0)
    heads = Heads(summaries.shape[2], HIDDEN, options.dropout)
    sample = summaries[:5000].flatten(1).float()
    heads.centre = sample.mean(0)
    heads.gain = 1 / sample.std(0) / SUMMARY_PARTS**0.5
    optimiser = torch.optim.AdamW(heads.parameters(), options.rate, weight_decay=options.decay)
    steps = [batch for _ in range(options.epochs) for batch in torch.randperm(count).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options.rate, len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    for batch in steps:
        (losses(heads, summaries[batch], truth[batch]) @ torch.stack(_WEIGHTS)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    workshop.save("heads", heads.eval())

    if count < len(pairs):
        with torch.no_grad():
            print(f"{count} pairs; losses {losses(heads, summaries[count:], truth[count:]).numpy().round(3)}")
            is_right = (heads(summaries[count:]).before > 0) == truth[count:, 0]
        for genre in dict.fromkeys(GENRE.values()):
            counted = torch.tensor([GENRE[corpus] == genre for corpus, _ in pairs[count:]]) & ~truth[count:, 0].isnan()
            print(f"{genre}: {is_right[counted].float().mean():.3f} of pairs in order")


if __name__ == "__main__":
    main()
