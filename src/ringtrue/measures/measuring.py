"""The one step that measures posts. What cannot be measured is reported, and nothing takes its place."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.core.errors import InputError, ModelUnavailableError
from ringtrue.core.progress import note
from ringtrue.core.record import ModelRecord, NotMeasured
from ringtrue.core.settings import QUICK, SIMILARITY, AuditSettings, encoder_for
from ringtrue.core.words import counted, listed
from ringtrue.measures.catalogue import BUILT_IN, EMPATH, LEXICAL, MEASURES, in_a_sentence
from ringtrue.measures.classifier import classify, parse_classifiers
from ringtrue.measures.embedding import Embeddings, embed
from ringtrue.measures.lexical import Lexical, lexical_pass
from ringtrue.measures.measure import Measure, PreparedPosts
from ringtrue.measures.own import OwnMeasures
from ringtrue.models.files import locate
from ringtrue.models.loading import check_device
from ringtrue.posts.text.chunks import release_memory
from ringtrue.posts.text.language import Languages, codes, detect, taken_for
from ringtrue.stats.arrays import Codes, Floats, Mask

MINORITY = 0.1  # of a side's posts: a language with fewer does not decide what is measured
NO_MODELS = "A neural model is needed, and --no-models was given."
_NO_PARENTS = "The text of each reply's parent is needed, on every side (--parent or --parent-id)."


@dataclass(frozen=True)
class Measured:
    languages: Languages
    lexical: Lexical
    values: dict[str, NDArray[Any]]  # of each measure that was taken; NaN where a post has none
    has_topics: Mask
    embeddings: Embeddings | None
    models: list[ModelRecord]
    not_measured: list[NotMeasured]
    notes: list[str]


@dataclass(frozen=True)
class PostSides:
    """Where posts are compared: each one's side, which is 0 for observed and then each source's number."""

    numbers: Codes
    sources: Sequence[str]

    def shares(self, marked: Mask) -> Floats:
        return np.bincount(self.numbers, marked) / np.bincount(self.numbers)


def checked(settings: AuditSettings) -> AuditSettings:
    """Refuse a mistyped language, label, model or device before any long work. Loads no weights."""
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
    return replace(settings, written_in=codes(settings.written_in))


def wanted_measures(settings: AuditSettings, own: OwnMeasures, posts: pl.DataFrame) -> list[Measure]:
    classifiers = (each.as_measure(settings) for each in parse_classifiers(settings.classifiers))
    return [*BUILT_IN, *own.measures(posts), *classifiers]


def measure(
    posts: pl.DataFrame,
    measures: Sequence[Measure] = tuple(LEXICAL.values()),
    settings: AuditSettings | None = None,
    *,
    sides: PostSides | None = None,
    sample: Codes | None = None,
    embedded: Sequence[str] | None = None,
    keeps_words: bool = True,
) -> Measured:
    """`posts` has the columns of `prepare`. Neural models read the `sample`, and embed `embedded`."""
    settings, texts = settings or AuditSettings(), posts["prepared"]
    languages = detect(texts, sides=sides.numbers if sides else None, given=settings.written_in)
    note(taken_for(languages, settings.written_in))
    lexical = lexical_pass(
        texts,
        posts["link_count"],
        languages,
        topic_tokens=settings.topic_tokens,
        sentiment_text=settings.sentiment_text,
        keeps_words=keeps_words or any(each.compute and not each.model for each in measures),
    )
    prepared = PreparedPosts(posts, languages, lexical.words)
    covered = {each: _covered(each, languages, sides) for each in (*measures, EMPATH)}
    lacking = [entry for each, own in covered.items() for entry in _lacking(each, own, languages, sides)]
    values, models, notes = {}, list[ModelRecord](), list[str]()
    for each in (each for each in measures if covered[each].any() or not len(posts)):
        if each.model and not settings.models:
            lacking.append(NotMeasured(measure=each.name, reason=NO_MODELS))
        elif each.reads == "parent" and not _has_parents(prepared, sides):
            lacking.append(NotMeasured(measure=each.name, reason=_NO_PARENTS))
        elif each.model:
            rows = np.flatnonzero(covered[each]) if sample is None else sample[covered[each][sample]]
            with _if_available(each.name, lacking):
                values[each.name], record = _by_model(each, prepared, rows)
                models.append(record)
        else:
            own = (
                np.asarray(each.compute(prepared), float)
                if each.compute
                else lexical.values[each.name].to_numpy()
            )
            notes += _missing(each, own, sides) if each.compute and sides else ()
            values[each.name] = own if covered[each].all() else np.where(covered[each], own, np.nan)
    embeddings = None
    if embedded is not None and not settings.models:
        lacking.append(NotMeasured(measure=SIMILARITY, reason=NO_MODELS))
    elif embedded:
        with _if_available(SIMILARITY, lacking):
            embeddings, record = _embeddings(embedded, settings, languages, sides)
            models.append(record)
    notes += (
        _limits({each: own for each, own in covered.items() if each.name in values or each is EMPATH})
        if sides
        else ()
    )
    if settings.device != "auto" and not settings.models:
        notes.append(f"--device {settings.device} had no effect, as no model ran.")
    if settings.encoder and not settings.models:
        notes.append(f"--encoder {settings.encoder} had no effect, as no model ran.")
    release_memory()
    return Measured(languages, lexical, values, covered[EMPATH], embeddings, models, lacking, notes)


def _covered(measure: Measure, languages: Languages, sides: PostSides | None) -> Mask:
    """The posts in whose language a measure holds. A few such posts do not stand for a side."""
    if all(map(measure.holds_in, languages.found)):
        return np.broadcast_to(True, len(languages.of_post))
    valid = measure.holds_for(languages)
    if not sides:
        return valid
    enough = sides.shares(valid) >= MINORITY
    return valid & enough[sides.numbers] & enough[0] & enough[1:].any()


def _lacking(
    measure: Measure, covered: Mask, languages: Languages, sides: PostSides | None
) -> Iterator[NotMeasured]:
    """Where a measure holds for no post at all or for none of a source; without sides, not for all."""
    if covered.all():
        return
    if not sides:
        whose = f"{(~covered).sum():,} of the posts" if covered.any() else "the posts"
        yield NotMeasured(measure=measure.name, reason=measure.why_not(languages.take(~covered), whose))
        return
    if covered.any():
        for side in np.flatnonzero(sides.shares(covered) == 0).tolist():
            name = f"{in_a_sentence(measure.name)} of {sides.sources[side - 1]}"
            yield NotMeasured(
                measure=name, reason=measure.why_not(languages.take(sides.numbers == side), "its posts")
            )
        return
    whose = "the posts"
    if (shares := sides.shares(measure.holds_for(languages))).max() >= MINORITY:
        is_synthetic = shares[0] >= MINORITY
        whose = f"the {'synthetic' if is_synthetic else 'observed'} posts"
        languages = languages.take((sides.numbers > 0) == is_synthetic)
    yield NotMeasured(measure=measure.name, reason=measure.why_not(languages, whose))


def _limits(covered: Mapping[Measure, Mask]) -> Iterator[str]:
    groups: dict[tuple[str, int], list[str]] = {}
    for measure, own in covered.items():
        if own.any() and not own.all():
            groups.setdefault((measure.where, int(own.sum())), []).append(in_a_sentence(measure.name))
    for (where, count), names in groups.items():
        yield f"Only {counted(count, 'post')} {where} count towards {listed(names, 10)}."


def _has_parents(posts: PreparedPosts, sides: PostSides | None) -> bool:
    is_known = posts.parents.is_not_null().to_numpy()
    return bool(sides.shares(is_known).all() if sides else is_known.any())


def _missing(measure: Measure, values: Floats, sides: PostSides) -> Iterator[str]:
    missing = np.bincount(sides.numbers[np.isnan(values)], minlength=len(sides.sources) + 1)
    whose = ("observed posts", *(f"posts of {source!r}" for source in sides.sources))
    if (empty := np.flatnonzero(missing == np.bincount(sides.numbers))).size and measure.name not in MEASURES:
        raise InputError(
            f"The {whose[empty[0]]} have no value of {measure.name!r}. Fill it in, or leave it out."
        )
    if counts := [f"{count:,} {name}" for count, name in zip(missing, whose, strict=True) if count]:
        yield (
            f"{measure.name.partition('=')[0]!r} is missing for {listed(counts, 20)}. Its figures leave "
            "them out."
        )


@contextmanager
def _if_available(name: str, lacking: list[NotMeasured]) -> Iterator[None]:
    try:
        yield
    except ModelUnavailableError as error:
        lacking.append(NotMeasured(measure=name, reason=str(error)))


def _by_model(measure: Measure, posts: PreparedPosts, rows: Codes) -> tuple[Floats, ModelRecord]:
    assert measure.compute
    scored, values = measure.compute(posts.take(rows)), np.full(len(posts.table), np.nan)
    values[rows] = scored.values
    return values, scored.record


def _embeddings(
    texts: Sequence[str], settings: AuditSettings, languages: Languages, sides: PostSides | None
) -> tuple[Embeddings, ModelRecord]:
    is_foreign = ~languages.each("is_english")
    is_english = np.all((sides.shares(is_foreign) if sides else is_foreign.mean()) < MINORITY)
    model = settings.encoder or encoder_for(bool(is_english))
    embedding = partial(embed, device=settings.device, model=model, form=settings.sentiment_text)
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    scored = embedding(list(places))
    return Embeddings(places, scored.values, embedding), scored.record
