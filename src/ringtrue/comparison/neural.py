"""The neural measures of an audit. A model that cannot be had is reported, and nothing takes its place."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from ringtrue.comparison.analyses.relevance import Relevance, relevance
from ringtrue.comparison.analyses.similarity import FIDELITY, Couples, couples, similarity
from ringtrue.comparison.corpus.sides import Comparison, Corpus, Row
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.comparison.detectors.running import Trials, run_encoder
from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.record import ModelRecord, NotMeasured
from ringtrue.core.settings import QUICK, TOXICITY, AuditSettings
from ringtrue.measures.classifier import classify, parse_classifiers
from ringtrue.measures.embedding import embed
from ringtrue.models.files import locate
from ringtrue.models.loading import check_device
from ringtrue.stats.arrays import Codes, Floats


def check_models(settings: AuditSettings) -> None:
    """Refuse a mistyped label, model or device before any long work. Loads no weights."""
    check_device(settings.device)
    for classifier in parse_classifiers(settings.classifiers):
        # The default one is known to be right, and where it cannot be had, asking twice costs time.
        if settings.models and f"{classifier.name}={classifier.model}:{classifier.label}" != TOXICITY:
            with suppress(ModelUnavailableError):
                classify([], classifier, device=settings.device)
    if settings.models and settings.detector != QUICK:
        with suppress(ModelUnavailableError):
            locate(settings.detector)


@dataclass
class NeuralWork:
    settings: AuditSettings
    models: list[ModelRecord] = field(default_factory=list)
    not_measured: list[NotMeasured] = field(default_factory=list)

    def _skip(self, measure: str, reason: str) -> None:
        if (entry := NotMeasured(measure=measure, reason=reason)) not in self.not_measured:
            self.not_measured.append(entry)

    @contextmanager
    def _if_available(self, measure: str) -> Iterator[None]:
        try:
            yield
        except ModelUnavailableError as error:
            self._skip(measure, str(error))

    def _allowed(self, measure: str) -> bool:
        if not self.settings.models:
            self._skip(measure, "It needs a neural model, and --no-models was given.")
        return self.settings.models

    def classified(self, corpus: Corpus, rows: Codes) -> dict[str, Floats]:
        result = {}
        for classifier in parse_classifiers(self.settings.classifiers):
            if self._allowed(classifier.name):
                with self._if_available(classifier.name):
                    scored = classify(corpus.texts(rows), classifier, device=self.settings.device)
                    result[classifier.name] = np.full(corpus.posts.height, np.nan)
                    result[classifier.name][rows] = scored.values
                    self.models.append(scored.record)
        return result

    def score_ahead(self, comparisons: list[Comparison], sampled: Codes, share: slice) -> None:
        corpus = comparisons[0].corpus
        self.classified(corpus, sampled[share])
        found = [couples(one, sampled, self.settings.sample, self.settings.seed) for one in comparisons]
        with self._if_available("similarity"):
            embed(corpus.texts(_ends(found)[share]), device=self.settings.device)

    def similarity(self, comparisons: list[Comparison], sampled: Codes) -> list[Row]:
        if not self._allowed("similarity"):
            return []
        found = [couples(one, sampled, self.settings.sample, self.settings.seed) for one in comparisons]
        if lacking := [
            one.source for one, own in zip(comparisons, found, strict=True) if FIDELITY not in own
        ]:
            reason = (
                f"No post of {', '.join(map(repr, lacking))} shares a pair or a parent with an observed post."
            )
            self._skip("semantic fidelity", f"{reason} Name such a column with --pair or --parent.")
        if not len(rows := _ends(found)):
            return []
        with self._if_available("similarity"):
            scored = embed(comparisons[0].corpus.texts(rows), device=self.settings.device)
            self.models.append(scored.record)
            return [
                row
                for one, own in zip(comparisons, found, strict=True)
                for row in similarity(one, own, lambda wanted: scored.values[np.searchsorted(rows, wanted)])
            ]
        return []

    def relevance(self, comparison: Comparison) -> Relevance:
        """By meaning where the embedding model could be had, and otherwise by word overlap."""
        if not any(model["role"] == "similarity" for model in self.models):
            return relevance(comparison)
        return relevance(comparison, lambda texts: embed(texts, device=self.settings.device).values)

    def encoder(self, trials: Trials) -> list[Outcome]:
        name = f"detector {self.settings.detector}"
        if self._allowed(name):
            with self._if_available(name):
                outcomes, record = run_encoder(trials, self.settings)
                self.models += [record] if record else []
                return outcomes
        return []


def _ends(found: list[dict[str, Couples]]) -> Codes:
    ends = [rows for own in found for one in own.values() for rows in (one.first, one.second)]
    return np.unique(np.concatenate([np.empty(0, dtype=np.intp), *ends]))
