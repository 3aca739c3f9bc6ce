"""Running every detector on every source, with its floor."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ringtrue.comparison.corpus.samples import Cohort
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.corpus.threads import ReplyTrees
from ringtrue.comparison.detectors.accuracy import detection
from ringtrue.comparison.detectors.detector import Detector
from ringtrue.comparison.detectors.encoder import EncoderDetector
from ringtrue.comparison.detectors.quick import LengthDetector, QuickDetector, StackedDetector
from ringtrue.comparison.detectors.relation import FEATURES, RelationDetector, reads_meaning, relations
from ringtrue.comparison.detectors.replies import replies_of
from ringtrue.comparison.detectors.style import StyleDetector
from ringtrue.comparison.detectors.trials import (
    BY_ROW,
    Predictions,
    Trial,
    against_itself,
    against_synthetic,
    in_halves,
)
from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import note
from ringtrue.core.record import ModelRecord, NotMeasured
from ringtrue.core.settings import BERT, LENGTH, QUICK, RELATION, STYLE, AuditSettings
from ringtrue.core.tables import Row
from ringtrue.core.words import counted, listed
from ringtrue.measures.measuring import NO_MODELS


@dataclass(frozen=True)
class Tuned:
    """A fine-tuned detector's predictions in each trial; none if none ran."""

    predictions: list[Predictions]
    models: Sequence[ModelRecord] = ()
    not_measured: Sequence[NotMeasured] = ()


@dataclass(frozen=True)
class Related:
    """The relation detector's predictions for one source. If it ran, it has a floor of its own."""

    predictions: Predictions
    floor: Predictions | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Detected:
    """One source against every detector. The first is the one that was asked for, and the verdict's."""

    headline: Predictions
    rows: list[Row]  # of the table `detection`
    notes: list[str]
    tuned: Tuned
    relation: Predictions | None = None


def _run(name: str, detector: Detector | None, trial: Trial) -> Predictions:
    labels = trial.design.synthetic
    if isinstance(detector, StackedDetector):
        return Predictions(name, trial, detector.predict_all(trial.folds, labels, trial.groups))
    return Predictions(
        name, trial, [detector.predict(f, labels, trial.groups) for f in trial.folds] if detector else []
    )


def run_quick(trial: Trial) -> Predictions:
    corpus, rows = trial.posts.corpus, trial.posts.rows
    if trial.obstacle:
        return _run(QUICK, None, trial)
    texts, measures = corpus.texts(rows), corpus.measured.lexical.features(rows)
    return _run(QUICK, QuickDetector(texts, measures, corpus.languages.is_spaced), trial)


def _style(trial: Trial) -> Predictions:
    corpus = trial.posts.corpus
    detector = None if trial.obstacle else StyleDetector(corpus.texts(trial.posts.rows), corpus.languages)
    return _run(STYLE, detector, trial)


def _length(trial: Trial) -> Predictions:
    lengths = trial.posts.corpus.matrix(["word_count", "char_count"], trial.posts.rows)
    return _run(LENGTH, LengthDetector(lengths), trial)


_LEXICAL = run_quick, _length, _style


def related(posts: Comparison, trees: ReplyTrees | None, settings: AuditSettings) -> Related:
    replies = replies_of(posts, trees, settings.sample)
    if replies.obstacle:
        trial = Trial(posts, posts.design, "post", posts.rows, obstacle=replies.obstacle)
        return Related(_run(RELATION, None, trial))
    sample, figures = replies.posts, relations(replies)

    def run(trial: Trial) -> Predictions:
        own = {name: each[np.isin(sample.rows, trial.posts.rows)] for name, each in figures.items()}
        return replace(_run(RELATION, RelationDetector(own[FEATURES]), trial), figures=own)

    notes = [replies.note]
    if not reads_meaning(posts.corpus.languages):
        notes.append(
            "The relation detector has word vectors only for English, so it took words to be close in "
            "meaning where they are spelled alike. It may miss a message that is restated in other words."
        )
    floor = in_halves(sample.take(~sample.design.synthetic), settings)
    return Related(run(against_synthetic(sample, settings)), run(floor), notes)


def _run_encoder(trials: list[Trial], settings: AuditSettings) -> Tuned:
    """An outcome for each source and then the floor's. Says first how long that will take.

    Fine-tuning is too slow to cross-validate, so one fold is held out. The paper's three seeds all run.
    """
    planned = [trial if settings.split == "row" else trial.first_fold() for trial in trials[:-1]]
    planned.append(trials[-1].first_fold())
    make = partial(
        EncoderDetector, model=settings.detector, device=settings.device, training=settings.training
    )
    encoders = [None if one.obstacle else make(one.posts.corpus.texts(one.posts.rows)) for one in planned]
    record = None
    if first := next(filter(None, encoders), None):
        _announce([trial for trial in planned if not trial.obstacle], first, settings)
        record = first.record | {"truncated": sum(one.record["truncated"] for one in encoders[:-1] if one)}
    found = [_run(settings.detector, *pair) for pair in zip(encoders, planned, strict=True)]
    return Tuned(found, [record] if record else [])


def _announce(trials: list[Trial], first: EncoderDetector, settings: AuditSettings) -> None:
    def words(trial: Trial) -> float:
        return sum(trial.posts.values("word_count")[fold.train].sum() for fold in trial.folds)

    minutes = first.estimate_seconds(trials[0].folds) * sum(map(words, trials)) / words(trials[0]) / 60
    duration = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{np.ceil(minutes):.0f} min"
    runs = sum(len(trial.folds) for trial in trials)
    note(
        f"Fine-tuning {settings.detector} {runs} times will take about {duration}. "
        "A smaller --sample is quicker."
    )


def trials_of(cohort: Cohort, settings: AuditSettings) -> list[Trial]:
    """One for each source, and last the floor that they share."""
    return [
        *(against_synthetic(one, settings) for one in cohort.samples),
        against_itself(cohort.samples[0], settings),
    ]


def detect(
    trials: list[Trial],
    tuned: Tuned,
    relating: Mapping[str, Future[Related]],
    settings: AuditSettings,
    pool: Executor,
) -> dict[str, Detected]:
    started = [pool.map(detector, trials) for detector in _LEXICAL]
    found, detected = [*([tuned.predictions] if tuned.predictions else []), *map(list, started)], {}
    for place, trial in enumerate(trials[:-1]):
        source, headline, rows = trial.posts.source, found[0][place], []
        relation = relating[source].result()
        for each in found:
            beside = relation.predictions if each is found[0] else None
            rows += detection(each[place], "synthetic", source, beside) + detection(each[-1], "floor", source)
        rows += detection(relation.floor, "floor", source) if relation.floor else []
        rows.sort(key=lambda row: row["detector"] == RELATION)
        notes = [*_notes(headline, settings), *relation.notes]
        detected[source] = Detected(headline, rows, notes, tuned, relation.predictions)
    return detected


def fine_tuned(trials: list[Trial], settings: AuditSettings) -> Tuned:
    if settings.detector == QUICK:
        return Tuned([])
    reason = NO_MODELS
    if settings.models:
        try:
            return _run_encoder(trials, settings)
        except ModelUnavailableError as error:
            reason = str(error)
    return Tuned([], not_measured=[NotMeasured(measure=f"detector {settings.detector}", reason=reason)])


def _notes(found: Predictions, settings: AuditSettings) -> Iterator[str]:
    trial, corpus = found.trial, found.trial.posts.corpus
    if settings.detector == BERT and settings.models and not corpus.languages.is_english:
        yield (
            f"The detector {BERT} knows only English, and may miss differences in other languages. "
            "Give --detector a model for them, such as FacebookAI/xlm-roberta-base."
        )
    if trial.split_by == BY_ROW or trial.obstacle:
        return
    whose = f" for {trial.posts.source!r}" if len(corpus.sources) > 1 else ""
    said = f"The detector’s test posts{whose} were split by {trial.split_by}."
    if trial.held_out:
        said += (
            f" Each one’s {listed(trial.held_out)} stayed out of training, which cost "
            f"{counted(found.n_purged, 'training post')} in an average fold, and left {found.n_train:,}."
        )
    if trial.is_repetitive:
        said += " The source repeats itself, so the detector was allowed to learn its copies."
    if trial.giants:
        said += f" Nearly all its posts have one {listed(trial.giants)}, which had to be split."
    yield said
