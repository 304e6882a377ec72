"""The model that a user holds: it keeps the experts and their weights, and hands each call to a task."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor, nn

from .data.batch import Batch
from .data.batching import make_batch
from .data.extract import ExtractLike, numbered
from .data.results import Checked, Insertion, Result, Summary
from .data.values import describe
from .drafts.draft import DraftFormat, Unit, warn_of_skipped
from .drafts.remarks import Remark
from .drafts.rewriting import Revision, rewritten
from .encoders import Encoder
from .errors import InputError, check_choice
from .experts.base import Expert
from .io.objects import Key
from .io.sources import Dates, SourceTexts
from .io.texts import TextLike, TextReader
from .models import hub, presets, storage
from .models.confidence import Calibration, check_calibration
from .models.ensemble import Ensemble
from .models.settings import Decoder, MoveEvidence, ScoreMethod, Settings
from .ops.padding import can_read, check_order, is_mask
from .ops.preferences import Preference
from .runtime.backends import Backend
from .runtime.devices import moved, usable_device
from .tasks.base import OnError
from .tasks.check import CheckTask
from .tasks.drafts import check_passages, order_passages
from .tasks.insert import InsertTask
from .tasks.order import OrderTask
from .tasks.repair import order_or_repair_task
from .tasks.score import ScoreTask
from .tasks.summarize import SummarizeTask
from .text.japanese import Analyser, check_analyser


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
        move_evidence: how a repair weighs its moves; by their gain alone if not given.
        languages: those that it can score, check and repair, each with what is added to the log-odds of its
            coherence. If not given, it scores English alone, and repairs any text whose words it knows.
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
        move_evidence: MoveEvidence | None = None,
        languages: Mapping[str, float] | None = None,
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
        self.move_evidence = move_evidence
        self.languages = None if languages is None else {code: float(shift) for code, shift in languages.items()}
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
        return moved(storage.load(folder, cls, presets.SHARES_TENSORS_WITH.get(folder)), target).eval()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write JSON and safetensors into `folder`, which must be new, empty, a fresh clone or a saved model."""
        storage.save(self, Path(folder))

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: hub.Token = None,
        cache_dir: str | os.PathLike[str] | None = None,
        device: torch.device | str = "cpu",
    ) -> "Orderer":
        """Load `someone/name` from the Hugging Face Hub, or else do as `load` does. No code is run from a model.

        If there is a folder `someone` here, the name is taken for a path; write `hf:someone/name` then.

        Args:
            revision: a branch, tag or commit.
            token, cache_dir: as in `huggingface_hub`.
        """
        if hub.is_on_hub(model) or hub.looks_like_repository(model):
            model = hub.download(str(model), revision, token, cache_dir)
        elif revision is not None:
            raise InputError(f"revision is for a model on the Hub, and {os.fspath(model)!r} is not the name of one")
        return cls.load(model, device=device)

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Do as `save` does, and write a model card as `README.md`. A README of your own is left as it is."""
        hub.save_with_card(self, Path(folder))

    def push_to_hub(
        self,
        repo_id: str,
        *,
        revision: str | None = None,
        private: bool | None = None,
        token: hub.Token = None,
        commit_message: str = "Upload the model",
    ) -> str:
        """Commit what `save_pretrained` writes to `someone/name` on the Hub, and return the commit's address.

        Args:
            revision: the branch. It and the repository are made if they are not there.
            private: of a new repository.
        """
        return hub.upload(self, repo_id, revision, private, token, commit_message)

    @property
    def ensemble(self) -> Ensemble:
        """The experts, weights and present settings, as the rest of the package takes them."""
        settings = Settings(
            decoder=self.decoder,
            keep_source_order=self.keep_source_order,
            keep_date_order=self.keep_date_order,
            score_method=self.score_method,
            analyser=self.analyser,
            calibration=self.calibration,
            move_evidence=self.move_evidence,
            languages=self.languages,
            notes=self.notes,
        )
        return Ensemble(tuple(expert for expert in self.experts if isinstance(expert, Expert)), self.weights, settings)

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @property
    def named_weights(self) -> dict[str, float]:
        """The weights by expert name. A repeated name gets its index added."""
        return dict(zip(self.ensemble.names, self.weights.tolist(), strict=True))

    @property
    def encoder(self) -> Encoder | None:
        """The encoder of the first expert that has one."""
        return self.ensemble.encoder

    def batch(self, extracts: Iterable[ExtractLike]) -> Batch:
        """Put all the extracts in one batch, on the CPU."""
        ensemble = self.ensemble
        return make_batch(list(numbered(ensemble.check, extracts)), ensemble.reading(with_words=True))

    def preferences(self, batch: Batch) -> list[Preference]:
        """Return each expert's preference, as `ops` takes them."""
        return self.ensemble.run_experts(batch).preferences

    def must_precede(self, batch: Batch) -> Tensor | None:
        """Return `[B, n, n]` bool: the records' constraints, then source order and dates where kept and possible."""
        return self.ensemble.must_precede(batch)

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
        task = OrderTask(self.ensemble, decoder, seed, backend)
        if not batch.width:
            return batch.document.clone()
        outputs = task.ensemble.run_experts(batch)
        problem = task.ensemble.problem(batch, outputs)
        order, _ = task.decode(problem, check_values)
        return task.unless_unfamiliar(problem.to_slots(order), batch, outputs)

    def order(
        self,
        extract: TextLike,
        *,
        sources: SourceTexts | None = None,
        dates: Dates | Key | None = None,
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
        task = order_or_repair_task(self.ensemble, repair, boldness, min_confidence, decoder, seed, backend, explain)
        return task.call(TextReader(key, language, sources, dates, date_format, min_similarity), extract)

    def order_many(
        self,
        extracts: Iterable[TextLike],
        *,
        sources: SourceTexts | None = None,
        dates: Dates | Key | None = None,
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
        task = order_or_repair_task(self.ensemble, repair, boldness, min_confidence, decoder, seed, backend, explain)
        reader = TextReader(key, language, sources, dates, date_format, min_similarity)
        return task.call_many(reader, "extracts", extracts, on_error, batch_memory)

    def summarize(
        self,
        documents: SourceTexts | TextLike,
        *,
        words: int | None = None,
        sentences: int | None = None,
        query: str | None = None,
        resolve_dates: bool = False,
        dates: Dates | Key | None = None,
        date_format: str | None = None,
        key: Key | None = None,
        language: str | None = None,
    ) -> Summary:
        """Choose the sentences that sum up some documents, and order them. Only datelines and bylines are dropped.

        Args:
            documents: a folder of articles; a list or mapping of texts, each a string or a list of sentences; a list
                of passages, as `order` takes them; a record with `documents`; or one article.
            words: the most that the summary may have; 200 if neither this nor `sentences` is given. A word is what
                stands between spaces, or two characters of Chinese or Japanese.
            query: a question to steer the summary to. A record may have its own, as `"query"`.
            resolve_dates: follow "yesterday" and its like with the date in brackets, where that is certain.
            dates: those of the documents, in a list or mapping; or a passage's date as `key` gives its text.
            date_format, key, language: as in `order`.
        """
        task = SummarizeTask(self.ensemble, words, sentences, query, resolve_dates=resolve_dates)
        return task.call(TextReader(key, language, None, dates, date_format), documents)

    def summarize_many(
        self,
        clusters: Iterable[SourceTexts | TextLike],
        *,
        words: int | None = None,
        sentences: int | None = None,
        query: str | None = None,
        resolve_dates: bool = False,
        dates: Dates | Key | None = None,
        date_format: str | None = None,
        key: Key | None = None,
        language: str | None = None,
        batch_memory: float | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Summary]:
        """Do as `summarize` does for any number of clusters, as `order_many` does: lazily, and in input order."""
        task = SummarizeTask(self.ensemble, words, sentences, query, resolve_dates=resolve_dates)
        reader = TextReader(key, language, None, dates, date_format)
        return task.call_many(reader, "clusters", clusters, on_error, batch_memory)

    def insert(
        self, text: TextLike, new_sentences: TextLike, *, key: Key | None = None, language: str | None = None
    ) -> Insertion:
        """Give each new sentence its best place in a text, whose own sentences keep their order.

        A record is taken in its `order` if it has one, and the result's `order` counts its sentences in that.
        """
        return InsertTask(self.ensemble).call(TextReader(key, language), (text, new_sentences))

    def insert_many(
        self,
        pairs: Iterable[tuple[TextLike, TextLike]],
        *,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Insertion]:
        """Do as `insert` does for any number of texts, each with its new sentences: lazily, and in input order."""
        return InsertTask(self.ensemble).call_many(TextReader(key, language), "pairs", pairs, on_error)

    def check(
        self,
        text: TextLike,
        *,
        opens: bool = True,
        boldness: float | None = None,
        sources: SourceTexts | None = None,
        dates: Dates | None = None,
        date_format: str | None = None,
        key: Key | None = None,
        language: str | None = None,
    ) -> Checked:
        """Find what a reader would stumble on: a misplaced, foreign or repeated sentence, a weak join or opening.

        It reads a text as `score` does. Indices count the sentences read, in a record's `order` if it has one.

        Args:
            opens: false for a paragraph that goes on from another, whose first sentence need not stand alone. A
                record can say so too, with `"opens": false`.
            boldness: as in a repair, for the misplaced sentences.
            sources, dates, date_format: as in `order`. With sources, or a record's `documents`, it also finds a
                dateline, a relative date, a surname before the full name, and a sentence parted from its neighbour.
        """
        reader = TextReader(key, language, sources, dates, date_format)
        return CheckTask(self.ensemble, boldness, opens).call(reader, text)

    def check_many(
        self,
        texts: Iterable[TextLike],
        *,
        opens: bool = True,
        boldness: float | None = None,
        sources: SourceTexts | None = None,
        dates: Dates | None = None,
        date_format: str | None = None,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[Checked]:
        """Do as `check` does for any number of texts: lazily, in batches, and in input order."""
        reader = TextReader(key, language, sources, dates, date_format)
        return CheckTask(self.ensemble, boldness, opens).call_many(reader, "texts", texts, on_error)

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
        from .drafts.reading import read_draft  # the parser would slow every start

        task = order_or_repair_task(self.ensemble, repair, boldness, min_confidence, decoder, seed)
        draft = read_draft(text, format, unit, language)
        return rewritten(draft, order_passages(task, draft, "draft"), "draft")

    def check_draft(
        self, text: str, *, format: DraftFormat = "markdown", boldness: float | None = None, language: str | None = None
    ) -> list[Remark]:
        """Do as `check` does within each paragraph of a whole text, and give the findings by line and column."""
        from .drafts.reading import read_draft

        task = CheckTask(self.ensemble, boldness)
        draft = read_draft(text, format, language=language)
        warn_of_skipped(draft.unread, "draft", "unchecked")
        return [remark for _, _, remarks in check_passages(task, draft, "draft") for remark in remarks]

    def score(
        self,
        text: TextLike,
        *,
        method: ScoreMethod | None = None,
        sources: SourceTexts | None = None,
        dates: Dates | Key | None = None,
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
        reader = TextReader(key, language, sources, dates, date_format, min_similarity)
        return ScoreTask(self.ensemble, method).call(reader, text)[0]

    def score_many(
        self,
        texts: Iterable[TextLike],
        *,
        method: ScoreMethod | None = None,
        sources: SourceTexts | None = None,
        dates: Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        key: Key | None = None,
        language: str | None = None,
        on_error: OnError = "fail",
    ) -> Iterator[float]:
        """Do as `score` does for any number of texts, as `order_many` takes them. One that is kept gets NaN."""
        reader = TextReader(key, language, sources, dates, date_format, min_similarity)
        return (scores[0] for scores in ScoreTask(self.ensemble, method).call_many(reader, "texts", texts, on_error))

    def scorer(
        self, batch: Batch, *, method: ScoreMethod | None = None, check_values: bool = True
    ) -> Callable[[Tensor], Tensor]:
        """Read `batch` once, and return a function that gives the `score` of its orders: `[B, n]` to `[B]`.

        The method is the model's `score_method` if not given. A batch holds no strings, so by `"coherence"` a text in
        another language is not brought to the scale of English ones, and an unknown language scores as gibberish does.
        Nor is a long text read in windows.
        """
        ensemble = self.ensemble
        ensemble.check_device(batch)
        has_holes = is_mask(batch.lengths)
        extracts = torch.arange(batch.document.shape[0], device=batch.device)
        if has_holes:
            places = torch.arange(batch.width, device=batch.device).expand_as(batch.mask)
            batch = batch.narrow(places, check_values=False)
        with torch.no_grad():
            score = ScoreTask(ensemble, method, compares_orders=True, with_warnings=False).scorer(batch)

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
