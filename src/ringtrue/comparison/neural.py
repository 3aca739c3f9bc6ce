"""The neural measures of an audit. A model that cannot be had is reported, and nothing takes its place."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ringtrue.comparison.corpus.sides import MINORITY, SIDES, Corpus
from ringtrue.comparison.corpus.trials import Trial
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.comparison.detectors.running import run_encoder
from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.record import ModelRecord, NotMeasured
from ringtrue.core.settings import QUICK, SIMILARITY, AuditSettings, encoder_for
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.measures.classifier import classify, parse_classifiers
from ringtrue.measures.embedding import embed
from ringtrue.measures.validity import applies_to, why_not
from ringtrue.models.files import locate
from ringtrue.models.loading import check_device
from ringtrue.models.scoring import ModelScores
from ringtrue.stats.arrays import Codes, Floats


def check_models(settings: AuditSettings) -> None:
    """Refuse a mistyped label, model or device before any long work. Loads no weights."""
    check_device(settings.device)
    for classifier in parse_classifiers(settings.classifiers):
        # The default one is known to be right, and where it cannot be had, asking twice costs time.
        if settings.models and not classifier.is_default:
            with suppress(ModelUnavailableError):
                classify([], classifier, device=settings.device)
    if settings.models and settings.detector != QUICK:
        with suppress(ModelUnavailableError):
            locate(settings.detector)
    if settings.models and settings.encoder:
        with suppress(ModelUnavailableError):
            embed([], device=settings.device, model=settings.encoder)


def embedding_model(corpus: Corpus, settings: AuditSettings) -> str:
    is_english = (corpus.side_shares(~corpus.languages.each("is_english")) < MINORITY).all()
    return settings.encoder or encoder_for(bool(is_english))


@dataclass
class NeuralWork:
    settings: AuditSettings
    embedding_model: str
    models: list[ModelRecord] = field(default_factory=list)
    not_measured: list[NotMeasured] = field(default_factory=list)

    @property
    def obstacle(self) -> str | None:
        return None if self.settings.models else "It needs a neural model, and --no-models was given."

    @property
    def has_embedded(self) -> bool:
        return any(model["role"] == SIMILARITY for model in self.models)

    def allows(self, measure: str, obstacle: str | None) -> bool:
        """With an obstacle, the measure is recorded as not measured."""
        if obstacle and (entry := NotMeasured(measure=measure, reason=obstacle)) not in self.not_measured:
            self.not_measured.append(entry)
        return not obstacle

    def allows_language(self, measure: str, corpus: Corpus) -> bool:
        """Whether a built-in measure holds in the language of any source. Records where it does not."""
        shares = corpus.side_shares(corpus.covered(measure))
        if shares.any():
            for side in np.flatnonzero(shares == 0):
                own, source = corpus.languages.take(corpus.column("side") == side), corpus.sources[side - 1]
                self.allows(f"{in_a_sentence(measure)} of {source}", why_not(measure, own, "its posts"))
            return True
        if corpus.side_shares(applies_to(measure, corpus.languages)).max() < MINORITY:
            return self.allows(measure, why_not(measure, corpus.languages))
        is_synthetic = corpus.side_shares(applies_to(measure, corpus.languages))[0] >= MINORITY
        own = corpus.languages.take((corpus.column("side") > 0) == is_synthetic)
        return self.allows(measure, why_not(measure, own, f"the {SIDES[int(is_synthetic)]} posts"))

    @contextmanager
    def _if_available(self, measure: str) -> Iterator[None]:
        try:
            yield
        except ModelUnavailableError as error:
            self.allows(measure, str(error))

    def classified(self, corpus: Corpus, rows: Codes) -> dict[str, Floats]:
        result = {}
        for classifier in parse_classifiers(self.settings.classifiers):
            name = classifier.name
            if classifier.is_default and not self.allows_language(name, corpus):
                continue
            if self.allows(name, self.obstacle):
                own = rows[corpus.covered(name)[rows]] if classifier.is_default else rows
                with self._if_available(name):
                    scored = classify(
                        corpus.texts(own),
                        classifier,
                        device=self.settings.device,
                        form=self.settings.sentiment_text,
                    )
                    result[name] = np.full(corpus.posts.height, np.nan)
                    result[name][own] = scored.values
                    self.models.append(scored.record)
        return result

    def embedded(self, texts: list[str]) -> Any:
        """The posts' vectors, or None without the model. Once this has succeeded, `vectors` will too."""
        with self._if_available(SIMILARITY):
            if texts:
                scored = self._embed(texts)
                self.models.append(scored.record)
                return scored.values
        return None

    def vectors(self, texts: list[str]) -> Any:
        return self._embed(texts).values

    def _embed(self, texts: list[str]) -> ModelScores:
        settings = self.settings
        return embed(texts, device=settings.device, model=self.embedding_model, form=settings.sentiment_text)

    def encoder(self, trials: list[Trial]) -> list[Outcome]:
        name = f"detector {self.settings.detector}"
        if self.settings.detector != QUICK and self.allows(name, self.obstacle):
            with self._if_available(name):
                outcomes, record = run_encoder(trials, self.settings)
                self.models += [record] if record else []
                return outcomes
        return []
