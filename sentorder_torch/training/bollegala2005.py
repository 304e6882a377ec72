"""The 2005 recipe: count a background for the probabilistic expert, then weigh the experts by Hedge."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle

import torch
from torch import Tensor

from ..batch import make_batch
from ..chunks import buckets, chunked
from ..errors import InputError
from ..experts import Expert, Probabilistic
from ..extract import Extract
from ..ops.orders import padded
from ..orderer import Orderer
from ..presets import five_experts
from .corpus import Corpus, fingerprint
from .hedge import Beta, agreement_losses, hedge_weights, tuned_beta

_FOLDS = 5

Texts = Callable[[], Iterator[Sequence[str]]]


def fit_bollegala2005(
    corpus: Corpus,
    background: Corpus | None,
    extra_experts: Sequence[Expert],
    beta: Beta,
    seed: int,
    device: torch.device,
) -> Orderer:
    folds, examples, has_sources = _survey(corpus)
    if not examples:
        raise InputError("the corpus has no text of two or more sentences to fit on")
    counted_on, texts = _texts_to_count(corpus, background, has_sources)

    def model(counted: Iterable[Sequence[str]]) -> Orderer:
        return Orderer([*five_experts(Probabilistic().fit(counted)), *extra_experts]).to(device).eval()

    # The probabilistic expert must never be judged on a text that it has counted, so those folds get
    # an expert of their own, which has counted everything else.
    orderer = model(texts())
    seen = sorted({fold for text in texts() for fold in folds.get(fingerprint(text), ())})
    shuffler = random.Random(seed)
    totals = _total_losses(orderer, (each for fold, each in _in_folds(corpus) if fold not in seen), shuffler)
    for held_out in seen:
        blind = model(text for text in texts() if held_out not in folds.get(fingerprint(text), ()))
        totals += _total_losses(blind, (each for fold, each in _in_folds(corpus) if fold == held_out), shuffler)

    losses = dict(zip(orderer.named_weights, (totals / examples).tolist(), strict=True))
    if not totals.isfinite().all():
        raise InputError(f"an expert gave scores that are not finite; the mean losses are {losses}")
    rate = tuned_beta(examples, len(totals)) if beta == "tuned" else beta
    orderer.weights.copy_(hedge_weights(totals, rate))
    orderer.notes.update(
        recipe="bollegala2005",
        examples=examples,
        beta=rate,
        seed=seed,
        counted_on=counted_on,
        cross_fitted=bool(seen),
        mean_losses=losses,
    )
    return orderer


def _in_folds(corpus: Corpus) -> Iterator[tuple[int, Extract]]:
    """The texts that have an order to learn from. Groups, and texts without one, are dealt to the folds in turn."""
    groups: dict[str, int] = {}
    dealer = cycle(range(_FOLDS))
    for extract in corpus:
        if len(extract) < 2:
            continue
        if extract.group is None:
            yield next(dealer), extract
            continue
        group = str(extract.group)
        if group not in groups:
            groups[group] = next(dealer)
        yield groups[group], extract


def _survey(corpus: Corpus) -> tuple[dict[bytes, tuple[int, ...]], int, bool]:
    """The folds that each text is in, by fingerprint; the number of examples; whether any has source texts."""
    folds: dict[bytes, tuple[int, ...]] = {}
    examples, has_sources = 0, False
    for fold, extract in _in_folds(corpus):
        key = fingerprint(extract.sentences)
        folds[key] = tuple({fold, *folds.get(key, ())})
        examples += 1
        has_sources = has_sources or any(extract.documents)
    return folds, examples, has_sources


def _texts_to_count(corpus: Corpus, background: Corpus | None, has_sources: bool) -> tuple[str, Texts]:
    if background is not None:
        if not any(map(len, background)):
            raise InputError("the background corpus has no sentences")
        return "background", lambda: (each.right_text for each in background)
    if has_sources:
        return "source documents", lambda: _distinct(document for each in corpus for document in each.documents)
    return "corpus", lambda: (each.right_text for each in corpus)


def _distinct(texts: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    seen = set()
    for text in texts:
        if (key := fingerprint(text)) not in seen:
            seen.add(key)
            yield text


@torch.no_grad()
def _total_losses(orderer: Orderer, extracts: Iterable[Extract], shuffler: random.Random) -> Tensor:
    """`[E]`. An extract with several references counts once, with its mean loss over them."""
    totals = torch.zeros_like(orderer.weights)
    for chunk in chunked(extracts):
        shuffled = [each.rearranged(shuffler.sample(range(len(each)), len(each))) for each in chunk]
        for bucket in buckets(shuffled):
            members = [shuffled[index] for index in bucket]
            batch = make_batch(members).to(orderer.device)
            preferences = orderer.preferences(batch)
            counts = torch.tensor([len(each.references) for each in members], device=orderer.device)
            for turn in range(int(counts.max())):
                references = [each.references[turn % len(each.references)] for each in members]
                losses = agreement_losses(preferences, padded(references).to(orderer.device), batch.lengths)
                totals += (losses * (turn < counts)[:, None] / counts[:, None]).sum(0)
    return totals
