"""Right paragraphs as an editor meets them: short and long, from the start of a document and from its middle."""

import random
from collections.abc import Iterator

from sentorder_torch.drafts.reading import read_draft
from sentorder_torch.training.labelled import Text

from .corpora import JUDGED, is_held_back, language_of, records
from .workspace import Workspace

# How many of each hundred English paragraphs come from each corpus.
SHARES = {
    "technical-prose.train": 20,
    "assistant-answers.train": 12,
    "wikinews-full": 17,
    "wikinews.train": 4,
    "senate-press-releases": 3,
    "wikipedia-current-events": 3,
    "wikipedia-events": 4,
    "wikipedia-biographies": 3,
    "wikipedia-leads-people": 2,
    "wikipedia-plots": 3,
    "tinystories": 2,
    "gutenberg-narrative": 2,
    "written/stories": 17,
    "written/summaries": 2,
    "acl-abstracts.train": 2,
    "procedures-small": 1,
    "dolly-answers": 2,
}
_ANSWERS = "assistant-answers.train"
_LONGEST = 8


def english_paragraphs(workspace: Workspace, count: int) -> list[Text]:
    """Draw up to `count` from the held-back texts. A smaller draw is part of a larger one."""
    drawn = []
    for corpus, share in SHARES.items():
        rng = random.Random(corpus)
        found = list(_of_answers(workspace) if corpus == _ANSWERS else _cut(workspace.held_back[corpus], rng))
        drawn += rng.sample(found, len(found))[: count * share // sum(SHARES.values())]
    return drawn


def paragraphs_by_language(workspace: Workspace, most: int) -> dict[str, list[Text]]:
    """Draw up to `most` in each of the `JUDGED` languages. Novels, which users seldom bring, come last."""
    rng = random.Random(0)
    drawn = {}
    for language in JUDGED:
        texts = [text for name, own in workspace.held_back.items() if language_of(name) == language for text in own]
        found = list(_cut(texts, rng))
        drawn[language] = sorted(found, key=lambda text: rng.random() + 0.6 * text.corpus.startswith("novels"))[:most]
    return drawn


def _of_answers(workspace: Workspace) -> Iterator[Text]:
    for record in records(workspace.open / f"{_ANSWERS}.jsonl.gz"):
        if is_held_back(_ANSWERS, record["group"]):
            for passage in read_draft(record["text"], "markdown", language="en").passages:
                if 1 < len(passage.pieces) <= _LONGEST:
                    yield Text([piece.reading for piece in passage.pieces], _ANSWERS, record["group"])


def _cut(texts: list[Text], rng: random.Random) -> Iterator[Text]:
    """Yield each text's opening, and the rest of its first 20 sentences in runs."""
    for text in texts:
        sentences = text.sentences
        end = rng.choice((5, 5, 5, 4, 3, 2) if len(sentences) == 5 else (2, 3, 4, 4, 5, 5, 6, 7, 8))
        yield text._replace(sentences=sentences[:end], elsewhere=[*text.elsewhere, *sentences[end + 4 :]])
        while end + 1 < min(len(sentences), 20):
            begin, end = end, end + rng.choice((2, 2, 3, 3, 4, 5, 6))
            yield text._replace(sentences=sentences[begin:end], opens=False, planted=())
