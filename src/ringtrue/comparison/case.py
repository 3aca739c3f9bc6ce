"""What an analysis is given, and what it returns. It changes nothing, and reads no other analysis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ringtrue.comparison.corpus.samples import Cohort
from ringtrue.comparison.corpus.sides import Comparison, Corpus
from ringtrue.comparison.corpus.threads import ReplyTrees
from ringtrue.comparison.detectors.running import Detected
from ringtrue.comparison.rule import Distance
from ringtrue.core.record import NotMeasured
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Row, Table
from ringtrue.posts.text.mentions import NameFinder
from ringtrue.stats.arrays import Codes, Floats


@dataclass(frozen=True)
class Found:
    rows: Mapping[Any, Sequence[Row]] = field(default_factory=dict)  # by `Table`
    notes: Sequence[str] = ()  # whole sentences for the record: samples taken, what was left out
    not_measured: Sequence[NotMeasured] = ()
    distances: Sequence[Distance] = ()  # what a change of the simulation may narrow


@dataclass(frozen=True)
class Audit:
    """The posts of one audit, aligned and measured."""

    settings: AuditSettings
    corpus: Corpus
    comparisons: list[Comparison]  # one for each source
    cohorts: list[Cohort]
    sampled: Codes  # the rows that neural models read
    counts: pl.DataFrame
    authors: list[str]  # also those whose posts were left out
    oracles: list[str]
    links: pl.DataFrame | None  # see `link_posts`
    reference: pl.DataFrame | None  # other real posts of the same authors
    yardsticks: list[Comparison]  # the observed posts against other real ones
    labelling: str = ""  # a sentence on who labelled the positions, where sheets gave them

    def masked(self, texts: Sequence[str]) -> list[str]:
        finder = NameFinder(self.authors, among=texts)
        return [finder.rewrite(text, lambda _: "[name]") for text in texts]


@dataclass(frozen=True)
class StandIns:
    """Each generated reply with the real one that it stands for, as rows of the corpus."""

    real: Codes
    made: Codes
    cosines: Floats


@dataclass(frozen=True)
class Case:
    """One source against the observed posts, with the figures that several analyses rest on."""

    audit: Audit
    posts: Comparison
    detected: Detected
    gaps: Found
    checks: Found
    flags: tuple[str, ...]  # the checks whose fault makes this source look more real than it is
    similarity: Found
    stand_ins: StandIns | None
    trees: ReplyTrees | None

    @property
    def settings(self) -> AuditSettings:
        return self.audit.settings


@dataclass(frozen=True)
class Analysis:
    """Tables that describe a source, and answer no question."""

    tables: tuple[Table[Any], ...]
    compute: Callable[[Case], Found]


@dataclass(frozen=True)
class JointAnalysis:
    """Tables that take all the sources together."""

    tables: tuple[Table[Any], ...]
    compute: Callable[[Sequence[Case]], Found]
