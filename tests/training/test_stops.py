"""A fit never loses its work, or claims a success that it did not have."""

import errno
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.training import trainer
from sentorder_torch.training.module import ModuleHooks
from sentorder_torch.training.trainer import cluster_plugins
from tests.commands import write
from tests.stories import stories

CORPUS = stories(10)
START = Path(__file__).parents[1] / "fixtures" / "model-1"
OPTIONS = {"init": START, "epochs": 2}
LINE = f"fit in.jsonl --recipe lexical --init {START} --epochs 2"
SLURM = {"SLURM_JOB_NAME": "fit", "SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}


@pytest.fixture(autouse=True)
def corpus(sentorder):
    write("in.jsonl", *({"sentences": text} for text in CORPUS))


@pytest.fixture(autouse=True)
def _ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module")
def unbroken():
    return fit(CORPUS, "lexical", **OPTIONS).state_dict()


def assert_same(model, state):
    torch.testing.assert_close(model.state_dict(), state, atol=0, rtol=0)


def signal_in_second_epoch(monkeypatch, number):
    step = ModuleHooks.training_step

    def signalled(module, example, index):
        if module.current_epoch == 1:
            signal.raise_signal(number)
        return step(module, example, index)

    monkeypatch.setattr(ModuleHooks, "training_step", signalled)


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_fails_the_command_and_says_how_to_resume(sentorder, unbroken, monkeypatch, caplog, number, status):
    handler = signal.getsignal(number)
    with monkeypatch.context() as patched:
        signal_in_second_epoch(patched, number)
        said = sentorder(f"{LINE} -o model --checkpoints saved", status=status).err + caplog.text
    assert "run the same command again to resume from saved/last.ckpt" in said
    assert not Path("model").exists()
    assert signal.getsignal(number) == handler
    assert sentorder(f"{LINE} -o model --checkpoints saved").err.startswith("Epoch 2")
    assert_same(Orderer.load("model"), unbroken)


def test_in_python_ctrl_c_is_a_keyboard_interrupt(monkeypatch):
    signal_in_second_epoch(monkeypatch, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt, match="no model was saved"):
        fit(CORPUS, "lexical", **OPTIONS)


def test_a_programs_own_handler_decides_what_sigterm_does(unbroken, monkeypatch):
    heard = []
    signal_in_second_epoch(monkeypatch, signal.SIGTERM)
    before = signal.signal(signal.SIGTERM, lambda *_: heard.append(True))
    try:
        assert_same(fit(CORPUS, "lexical", **OPTIONS), unbroken)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert heard


@pytest.mark.parametrize("folder", ["in.jsonl/folder", "/proc/folder", "long" * 100])
@pytest.mark.parametrize("options", ["-o {}", "-o model --checkpoints {}"])
def test_an_unwritable_folder_is_found_before_any_training(sentorder, monkeypatch, options, folder):
    monkeypatch.setattr(trainer, "train", None)
    (message,) = sentorder(f"{LINE} {options.format(folder)}", status=1).err.splitlines()
    assert folder in message


def test_a_save_that_fails_leaves_the_last_checkpoint_whole(unbroken, monkeypatch):
    def fill_the_disk(epoch, _):
        if epoch == 2:
            patched.setattr(os, "fsync", full_disk)

    with monkeypatch.context() as patched, pytest.warns(SentorderWarning, match="No space left"):
        assert_same(fit(CORPUS, "lexical", checkpoints="saved", on_epoch=fill_the_disk, **OPTIONS), unbroken)
    assert [each.name for each in Path("saved").iterdir()] == ["last.ckpt"]
    assert torch.load("saved/last.ckpt")["epoch"] == 0


def test_a_checkpoint_with_zeroed_tensors_is_refused():
    path = Path(shutil.copytree(START.with_name("checkpoint-1"), "saved"), "last.ckpt")
    table = torch.load(path)["state_dict"]["orderer.experts.0.network.vocabulary.table"].numpy().tobytes()
    path.write_bytes(path.read_bytes().replace(table, bytes(len(table))))
    assert not torch.load(path)["state_dict"]["orderer.experts.0.network.vocabulary.table"].any()
    with pytest.raises(InputError, match="is damaged"):
        fit(CORPUS, "lexical", checkpoints="saved", **OPTIONS)


def test_a_model_whose_folder_was_taken_meanwhile_is_kept_elsewhere(sentorder, unbroken, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(ModuleHooks, "on_train_end", lambda _: Path("model").touch(), raising=False)
    message = sentorder(f"{LINE} -o model", status=1).err
    (refuge,) = tmp_path.glob("sentorder-model-*")
    assert f"it is in {refuge} instead" in message
    assert_same(Orderer.load(refuge), unbroken)


def test_weights_that_are_no_longer_finite_are_no_success(monkeypatch):
    step = ModuleHooks.training_step
    monkeypatch.setattr(ModuleHooks, "training_step", lambda *arguments: step(*arguments) * torch.nan)
    with pytest.raises(InputError, match="diverged in epoch 1"):
        fit(CORPUS, "lexical", **OPTIONS)


@pytest.mark.parametrize(
    "variables",
    [
        SLURM,
        SLURM | {"SLURM_NTASKS": "1"},
        SLURM | {"SLURM_NTASKS_PER_NODE": "2", "SLURM_NNODES": "2", "SLURM_PROCID": "3", "SLURM_LOCALID": "1"},
        {"TORCHELASTIC_RUN_ID": "7", "WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"},
    ],
)
def test_a_plain_fit_ignores_a_clusters_variables_and_files(sentorder, unbroken, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    Path("hpc_ckpt_1.ckpt").write_bytes(b"A stranger's")
    assert "Epoch 2" in sentorder(f"{LINE} -o model --checkpoints saved").err
    assert_same(Orderer.load("model"), unbroken)
    assert Path("saved/last.ckpt").exists()


def test_a_fit_on_several_devices_takes_slurms_tasks_if_they_match(monkeypatch):
    for name, value in (SLURM | {"SLURM_NTASKS_PER_NODE": "2", "SLURM_NNODES": "2"}).items():
        monkeypatch.setenv(name, value)
    (cluster,) = cluster_plugins(devices=2, num_nodes=2)
    assert (cluster.world_size(), cluster.creates_processes_externally) == (4, True)
    with pytest.raises(InputError, match="srun --nodes 1 --ntasks-per-node 3"):
        cluster_plugins(devices=3, num_nodes=1)
