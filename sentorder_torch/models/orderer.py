"""The model that a user holds: it keeps the experts and their weights, and hands the work to a `Panel`."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor, nn

from ..batches.batch import Batch
from ..batches.from_text import make_batch
from ..drafts.draft import DraftFormat, Unit
from ..drafts.remarks import Remark
from ..drafts.rewriting import Revision, rewritten
from ..encoders import Encoder
from ..errors import InputError, check_choice
from ..experts.base import Expert
from ..intake.passages import Key
from ..intake.streams import OnError
from ..intake.texts import Intake, Text
from ..ops.padding import can_read, check_order, is_mask
from ..ops.preferences import Preference
from ..records.extract import ExtractLike, numbered
from ..records.results import Checked, Insertion, Result
from ..records.values import describe
from ..runtime.backends import Backend
from ..runtime.devices import moved, usable_device
from ..sources import locating
from ..text.japanese import Analyser, check_analyser
from . import presets, sharing, storage
from .calls import Checking, Inserting, Ordering, Scoring
from .checking import CheckingRun
from .confidence import Calibration, check_calibration
from .inserting import InsertingRun
from .ordering import OrderingRun
from .panel import Panel
from .revising import check_passages, order_passages
from .scoring import ScoringRun, method_for_texts, reads_generations
from .settings import Decoder, ScoreMethod, Settings


class Orderer(nn.Module):
    """Orders extracts by the weighted preferences of its experts, on the device that it is on.

    Args:
        experts: one or more.
        weights: one for each expert, used as they are; equal and summing to 1 if not given.
        decoder: what orders unless another is asked for.
        keep_source_order: never reverse two sentences of one source document.
        keep_date_order: never put a sentence before one with an earlier date.
        score_method: what compares the orders of one text, and what `score` gives if the model cannot judge coherence.
        analyser: finds the nouns and verbs, in place of the English lexicon.
        calibration: turns the model's own estimate into a confidence; without it, results have none.
        notes: JSON values that are saved with the model; `fit` records its settings here.
    """

    weights: Tensor

    def __init__(
        self,
        experts: Iterable[Expert],
        weights: Sequence[float] | Tensor | None = None,
        *,
        decoder: Decoder = "greedy",
        keep_source_order: bool = True,
        keep_date_order: bool = False,
        score_method: ScoreMethod = "agreement",
        analyser: Analyser | None = None,
        calibration: Calibration | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        listed = list(experts)
        if not listed or not all(isinstance(expert, Expert) for expert in listed):
            raise InputError(f"experts must be one or more Expert objects, got {listed!r}")
        values = [1 / len(listed)] * len(listed) if weights is None else list(map(float, weights))
        if len(values) != len(listed) or not all(map(math.isfinite, values)):
            raise InputError(f"weights must be {len(listed)} finite numbers, one for each expert, got {values}")
        check_choice("score_method", score_method, get_args(ScoreMethod))
        check_choice("decoder", decoder, get_args(Decoder))
        check_analyser(analyser)
        if calibration is not None:
            check_calibration(calibration)
        self.experts = nn.ModuleList(listed)
        self.register_buffer("weights", torch.tensor(values, dtype=torch.float64))
        self.decoder = decoder
        self.score_method = score_method
        self.analyser = analyser
        self.calibration = calibration
        self.keep_source_order = keep_source_order
        self.keep_date_order = keep_date_order
        self.notes = dict(notes or {})

    @classmethod
    def load(cls, model: str | os.PathLike[str] = "default", *, device: torch.device | str = "cpu") -> "Orderer":
        """Load a built-in model by name, a saved one by folder, or `hf:someone/name[@revision]` from the Hub.

        Write `./name` for a folder with a built-in name. Only a name that starts with `hf:` is looked for online.
        """
        if not isinstance(model, str | os.PathLike):
            raise InputError(f"model must be a name or a folder, got {describe(model)}")
        target = usable_device(device)
        if (folder := presets.folder_of(model)) is None:
            return moved(cls(*presets.FROM_PAPERS[str(model)]()), target).eval()
        if not folder.exists():
            names = ", ".join(["default", "accurate", *presets.FROM_PAPERS])
            raise InputError(f"no model folder {os.fspath(model)!r}; the built-in models are {names}")
        return moved(storage.load(folder, cls), target).eval()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write JSON and safetensors into `folder`, which must be new, empty, a fresh clone or a saved model."""
        storage.save(self, Path(folder))

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: sharing.Token = None,
        cache_dir: str | os.PathLike[str] | None = None,
        device: torch.device | str = "cpu",
    ) -> "Orderer":
        """Load `someone/name` from the Hugging Face Hub, or else do as `load` does. No code is run from a model.

        If there is a folder `someone` here, the name is taken for a path; write `hf:someone/name` then.

        Args:
            revision: a branch, tag or commit.
            token, cache_dir: as in `huggingface_hub`.
        """
        if sharing.is_on_hub(model) or sharing.looks_like_repository(model):
            model = sharing.download(str(model), revision, token, cache_dir)
        elif revision is not None:
            raise InputError(f"revision is for a model on the Hub, and {os.fspath(model)!r} is not the name of one")
        return cls.load(model, device=device)

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Do as `save` does, and write a model card as `README.md`. A README of your own is left as it is."""
        sharing.save_with_card(self, Path(folder))

    def push_to_hub(
        self,
        repo_id: str,
        *,
        revision: str | None = None,
        private: bool | None = None,
        token: sharing.Token = None,
        commit_message: str = "Upload the model",
    ) -> str:
        """Commit what `save_pretrained` writes to `someone/name` on the Hub, and return the commit's address.

        Args:
            revision: the branch. It and the repository are made if they are not there.
            private: of a new repository.
        """
        return sharing.upload(self, repo_id, revision, private, token, commit_message)

    @property
    def panel(self) -> Panel:
        """The experts, weights and present settings, as the rest of the package takes them."""
        settings = Settings(
            decoder=self.decoder,
            keep_source_order=self.keep_source_order,
            keep_date_order=self.keep_date_order,
            score_method=self.score_method,
            analyser=self.analyser,
            calibration=self.calibration,
            notes=self.notes,
        )
        return Panel(tuple(expert for expert in self.experts if isinstance(expert, Expert)), self.weights, settings)

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @property
    def named_weights(self) -> dict[str, float]:
        """The weights by expert name. A repeated name gets its index added."""
        return dict(zip(self.panel.names, self.weights.tolist(), strict=True))

    @property
    def encoder(self) -> Encoder | None:
        """The encoder of the first expert that has one."""
        return self.panel.encoder

    def batch(self, extracts: Iterable[ExtractLike]) -> Batch:
        """Put all the extracts in one batch, on the CPU."""
        panel = self.panel
        return make_batch(list(numbered(panel.check, extracts)), panel.reading(with_words=True))

    def preferences(self, batch: Batch) -> list[Preference]:
        """Return each expert's preference, as `ops` takes them."""
        return self.panel.consult(batch).preferences

    def must_precede(self, batch: Batch) -> Tensor | None:
        """Return `[B, n, n]` bool: the records' constraints, then source order and dates where kept and possible."""
        return self.panel.must_precede(batch)

    @torch.no_grad()
    def forward(
        self,
        batch: Batch,
        *,
        decoder: Decoder | None = None,
        seed: int = 0,
        backend: Backend = "auto",
        check_values: bool = True,
    ) -> Tensor:
        """Return the orders as `[B, n]` int64, padded with -1."""
        run = OrderingRun(self.panel, decoder, seed, backend)
        if not batch.width:
            return batch.document.clone()
        opinions = run.panel.consult(batch)
        problem = run.problem(batch, opinions)
        order, _ = run.decode(problem, check_values)
        return run.unless_unfamiliar(problem.to_slots(order), batch, opinions)

    def order(
        self,
        extract: Text,
        *,
        sources: locating.SourceTexts | None = None,
        dates: locating.Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        decoder: Decoder | None = None,
        seed: int = 0,
        min_confidence: float | None = None,
        explain: bool = False,
        backend: Backend = "auto",
        repair: bool = False,
        boldness: float | None = None,
        key: Key | None = None,
        language: str | None = None,
    ) -> Result:
        """Order a string, a list of sentences or passages, a record or an `Extract`.

        A string is split into sentences, and the items of a list never are. A passage is an object with a
        `page_content`, `text` or `content`, as LangChain and LlamaIndex give; a date in its metadata counts.

        Args:
            sources: the articles to find the sentences in: a folder, or a list or mapping of texts. A text is a string
                or a list of sentences. The result's `found_in` says where each was found.
            dates: those of the `sources`, in a list or mapping; without sources, one for each sentence or
                passage, or a passage's date as `key` gives its text.
            date_format: for dates such as 01/02/2024: `"day-first"`, `"month-first"` or a `strptime` pattern.
            min_similarity: how near a reworded sentence must be to one in the sources; 0.35 if not given.
            decoder: the model's own if not given.
            seed: for the samples behind `"consensus"` and the confidence.
            min_confidence: keep the input order of an extract whose confidence is lower.
            repair: take the input order as evidence, and make only the moves that outweigh it.
            boldness: of a repair, from 0 to 1: the chance, before reading, that a sentence is out of place. The
                model's own if not given.
            key: gives the text of any other passage: a function, or the name of its attribute or key.
            language: an ISO 639-1 code, for splitting a string; detected if not given.
        """
        run = OrderingRun(self.panel, decoder, seed, backend, min_confidence, explain, repair, boldness)
        return Ordering(run, Intake(key, language, sources, dates, date_format, min_similarity)).one(extract)

    def order_many(
        self,
        extracts: Iterable[Text],
        *,
        sources: locating.SourceTexts | None = None,
        dates: locating.Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        decoder: Decoder | None = None,
        seed: int = 0,
        min_confidence: float | None = None,
        explain: bool = False,
        backend: Backend = "auto",
        batch_memory: float | None = None,
        repair: bool = False,
        boldness: float | None = None,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Result]:
        """Do as `order` does for any number of texts: lazily, in batches, and in input order.

        Args:
            extracts: any iterable, such as a column of pandas, Polars, Arrow or `datasets`.
            sources: one set of articles for all the texts, read once.
            dates: without sources, a list of dates for each text, or the name or function that gives a passage's.
            batch_memory: the MB that one batch may use; 128 on a CPU and 4,096 on a GPU if not given.
            on_error: for a text that cannot be read, `"skip"` gives no result, and `"keep"` gives it as it came,
                with an `error`. Both warn of the first.
        """
        run = OrderingRun(self.panel, decoder, seed, backend, min_confidence, explain, repair, boldness)
        intake = Intake(key, language, sources, dates, date_format, min_similarity)
        return Ordering(run, intake, batch_memory).many("extracts", extracts, on_error)

    def insert(
        self, text: Text, new_sentences: Text, *, key: Key | None = None, language: str | None = None
    ) -> Insertion:
        """Give each new sentence its best place in a text, whose own sentences keep their order.

        A record is taken in its `order` if it has one, and the result's `order` counts its sentences in that.
        """
        return Inserting(InsertingRun(self.panel), Intake(key, language)).one((text, new_sentences))

    def insert_many(
        self,
        pairs: Iterable[tuple[Text, Text]],
        *,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Insertion]:
        """Do as `insert` does for any number of texts, each with its new sentences: lazily, and in input order."""
        return Inserting(InsertingRun(self.panel), Intake(key, language)).many("pairs", pairs, on_error)

    def check(
        self,
        text: Text,
        *,
        opens: bool = True,
        boldness: float | None = None,
        key: Key | None = None,
        language: str | None = None,
    ) -> Checked:
        """Find what a reader would stumble on: a misplaced, foreign or repeated sentence, a weak join or opening.

        It reads a text as `score` does. Indices count the sentences read, in a record's `order` if it has one.

        Args:
            opens: false for a paragraph that goes on from another, whose first sentence need not stand alone.
            boldness: as in a repair, for the misplaced sentences.
        """
        return Checking(CheckingRun(self.panel, boldness), Intake(key, language), opens).one(text)

    def check_many(
        self,
        texts: Iterable[Text],
        *,
        opens: bool = True,
        boldness: float | None = None,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Checked]:
        """Do as `check` does for any number of texts: lazily, in batches, and in input order."""
        return Checking(CheckingRun(self.panel, boldness), Intake(key, language), opens).many("texts", texts, on_error)

    def order_draft(
        self,
        text: str,
        *,
        format: DraftFormat = "markdown",
        unit: Unit = "sentence",
        repair: bool = False,
        boldness: float | None = None,
        language: str | None = None,
        decoder: Decoder | None = None,
        seed: int = 0,
        min_confidence: float | None = None,
    ) -> Revision:
        """Do as `order` does within each paragraph of a whole text, and leave all else as it is.

        Args:
            format: `"markdown"`; or plain `"paragraphs"`, `"lines"` or `"text"`, as on the command line.
            unit: `"paragraph"` moves whole paragraphs within their section instead.
            language: for finding the sentences; detected if not given.
        """
        from ..drafts.reading import read_draft  # the parser would slow every start

        run = OrderingRun(self.panel, decoder, seed, min_confidence=min_confidence, repair=repair, boldness=boldness)
        draft = read_draft(text, format, unit, language)
        return rewritten(draft, order_passages(run, draft, "draft"), "draft")

    def check_draft(
        self, text: str, *, format: DraftFormat = "markdown", boldness: float | None = None, language: str | None = None
    ) -> list[Remark]:
        """Do as `check` does within each paragraph of a whole text, and give the findings by line and column."""
        from ..drafts.reading import read_draft

        checked = check_passages(
            CheckingRun(self.panel, boldness), read_draft(text, format, language=language), "draft"
        )
        return [remark for _, _, remarks in checked for remark in remarks]

    def score(
        self,
        text: Text,
        *,
        method: ScoreMethod | None = None,
        sources: locating.SourceTexts | None = None,
        dates: locating.Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        key: Key | None = None,
        language: str | None = None,
    ) -> float:
        """Say how coherent a text is, in the `order` of its record if it has one. NaN for a text without words.

        It takes a text, and the arguments after `method`, as `order` does. But a string is read as a generation, unless
        a method for order alone is named: its reasoning, markup, headings, code, greetings and sign-offs are left out.

        Args:
            method: `"coherence"` is the chance, from 0 to 1, that a reader finds nothing wrong, and NaN in a
                language that the model does not know. It is the default, or in a model without it the `score_method`.
                The others judge the order alone, and give NaN for one sentence. `"likelihood"` is 0 for an order as
                likely as chance and 1 for a certain one; `"agreement"` is the weighted mean PREF of its pairs; `"1A"`
                the mean cosine of neighbours; `"1B"` that plus the first sentence's topicality.
                Constraints bind decoding only, and play no part.
        """
        intake = Intake(key, language, sources, dates, date_format, min_similarity)
        return self._scoring(method, intake).one(text)

    def score_many(
        self,
        texts: Iterable[Text],
        *,
        method: ScoreMethod | None = None,
        sources: locating.SourceTexts | None = None,
        dates: locating.Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[float]:
        """Do as `score` does for any number of texts, as `order_many` takes them. One that is kept gets NaN."""
        intake = Intake(key, language, sources, dates, date_format, min_similarity)
        return self._scoring(method, intake).many("texts", texts, on_error)

    def _scoring(self, method: ScoreMethod | None, intake: Intake) -> Scoring:
        panel = self.panel
        return Scoring(ScoringRun(panel, method_for_texts(panel, method)), intake, reads_generations(method))

    def scorer(
        self, batch: Batch, *, method: ScoreMethod | None = None, check_values: bool = True
    ) -> Callable[[Tensor], Tensor]:
        """Read `batch` once, and return a function that gives the `score` of its orders: `[B, n]` to `[B]`.

        The method is the model's `score_method` if not given. A batch holds no strings, so by `"coherence"` another
        language scores as gibberish does.
        """
        panel = self.panel
        panel.check_device(batch)
        has_holes = is_mask(batch.lengths)
        extracts = torch.arange(batch.document.shape[0], device=batch.device)
        if has_holes:
            places = torch.arange(batch.width, device=batch.device).expand_as(batch.mask)
            batch = batch.narrow(places, check_values=False)
        with torch.no_grad():
            score = ScoringRun(panel, method, with_warnings=False).scorer(batch)

        def score_orders(order: Tensor) -> Tensor:
            if order.shape != batch.document.shape:
                raise ValueError(f"order must have shape {list(batch.document.shape)}, got {list(order.shape)}")
            order = batch.from_slots(order) if has_holes else order
            if check_values and can_read(order):
                check_order("order", order, batch.lengths)
            return score(order, extracts) if batch.width else extracts * torch.nan

        return score_orders


ModelLike = Orderer | str | os.PathLike[str]


def as_orderer(model: ModelLike, argument: str = "model") -> Orderer:
    """Return a model as it is, or load the one that a name or folder stands for."""
    if isinstance(model, str | os.PathLike):
        return Orderer.load(model)
    if not isinstance(model, Orderer):
        raise InputError(f"{argument} must be an Orderer, or a model's name or folder; got {describe(model)}")
    return model
