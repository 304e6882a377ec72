"""Running a task on the passages of a draft."""

from collections.abc import Iterator, Sequence

from ..data.extract import Extract, as_extract
from ..data.results import Checked, Result
from ..drafts.draft import Draft, Passage
from ..drafts.remarks import Remark, remarks_on
from ..errors import located
from ..io.sources import Library
from .base import Answer, Output, Request, Task
from .check import CheckTask
from .order import OrderTask


def run_on_passages(
    task: Task[Request, Output, Answer],
    draft: Draft,
    passages: Sequence[Passage],
    name: str,
    library: Library | None = None,
    batch_memory: float | None = None,
) -> list[tuple[Passage, Answer]]:
    """Return each passage with its result. `name` is the draft's, for errors."""

    def prepared() -> Iterator[tuple[Extract, Request]]:
        for passage in passages:
            record = passage.record()
            with located(f"{name}:{draft.place(passage.begin)[0]}"):
                extract, request = task.prepare(as_extract(record), record)
            yield extract if library is None else library.locate(extract)[0], request

    return list(zip(passages, task.run(prepared(), batch_memory), strict=True))


def order_passages(
    task: OrderTask, draft: Draft, name: str, library: Library | None = None, batch_memory: float | None = None
) -> list[tuple[Passage, Result]]:
    """Order or repair each passage in which anything could move."""
    passages = [each for each in draft.passages if len(each.pieces) - each.keeps_first - each.keeps_last > 1]
    return run_on_passages(
        task, draft, [each for each in passages if not each.is_read_only], name, library, batch_memory
    )


def check_passages(
    task: CheckTask, draft: Draft, name: str, library: Library | None = None
) -> list[tuple[Checked, Passage, list[Remark]]]:
    """Check each passage in which anything could be wrong, and place its findings by line and column."""
    passages = [each for each in draft.passages if len(each.pieces) > 1 or each.opens or library]
    return [
        (checked, passage, remarks_on(checked, [draft.place(piece.begin) for piece in passage.pieces]))
        for passage, checked in run_on_passages(task, draft, passages, name, library)
    ]
