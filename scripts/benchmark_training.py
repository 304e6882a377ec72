"""What ordering adds to a training step of all-MiniLM-L6-v2, at 32 extracts of 16 sentences of 32 tokens."""

import argparse
from collections.abc import Callable
from functools import partial

import torch
from measuring import Job, machine, rates, table
from torch import Tensor
from transformers import AutoModel

from sentorder_torch import Batch, Orderer, OrderingHead, losses, ops
from sentorder_torch.runtime.devices import has_bfloat16

SIZE, WIDTH, TOKENS = 32, 16, 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    options = parser.parse_args()
    device, on_gpu = options.device, options.device != "cpu"
    in_bfloat16 = has_bfloat16(torch.device(device))
    encoder = AutoModel.from_pretrained(options.encoder).to(device).train()
    optimiser, dimensions = torch.optim.AdamW(encoder.parameters(), 1e-5), encoder.config.hidden_size
    head, paper = OrderingHead(dimensions).to(device), Orderer.load("bollegala2005", device=device)
    with torch.device(device):
        ids, order = torch.randint(1000, 20_000, (SIZE * WIDTH, TOKENS)), torch.rand(SIZE, WIDTH).argsort(1)
        tables = torch.randn(3, SIZE, WIDTH, WIDTH, requires_grad=True)
        embeddings = torch.randn(SIZE, WIDTH, dimensions, requires_grad=True)

    def encoder_step() -> None:
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=in_bfloat16):
            encoder(ids)[0].mean().backward()
        optimiser.step()

    def of_tables() -> Tensor:
        before, follows, covers = tables
        preferences = [ops.Contextual(follows, "last", "difference"), ops.Contextual(covers, "max", "difference")]
        return losses.listwise([ops.Pairwise(before), *preferences], order, check_values=False)

    def with_experts() -> Tensor:
        batch = Batch.from_embeddings(embeddings, check_values=False)
        return losses.listwise(head(batch) + paper.preferences(batch), order, sign_temperature=0.1, check_values=False)

    def backward(loss: Callable[[], Tensor]) -> None:
        tables.grad = embeddings.grad = None
        head.zero_grad()
        loss().backward()

    work: dict[str, Callable[[], Tensor]] = {
        "listwise loss on three tables": of_tables,
        "with the head": lambda: losses.listwise(head(embeddings), order, check_values=False),
        "with the head and the five experts": with_experts,
    }
    if on_gpu:  # there the cost is in launching small kernels, which CUDA graphs remove
        for name in list(work)[:2]:
            work[f"{name}, compiled"] = torch.compile(work[name], fullgraph=True, mode="reduce-overhead")
            for _ in range(3):
                backward(work[f"{name}, compiled"])
    jobs: dict[str, Job] = {
        "MiniLM": (1, encoder_step),
        **{name: (1, partial(backward, loss)) for name, loss in work.items()},
    }
    speed = rates(jobs, device, rounds=25 if on_gpu else 3)
    rows = (f"{name} | {1000 / rate:,.2f} | {speed['MiniLM'] / rate:.2%}" for name, rate in speed.items())
    table(f"Forward and backward; {machine(device)}", "Work | ms | Of the encoder's step", rows)


if __name__ == "__main__":
    main()
