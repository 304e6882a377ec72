"""Ordering, repairing and checking a draft, passage by passage."""

from collections.abc import Callable, Sequence

from ..drafts.draft import Draft, Passage
from ..drafts.remarks import Remark, remarks_on
from ..drafts.skipping import warn_of_skipped
from ..errors import located
from ..records.extract import Extract, ExtractLike
from ..records.results import Checked, Result
from ..sources.locating import Library
from .checking import CheckingRun
from .ordering import OrderingRun


def order_passages(
    run: OrderingRun, draft: Draft, name: str, library: Library | None = None, batch_memory: float | None = None
) -> list[tuple[Passage, Result]]:
    """Order each passage in which anything could move. `name` is for errors."""
    passages = [each for each in draft.passages if len(each.pieces) - each.keeps_first - each.keeps_last > 1]
    passages = [each for each in passages if not each.is_read_only]
    extracts = _extracts(run.check, draft, passages, name)
    if library is not None:
        extracts = [library.locate(extract)[0] for extract in extracts]
    return list(zip(passages, run.results_in_batches(extracts, batch_memory), strict=True))


def check_passages(
    run: CheckingRun, draft: Draft, name: str, *, warns: bool = True
) -> list[tuple[Checked, Passage, list[Remark]]]:
    """Check each passage in which anything could be wrong. `name` is for errors, and a warning of what was not read."""
    if warns:
        warn_of_skipped(draft.unread, name, "unchecked")
    passages = [each for each in draft.passages if len(each.pieces) > 1 or each.opens]
    extracts = _extracts(run.panel.check, draft, passages, name)
    results = run.results_in_batches(zip(extracts, (passage.opens for passage in passages), strict=True))
    return [
        (checked, passage, remarks_on(checked, [draft.place(piece.begin) for piece in passage.pieces]))
        for passage, checked in zip(passages, results, strict=True)
    ]


def _extracts(
    check: Callable[[ExtractLike], Extract], draft: Draft, passages: Sequence[Passage], name: str
) -> list[Extract]:
    extracts = []
    for passage in passages:
        with located(f"{name}:{draft.place(passage.begin)[0]}"):
            extracts.append(check(passage.record()))
    return extracts
