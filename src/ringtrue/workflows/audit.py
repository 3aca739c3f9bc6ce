"""Audit synthetic posts against observed ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from platform import python_version
from typing import Any, Unpack

import polars as pl

from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.neural import check_models
from ringtrue.comparison.runner import Compared, compare
from ringtrue.core.errors import InputError
from ringtrue.core.progress import quietly
from ringtrue.core.record import AuditRecord, Findings
from ringtrue.core.schema import OPTIMISED, REFERENCE, SELECTION
from ringtrue.core.settings import TOXICITY, AuditSettings, ProtocolName, audit_settings
from ringtrue.core.sharing import shareable
from ringtrue.core.version import VERSION
from ringtrue.posts.joining.sides import Sides, read_sides
from ringtrue.posts.options import Data, ReadingKeywords, ReadOptions, as_names
from ringtrue.workflows.audit_result import AuditResult

_LIBRARIES = ("polars", "numpy", "scipy", "scikit-learn", "vaderSentiment", "empath", "ftfy", "py3langid")
_NEURAL_LIBRARIES = ("torch", "transformers")


def audit(
    posts: Data,
    synthetic: Data | Mapping[str, Data] | None = None,
    *,
    source: str | None = None,
    observed: str | None = None,
    sample: int | None = None,
    detector: str | None = None,
    classifier: str | Sequence[str] = (),
    protocol: ProtocolName = "default",
    no_models: bool = False,
    no_examples: bool = False,
    seed: int = 0,
    device: str = "auto",
    quiet: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> AuditResult:
    """Compare synthetic posts with observed ones. Nothing is written until the result is saved.

    A `str` or `Path` is a file, a list of strings is posts, and a pandas or Polars frame is a table.

    Args:
        posts: The observed posts or, with `source`, one table that holds both sides.
        synthetic: One source, a list of `Path`s with a source in each, or a dict from names to sources.
        source: The column that says who wrote each row of `posts`.
        observed: The value of that column which marks real people. Every other value is a source.
        sample: Posts a side for detectors and neural measures; 2,000 by default. Other measures cover all.
        detector: A Hugging Face encoder to fine-tune, beside the quick detector. Slow without a GPU.
        classifier: Further measures, each as `"NAME=MODEL:LABEL"`.
        protocol: `"paper"` follows the published procedures, which take posts to be independent.
        no_models: Load no neural model. What needs one is reported as not measured.
        no_examples: Keep all post text out of the result.
        **reading: Column names and filters, as for `ringtrue.read`.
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
    )
    options = ReadOptions.of(reading)
    with quietly(quiet):
        check_models(settings)
        sides = read_sides(posts, synthetic, source=source, observed_value=observed, options=options)
        return AuditResult(audit_sides(sides, settings, options.stated(), options.exclude_author)[0])


def audit_sides(
    sides: Sides, settings: AuditSettings, reading: dict[str, Any], excluded_authors: Sequence[str] = ()
) -> tuple[Findings, Compared]:
    """The audit of posts that are already read."""
    learned = _learned_from_observed(sides, settings)
    notes, oracles = list(learned.values()), _oracles(sides.synthetic, learned)
    if settings.device != "auto" and not settings.models:
        notes.append(f"--device {settings.device} had no effect, as no model ran.")
    names = [record["name"] for record in sides.inputs]
    origins = names[0], ", ".join(names[1:] or names)
    aligned = align(sides.observed, sides.synthetic, origins=origins, seed=settings.seed)
    compared = compare(aligned, settings, oracles, excluded_authors)
    record = AuditRecord(
        settings=asdict(settings) | {"classifiers": list(settings.classifiers)},
        reading=reading,
        versions=_versions(_LIBRARIES + _NEURAL_LIBRARIES * bool(compared.neural.models)),
        inputs=sides.inputs,
        sources=aligned.sources,
        events=aligned.events,
        measures=compared.measures,
        models=compared.neural.models,
        not_measured=compared.neural.not_measured,
        clustered_by=compared.clustered_by,
        split_by={source: outcome.trial.split_by for source, outcome in compared.headline.items()},
        oracles=oracles,
        notice=None,
        notes=list(dict.fromkeys(aligned.notes + compared.notes + notes)),
    )
    findings = Findings(compared.tables, record)
    return findings if settings.examples else shareable(findings), compared


def _learned_from_observed(sides: Sides, settings: AuditSettings) -> dict[str, str]:
    """A sentence for each selection that learned from the very posts that it is judged against."""
    if REFERENCE not in sides.synthetic.columns:
        return {}
    from ringtrue.selection.provenance import learned_from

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


def _oracles(synthetic: pl.DataFrame, learned: Collection[str]) -> list[str]:
    """The sources whose selection saw the true replies."""
    saw_answers = pl.col("source").is_in(list(learned))
    if SELECTION in synthetic:
        # Our forest records what it aimed at. One that does not is CHAT's, which learned from the answers.
        unrecorded = pl.col(OPTIMISED).is_null() if OPTIMISED in synthetic else True
        saw_answers |= (pl.col(SELECTION) == "cosine") | ((pl.col(SELECTION) == "forest") & unrecorded)
    return synthetic.filter(saw_answers)["source"].unique(maintain_order=True).to_list()


def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {"ringtrue": VERSION, "python": python_version()} | {name: version(name) for name in libraries}
