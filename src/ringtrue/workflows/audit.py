"""Audit synthetic posts against observed ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import polars as pl

from ringtrue.comparison.analyses.yardsticks import AUTHORS, SOURCE, TIME
from ringtrue.comparison.case import Audit, Case, Found
from ringtrue.comparison.checks.losses import with_failures
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.corpus.sides import Comparison, Corpus
from ringtrue.comparison.runner import analyse, cases_of, measured, tables_of
from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.options import with_help
from ringtrue.core.progress import quietly
from ringtrue.core.record import AuditRecord, InputRecord, Results
from ringtrue.core.schema import REFERENCE, RUN
from ringtrue.core.settings import AUDIT_OPTIONS, AuditSettings
from ringtrue.core.version import VERSION
from ringtrue.measures.catalogue import BUILT_IN
from ringtrue.measures.measuring import checked
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.joining.authors import Grouping
from ringtrue.posts.joining.reading import as_real, assemble, files_of, read_parts, tell
from ringtrue.posts.joining.sides import Sides, read_sides
from ringtrue.posts.names import find, listing
from ringtrue.posts.options import READING, Data, ReadOptions
from ringtrue.posts.request import Request
from ringtrue.posts.text.language import taken_for
from ringtrue.rating.asking import Labels
from ringtrue.selection.provenance import learned_from
from ringtrue.selection.selecting import with_aims
from ringtrue.workflows.requirements import check_required
from ringtrue.workflows.results import AuditResult
from ringtrue.workflows.sharing import shareable, with_safe_labels

OF_YARDSTICKS = ("text", "id", "author", "parent", "parent_id", "thread", "run", "encoding", "rename")
_LIBRARIES = (
    "polars",
    "numpy",
    "scipy",
    "scikit-learn",
    "vaderSentiment",
    "empath",
    "ftfy",
    "py3langid",
    "wordllama",
)
_LANGUAGE_LIBRARIES = ("icu4py", "rjieba", "stopwordsiso")
_NEURAL_LIBRARIES = ("torch", "transformers")


@with_help((*AUDIT_OPTIONS, option.QUIET, *READING))
def audit(
    posts: Data, synthetic: Data | Mapping[str, Data] | None = None, *, quiet: bool = False, **options: Any
) -> AuditResult:
    """Compare synthetic posts with observed ones. Nothing is written until the result is saved.

    A `str` or `Path` is a file, a list of strings is posts, and a pandas or Polars frame is a table.
    `posts` holds the observed posts or, with `source`, both sides. `synthetic` is one source, a list of
    `Path`s with a source in each, or a dict from names to sources. Columns and filters are as for `read`.
    `measure` may also be a dict from names to functions, each from a list of prepared texts to numbers.
    """
    files = input_files(posts, synthetic, options)
    settings = AuditSettings.of({each.name: options.pop(each.name, None) for each in AUDIT_OPTIONS})
    check_required(settings)
    reading = ReadOptions.of(options, settings.protocol)
    with quietly(quiet):
        settings = checked(settings)
        own = OwnMeasures.of(settings, reading.encoding)
        results, _ = audit_sides(
            read_audited(posts, synthetic, settings, reading, own), settings, reading, own
        )
    return AuditResult(results, [file.absolute() for file in files])


def input_files(posts: Data, synthetic: Any, options: Mapping[str, Any]) -> list[Path]:
    """Every file that an audit reads, so that none is written over."""
    given = [posts, *(synthetic.values() if isinstance(synthetic, Mapping) else [synthetic])]
    for each in (each for each in AUDIT_OPTIONS if each.kind in (Path, list[Path]) and each.name != "labels"):
        value = each.parse(options[each.name]) if options.get(each.name) is not None else ()
        given += value if isinstance(value, tuple) else [value]
    return [file for data in given for file in files_of(data)]


def read_audited(
    posts: Data, synthetic: Any, settings: AuditSettings, reading: ReadOptions, own: OwnMeasures
) -> Sides:
    sides = read_sides(
        posts,
        synthetic,
        source=settings.source,
        observed_value=settings.observed,
        options=reading,
        as_runs=settings.as_runs,
        grouping=Grouping.of(settings.group, settings.author_table, reading),
        **own.reading,
    )
    return sides.with_reference(settings.reference, reading)


def audit_sides(
    sides: Sides, settings: AuditSettings, reading: ReadOptions, own: OwnMeasures, named: Sequence[str] = ()
) -> tuple[Results, list[Case]]:
    """The audit of posts that are already read. `named` are the events and models of a study file."""
    labels, labelling = list[str](), ""
    if settings.labels:
        if settings.stance or len(settings.labels) > 1 or not isinstance(settings.labels[0], Path):
            raise InputError(
                "--labels takes one folder, and its sheets give the positions. Leave out --stance."
            )
        sides, labelling = Labels.read(settings.labels[0], reading).added_to(sides)
    if not settings.examples:
        sides, settings, labels = with_safe_labels(sides, settings, reading.excluded_names, named)
    learned = _learned_from_observed(sides, settings)
    synthetic, oracles = with_aims(sides.synthetic)
    names = [record["name"] for record in sides.inputs]
    origins = names[0], ", ".join(names[1:] or names)
    aligned = align(sides.observed, synthetic, origins=origins, seed=settings.seed, ids=settings.keep_scores)
    settings = replace(settings, against=rival(settings.against, aligned.sources))
    others = list(_yardsticks(sides.observed, settings, reading, own))
    inputs, links, reference = (
        [*sides.inputs, *(record for _, record in others)],
        sides.links,
        sides.reference,
    )
    counts = with_failures(aligned.counts, sides.failures)
    del sides, synthetic  # a large corpus cannot be held twice

    corpus, sampled = measured(aligned, settings, own)
    comparisons = corpus.comparisons()
    cases = cases_of(
        Audit(
            settings=settings,
            corpus=corpus,
            comparisons=comparisons,
            cohorts=cohorts(comparisons, settings.sample),
            sampled=sampled,
            counts=counts,
            authors=[*aligned.authors, *reading.excluded_names],
            oracles=[name for name in aligned.sources if name in oracles or name in learned],
            links=links,
            reference=reference,
            yardsticks=[comparison for comparison, _ in others],
            labelling=labelling,
        )
    )
    found = [Found(notes=aligned.notes), *analyse(cases), Found(notes=[*learned.values(), *own.notes])]
    results = Results(tables_of(found, cases), _record(cases, found, reading, inputs))
    return results if settings.examples else shareable(results, labels, own.dictionaries), cases


def _yardsticks(
    observed: pl.DataFrame, settings: AuditSettings, reading: ReadOptions, own: OwnMeasures
) -> Iterator[tuple[Comparison, InputRecord]]:
    """Filters and events are those of the observed posts, so they do not apply to other real posts."""
    given = {name: value for name, value in reading.stated().items() if name in OF_YARDSTICKS}
    request = Request(ReadOptions.of(given, reading.protocol), lean=True)
    files = [each for each in settings.yardstick if isinstance(each, Path)]
    parts = read_parts(files, "yardstick", request) if files else []
    for frame in (each for each in settings.yardstick if not isinstance(each, Path)):
        parts += read_parts(frame, f"yardstick {len(parts) + 1}", request)
    apart = {"event": pl.lit(None, pl.String), "pair": pl.lit(None, pl.String)}
    for number, part in enumerate(as_real(parts) if parts else (), 1):
        # A file of real people's posts may be named after them.
        part.label = part.label if settings.examples else f"yardstick {number}"
        if part.label in (SOURCE, AUTHORS, TIME):
            raise InputError(f"ringtrue has a yardstick named {part.label!r}. Rename {part.record['name']}.")
        others = assemble([part], request).with_columns(source=pl.lit(part.label), **apart)
        aligned = align(
            observed.with_columns(**apart), others, origins=("", part.record["name"]), seed=settings.seed
        )
        part.record["notes"].append("It is a yardstick, so no filter and no event applies to it.")
        tell([part])
        measures = [*BUILT_IN, *replace(own, columns={}, categories=()).measures(aligned.posts)]
        with quietly():
            corpus = Corpus(aligned.posts, aligned.sources, []).measure(measures, settings)
        yield corpus.comparison(part.label), part.record


def _record(
    cases: Sequence[Case], found: Sequence[Found], reading: ReadOptions, inputs: list[InputRecord]
) -> AuditRecord:
    audit, settings, corpus = cases[0].audit, cases[0].settings, cases[0].audit.corpus
    models = _distinct(
        [*corpus.measured.models, *(each for case in cases for each in case.detected.tuned.models)]
    )
    notes = [note for each in found for note in each.notes]
    notes += [taken_for(corpus.languages, settings.written_in), *corpus.measured.notes]
    if models and len(audit.sampled) < corpus.posts.height:
        notes.append(f"Neural measures use a seeded sample of up to {settings.sample:,} posts a side.")
    libraries = [*_LIBRARIES, *(_NEURAL_LIBRARIES if models else ())]
    libraries += () if corpus.languages.is_english else _LANGUAGE_LIBRARIES
    return AuditRecord(
        settings=settings.stored(),
        reading=reading.stated(),
        versions={"ringtrue": VERSION, "python": python_version()}
        | {name: version(name) for name in libraries},
        inputs=inputs,
        sources=corpus.sources,
        events=corpus.events,
        measures=corpus.measures,
        models=models,
        not_measured=_distinct(
            [*corpus.measured.not_measured, *(entry for each in found for entry in each.not_measured)]
        ),
        clustered_by={
            case.posts.source: [*case.posts.clustered_by, *([RUN] if case.posts.n_runs > 1 else [])]
            for case in cases
        },
        split_by={case.posts.source: case.detected.headline.trial.split_by for case in cases},
        oracles=audit.oracles,
        notice=None,
        notes=_distinct(notes),
        languages=corpus.languages.codes,
    )


def _distinct(items: list[Any]) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def rival(name: str | None, sources: list[str]) -> str | None:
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
