import gzip
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sentorder_torch.jobs.ranks import Rank
from tests.commands import parse

OPTIONS = "--chunk-size 0.004 --on-error skip --workers 1 -o"


@pytest.fixture
def ranks(sentorder, corpus, monkeypatch):
    """Run a line as each rank in turn, which is all the same to them."""

    def run(line, world, numbers=None):
        with monkeypatch.context() as patched:
            for name, value in {
                "TORCHELASTIC_RUN_ID": "x",
                "WORLD_SIZE": world,
                "LOCAL_WORLD_SIZE": 1,
                "LOCAL_RANK": 0,
            }.items():
                patched.setenv(name, str(value))
            return [patched.setenv("RANK", str(rank)) or sentorder(line).err for rank in numbers or range(world)]

    return run


def test_two_real_ranks_of_which_one_is_killed(sentorder, corpus):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = (
        f"-m torch.distributed.run --nproc-per-node 2 --max-restarts 1 --master-addr 127.0.0.1 --master-port {port}"
    )
    program = [Path(__file__).with_name("dying.py"), "SIGKILL", "1", *f"order in.jsonl {OPTIONS} out.jsonl".split()]
    done = subprocess.run([sys.executable, *torchrun.split(), *program], capture_output=True, text=True, timeout=300)
    assert (done.returncode, Path("died").exists()) == (0, True), done.stderr
    assert "out-00001-of-00002.jsonl, for `sentorder join`; resumed after" in done.stderr
    assert 120 < len(parse(Path("out-00001-of-00002.jsonl").read_text())) < 180
    assert sentorder("join out.jsonl").err == "Joined 2 parts into out.jsonl: 298 records done, 2 rejected.\n"
    sentorder(f"order in.jsonl {OPTIONS} whole.jsonl")
    for name in ("jsonl", "rejects.jsonl"):
        assert Path(f"out.{name}").read_bytes() == Path(f"whole.{name}").read_bytes()


@pytest.mark.parametrize("ending", ["jsonl.gz", "json", "txt", "csv"])
@pytest.mark.parametrize(("inputs", "world"), [("in.txt in.jsonl in.gz in.parquet", 5), ("tiny.jsonl", 3)])
def test_the_joined_parts_are_what_one_process_writes(sentorder, ranks, corpus, ending, inputs, world):
    Path("in.txt").write_bytes("\r\n\r\n".join("\r\n".join(each["sentences"]) for each in corpus[:99]).encode())
    Path("in.gz").write_bytes(gzip.compress(Path("in.jsonl").read_bytes()))
    Path("tiny.jsonl").write_text('{"sentences": ["A."]}')
    pq.write_table(pa.Table.from_pylist(corpus), "in.parquet", row_group_size=70)
    line = f"order {inputs} --model bollegala2005 {OPTIONS}"
    sentorder(f"{line} whole.{ending}")
    ranks(f"{line} out.{ending}", world)
    sentorder(f"join out.{ending}")
    for name in (ending, f"{ending}.rejects.jsonl"):
        assert Path(f"out.{name}").read_bytes() == Path(f"whole.{name}").read_bytes()


def test_parquet_is_shared_by_row_group(sentorder, ranks, corpus):
    pq.write_table(pa.Table.from_pylist(corpus), "in.parquet", row_group_size=100)
    sentorder(f"order in.parquet {OPTIONS} whole.parquet")
    ranks(f"order in.parquet {OPTIONS} out.parquet", 4)
    assert sorted(pq.read_metadata(each).num_rows for each in Path().glob("out-*.parquet")) == [0, 100, 100, 100]
    sentorder("join out.parquet")
    assert pq.read_table("out.parquet") == pq.read_table("whole.parquet")


def test_a_lone_gzip_warns(ranks):
    Path("in.gz").write_bytes(gzip.compress(Path("in.jsonl").read_bytes()))
    assert "".join(ranks(f"order in.gz {OPTIONS} out.jsonl", 2)).count("cannot be split") == 1


def test_only_the_whole_parts_of_one_job_are_joined(sentorder, ranks):
    line = f"order clean.jsonl {OPTIONS} out.jsonl"
    assert "no finished parts" in sentorder("join out.jsonl", status=1).err
    ranks(line, 2, [0])
    assert "00001-of-00002.jsonl is missing" in sentorder("join out.jsonl", status=1).err
    ranks(f"{line} --seed 1", 2, [1])
    assert "the --seed differs" in sentorder("join out.jsonl", status=1).err
    assert ["resumed after" in each for each in ranks(line, 2)] == [True, False]
    sentorder("join out.jsonl")
    with Path("out-00000-of-00002.jsonl").open("r+b") as part:
        part.write(bytes(9))
    assert "unfinished or changed" in sentorder("join out.jsonl", status=1).err
    Path("clean.jsonl").write_bytes(Path("clean.jsonl").read_bytes().replace(b"morning", b"evening"))
    ranks(line, 2, [0])
    assert "the input's modification time differs" in sentorder("join out.jsonl", status=1).err


def test_each_rank_takes_its_own_gpu():
    assert [Rank(5, 8, 1, 4, True).device(name) for name in ("cuda", "cuda:3", "cpu")] == ["cuda:1", "cuda:3", "cpu"]


def test_shards_resume_unasked_and_join_into_what_one_process_writes(sentorder, corpus):
    line = f"order in.jsonl {OPTIONS}"
    sentorder(f"{line} whole.jsonl")
    for shard in (2, 0, 1):
        assert f"out-0000{shard}-of-00003.jsonl" in sentorder(f"{line} out.jsonl --shard {shard}/3").err
    assert "resumed after" in sentorder(f"{line} out.jsonl --shard 1/3").err
    sentorder("join out.jsonl")
    for name in ("jsonl", "rejects.jsonl"):
        assert Path(f"out.{name}").read_bytes() == Path(f"whole.{name}").read_bytes()


def test_torchrun_divides_a_shard(ranks):
    assert "out-00005-of-00006" in ranks(f"order in.jsonl {OPTIONS} out.jsonl --shard 2/3", 2, [1])[0]


@pytest.mark.parametrize(
    ("shard", "cause"),
    [("2/2", "counts from 0"), ("0/0", "from 1 to"), ("/4", "must be I/N"), ("0/2", "--shard needs")],
)
def test_a_shard_that_cannot_be_is_refused(sentorder, corpus, shard, cause):
    assert cause in sentorder(f"order clean.jsonl --shard {shard}", status=1).err


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "4"}, "--shard $SLURM_PROCID/$SLURM_STEP_NUM_TASKS"),
        ({"SLURM_PROCID": "1", "SLURM_NTASKS": "4"}, "--shard $SLURM_PROCID/$SLURM_NTASKS"),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_JOB_ID": "7"}, ""),
        ({"SLURM_ARRAY_TASK_ID": "0", "SLURM_ARRAY_TASK_COUNT": "2"}, "--shard $SLURM_ARRAY_TASK_ID/"),
        ({"JOB_COMPLETION_INDEX": "0"}, "--shard $JOB_COMPLETION_INDEX/N"),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "1"}, ""),
    ],
)
def test_a_schedulers_task_warns_unless_it_is_a_shard(sentorder, corpus, monkeypatch, variables, advice):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    said = sentorder("order clean.jsonl").err
    assert advice in said
    assert bool(said) == bool(advice)
    assert not sentorder("order clean.jsonl --shard 0/1").err
