"""Audit synthetic posts against observed ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, Unpack

from ringtrue.comparison.analyses.language import language_notes
from ringtrue.comparison.analysis import Run
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.other_people import other_people
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.neural import check_models
from ringtrue.comparison.runner import add_own_measures, analyse, begin
from ringtrue.comparison.scores import scores
from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.options import with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.record import AuditRecord, Findings
from ringtrue.core.schema import REFERENCE, RUN
from ringtrue.core.settings import TOXICITY, AuditSettings, ProtocolName, audit_settings, margins
from ringtrue.core.version import VERSION
from ringtrue.measures.classifier import parse_classifiers
from ringtrue.measures.own import Files, Measures, OwnMeasures, files_in
from ringtrue.posts.joining.authors import Grouping
from ringtrue.posts.joining.reading import files_of
from ringtrue.posts.joining.sides import Sides, read_sides
from ringtrue.posts.names import find, listing
from ringtrue.posts.options import Data, ReadingKeywords, ReadOptions, as_names
from ringtrue.posts.text.language import codes, taken_for
from ringtrue.selection.provenance import learned_from
from ringtrue.selection.selecting import with_aims
from ringtrue.workflows.audit_result import AuditResult
from ringtrue.workflows.sharing import shareable, with_safe_labels

_LIBRARIES = ("polars", "numpy", "scipy", "scikit-learn", "vaderSentiment", "empath", "ftfy", "py3langid")
_LANGUAGE_LIBRARIES = ("icu4py", "rjieba", "stopwordsiso")
_NEURAL_LIBRARIES = ("torch", "transformers")


@with_help(option.AUDIT)
def audit(
    posts: Data,
    synthetic: Data | Mapping[str, Data] | None = None,
    *,
    source: str | None = None,
    observed: str | None = None,
    sample: int | None = None,
    detector: str | None = None,
    classifier: str | Sequence[str] = (),
    written_in: str | Sequence[str] = (),
    encoder: str | None = None,
    measure: Measures = (),
    category: str | Sequence[str] = (),
    dictionary: Files = (),
    margin: float | str | Sequence[float | str] | Mapping[str, float] = (),
    focus: str | Sequence[str] = (),
    against: str | None = None,
    yardstick: Files = (),
    reference: Data = (),
    group: str | None = None,
    author_table: Data | None = None,
    keep_scores: bool = False,
    protocol: ProtocolName = option.PROTOCOL.default,
    no_models: bool = False,
    no_examples: bool = False,
    seed: int = option.SEED.default,
    device: str = option.DEVICE.default,
    quiet: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> AuditResult:
    """Compare synthetic posts with observed ones. Nothing is written until the result is saved.

    A `str` or `Path` is a file, a list of strings is posts, and a pandas or Polars frame is a table.
    `posts` holds the observed posts or, with `source`, both sides. `synthetic` is one source, a list of
    `Path`s with a source in each, or a dict from names to sources. `reading` is as for `ringtrue.read`.
    `measure` may also be a dict from names to functions, each from a list of prepared texts to numbers.
    """
    settings = audit_settings(
        protocol,
        seed=seed,
        sample=sample,
        detector=detector,
        classifiers=(TOXICITY, *as_names(classifier or ())),
        models=not no_models,
        device=device,
        examples=not no_examples,
        margins=margins(margin),
        focus=as_names(focus or ()),
        against=against,
        keep_scores=keep_scores,
        group=group,
        written_in=codes(written_in),
        encoder=encoder and str(encoder),
    )
    options = ReadOptions.of(reading, settings.protocol)
    with quietly(quiet):
        check_models(settings)
        own = OwnMeasures.of(measure, category, dictionary, classifier_names(settings))
        others = files_in(yardstick)
        grouping = Grouping.of(group, author_table, options)

        def read() -> Sides:
            sides = read_sides(
                posts,
                synthetic,
                source=source,
                observed_value=observed,
                options=options,
                grouping=grouping,
                **own.reading,
            )
            return sides.with_reference(reference, options)

        findings, _ = audit_sides(read(), settings, options.stated(), options.excluded_names, own, others)
    given = [
        posts,
        reference,
        author_table,
        *(synthetic.values() if isinstance(synthetic, Mapping) else [synthetic]),
    ]
    return AuditResult(
        findings,
        [file.absolute() for data in (*given, *own.dictionaries, *others) for file in files_of(data)],
    )


def audit_sides(
    sides: Sides,
    settings: AuditSettings,
    reading: dict[str, Any],
    excluded_authors: Sequence[str] = (),
    own: OwnMeasures | None = None,
    yardsticks: Sequence[Path] = (),
    named: Sequence[str] = (),
) -> tuple[Findings, Run]:
    """The audit of posts that are already read. `named` are the events and models of a study file."""
    labels = list[str]()
    if not settings.examples:
        sides, settings, labels = with_safe_labels(sides, settings, excluded_authors, named)
    learned = _learned_from_observed(sides, settings)
    synthetic, oracles = with_aims(sides.synthetic)
    notes = list(learned.values())
    if settings.device != "auto" and not settings.models:
        notes.append(f"--device {settings.device} had no effect, as no model ran.")
    if settings.encoder and not settings.models:
        notes.append(f"--encoder {settings.encoder} had no effect, as no model ran.")
    names = [record["name"] for record in sides.inputs]
    origins = names[0], ", ".join(names[1:] or names)
    aligned = align(sides.observed, synthetic, origins=origins, seed=settings.seed, ids=settings.keep_scores)
    settings = replace(settings, against=_rival(settings.against, aligned.sources))
    inputs, own, others = sides.inputs, own or OwnMeasures(), list[Comparison]()
    if yardsticks:
        others, records = other_people(
            list(yardsticks), sides.observed, ReadOptions.of(reading, settings.protocol), own, settings
        )
        inputs = inputs + records
    links, reference = sides.links, sides.reference
    del sides, synthetic  # a large corpus cannot be held twice
    aligned.authors.extend(excluded_authors)
    run = begin(aligned, settings, [name for name in aligned.sources if name in oracles or name in learned])
    corpus = run.comparisons[0].corpus
    note(language := taken_for(corpus.languages, settings.written_in))
    run.yardsticks, run.links, run.reference = others, links, reference
    notes += add_own_measures(run, own, classifier_names(settings))
    tables, analysis_notes = analyse(run)
    notes += [language, *language_notes(corpus, settings)]
    if settings.keep_scores:
        tables["scores"] = scores(run)
    if run.neural.models and len(run.neural_rows) < aligned.posts.height:
        notes.append(f"Neural measures use a seeded sample of up to {settings.sample:,} posts a side.")
    record = AuditRecord(
        settings=asdict(settings)
        | {name: list(value) for name, value in asdict(settings).items() if isinstance(value, tuple)},
        reading=reading,
        versions=_versions(run),
        inputs=inputs,
        sources=aligned.sources,
        events=aligned.events,
        measures=corpus.measures,
        models=run.neural.models,
        not_measured=run.neural.not_measured,
        clustered_by={
            one.source: [*one.clustered_by, *([RUN] if one.n_runs > 1 else [])] for one in run.comparisons
        },
        split_by={source: run.headline(source).trial.split_by for source in aligned.sources},
        oracles=run.oracles,
        notice=None,
        notes=list(dict.fromkeys(aligned.notes + analysis_notes + notes)),
        languages=corpus.languages.codes,
    )
    findings = Findings(tables, record)
    return findings if settings.examples else shareable(findings, labels, own.dictionaries), run


def classifier_names(settings: AuditSettings) -> list[str]:
    return [each.name for each in parse_classifiers(settings.classifiers)]


def _rival(name: str | None, sources: list[str]) -> str | None:
    if name is None:
        return None
    if not (found := find(str(name), sources) or find(Path(name).stem, sources)) or len(sources) < 2:
        raise InputError(
            f"--against {name} must name one of two or more sources, and there are: {listing(sources)}. "
            "Give each run as a file, or a source, of its own."
        )
    return found


def _learned_from_observed(sides: Sides, settings: AuditSettings) -> dict[str, str]:
    """A sentence for each selection that learned from the very posts that it is judged against."""
    if REFERENCE not in sides.synthetic.columns:
        return {}
    notes = {}
    for (source,), posts in sides.synthetic.group_by("source", maintain_order=True):
        if seen := learned_from(posts, sides.observed):
            fact = f"The selection {source!r} learned from {seen:,} of the observed posts, which flatters it"
            if not settings.allow_reference:
                raise InputError(
                    f"{fact}. Audit it against real replies that were not its --reference, "
                    "or give --protocol paper, which allows this."
                )
            notes[source] = f"{fact}."
    return notes


def _versions(run: Run) -> dict[str, str]:
    libraries = [*_LIBRARIES, *(_NEURAL_LIBRARIES if run.neural.models else ())]
    libraries += () if run.comparisons[0].corpus.languages.is_english else _LANGUAGE_LIBRARIES
    return {"ringtrue": VERSION, "python": python_version()} | {name: version(name) for name in libraries}
