"""A compressed file gives all its records, or an error."""

import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
from contextlib import suppress

import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
TEXTS = [(f"Day {number}.",) for number in range(6)]
LINES = [json.dumps({"sentences": text}).encode() + b"\n" for text in TEXTS]


@pytest.fixture
def read(tmp_path):
    def run(content, name="in.jsonl"):
        (tmp_path / name).write_bytes(content)
        return [text.sentences for text in bench.read_corpus(tmp_path / name)]

    return run


def streams(ending):
    return [COMPRESSORS[ending](b"".join(lines)) for lines in (LINES[:3], LINES[3:])]


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("padding", [0, 4, 200_000])
def test_zeros_may_follow_each_stream(read, ending, padding):
    first, second = streams(ending)
    assert read(bytes(padding).join([first, COMPRESSORS[ending](b""), second, b""])) == TEXTS


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_later_stream_that_is_cut_off_anywhere_is_an_error(read, ending):
    first, second = streams(ending)
    for size in range(1, len(second)):
        with pytest.raises(InputError, match=r"in\.jsonl: the \w+ data is cut off or damaged"):
            read(first + second[:size])


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_damaged_byte_never_loses_a_record(read, ending):
    whole = b"".join(streams(ending))
    for at in range(10, len(whole)):
        with suppress(InputError):
            assert read(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]) == TEXTS


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_plain_text_after_the_last_stream_is_an_error(read, ending):
    with pytest.raises(InputError, match="cut off or damaged"):
        read(streams(ending)[0] + LINES[3])


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz"])
def test_an_archive_of_two_streams_loses_no_member(read, ending):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        for name in ("a.perm-1", "b.perm-1"):
            member = tarfile.TarInfo(name)
            member.size = 9
            archive.addfile(member, io.BytesIO(b"1 Rained."))
    first, second = map(COMPRESSORS[ending], (sink.getvalue()[:1024], sink.getvalue()[1024:]))
    assert read(first + bytes(4) + second, "in.tar") == [("Rained.",)] * 2
    with pytest.raises(InputError, match="cut off or damaged"):
        read(first + b"?" + second[1:], "in.tar")
