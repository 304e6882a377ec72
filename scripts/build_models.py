"""Build both built-in models, from public pretrained models and open corpora, and write them into the package.

It takes about four hours on one core. Each step keeps its result in the work folder, so a stopped run goes on.
"""

import argparse
from functools import partial
from pathlib import Path

import torch
from building import heads, lexical
from building.assembling import accurate_model, default_model
from building.workspace import Workspace

from sentorder_torch import Orderer
from sentorder_torch.models import presets, storage
from sentorder_torch.networks.pair_heads import PairHeads
from sentorder_torch.networks.pair_reader import EncoderCache


def build_default(workspace: Workspace) -> None:
    network = workspace.kept("lexical", partial(lexical.trained_lexical, workspace, lexical.Recipe()))
    storage.save(default_model(workspace, network), presets.DEFAULT_FOLDER, compact=True)


def build_accurate(workspace: Workspace) -> None:
    cache, path = EncoderCache(), workspace.folder / "encoder-cache.pt"
    cache.load(path)
    try:
        model = accurate_model(workspace, Orderer.load(), workspace.kept("heads", partial(_heads, workspace)), cache)
    finally:
        cache.save(path)
    storage.save(model, presets.ACCURATE_FOLDER, compact=True, shares_with=presets.DEFAULT_FOLDER)


def _heads(workspace: Workspace) -> PairHeads:
    pairs, embeddings = zip(*heads.encoded_pairs(workspace), strict=True)
    return heads.trained_heads(torch.cat(embeddings), torch.cat(list(map(heads.targets_of, pairs))), heads.Recipe())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds open/NAME.jsonl.gz")
    parser.add_argument("work", type=Path, help="a folder for what the steps pass on, and resume from")
    options = parser.parse_args()
    workspace = Workspace(options.data, options.work)
    build_default(workspace)
    build_accurate(workspace)


if __name__ == "__main__":
    main()
