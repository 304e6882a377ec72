"""Where a job writes, checked before any work so that it never harms what it reads."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..io.blocks import STANDARD_STREAM
from ..io.output import check_destination, is_stream, resolved
from ..io.paths import expanded
from .job import Job
from .parts import existing_parts, part_name, rejects_name, work_folder
from .ranks import Rank, Shard


def input_files(patterns: Sequence[str], output: str, shard: Shard | None = None) -> list[str]:
    """Return the files that the patterns match. In a shared job, refuse a pattern that the ranks' parts would match."""
    if Rank.of_this_process(shard).world > 1:
        part = Path(part_name(output, 0, 1)).absolute()
        if any(part.match(str(Path(pattern).absolute())) for pattern in patterns):
            raise InputError(f"the parts of {output} would match the input's pattern; write them in another folder")
    return expanded(patterns)


def destinations(job: Job, rank: Rank) -> tuple[str, str | None]:
    """This process's output and rejects."""
    output, rejects, is_shared = job.output, job.rejects, rank.world > 1
    if is_stream(output) and (job.resume or is_shared):
        raise InputError(f"{'--resume' if job.resume else rank.launcher} needs an output file; give -o FILE")
    if rejects is None and job.on_error != "fail" and not is_stream(output):
        rejects = rejects_name(output)
    if rejects is not None and (rejects == STANDARD_STREAM or resolved(rejects) == resolved(output)):
        raise InputError("--rejects must name a file of its own")
    for path in filter(None, (output, rejects)):
        for name in (path, *(existing_parts(path) if is_shared else ())):
            check_destination(name, job.inputs)
        if job.sources and not is_stream(path) and resolved(job.sources) in resolved(path).parents:
            raise InputError(f"{path} would be read as an article next time; write it outside {job.sources}")
    for path in job.inputs:
        if path != STANDARD_STREAM:
            Path(path).stat()  # a missing file should stop the job now, and not hours in
            if resolved(path).parent == work_folder(output):
                raise InputError(f"{path} is in the folder for the unfinished output; move it out first")
    if not is_shared:
        return output, rejects
    return part_name(output, rank.number, rank.world), rejects and part_name(rejects, rank.number, rank.world)
