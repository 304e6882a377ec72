"""The examples at their small size, with the real encoder, which is downloaded once."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import torch

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", ["select_and_order.py", "tune_with_reward.py"])
def test_an_example_gains_on_held_out_texts(name, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [name])
    with torch.random.fork_rng([]):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    before, after = (re.findall(r"(\S+) ± ([\d.]+)", line) for line in capsys.readouterr().out.splitlines())
    assert len(before) == 2
    for (old, old_margin), (new, new_margin) in zip(before, after, strict=True):
        assert float(new) - float(new_margin) > float(old) + float(old_margin)


def test_trls_trainer_raises_the_reward(monkeypatch, capsys):
    pytest.importorskip("trl")
    monkeypatch.setattr(sys, "argv", ["grpo_with_trl.py"])
    with torch.random.fork_rng([]):
        runpy.run_path(str(EXAMPLES / "grpo_with_trl.py"), run_name="__main__")
    first, *_, last = map(float, capsys.readouterr().out.split("by ten steps:")[1].split())
    assert last > first + 0.3
