"""Every section of a source's report, in the order of the page. Audits and studies read this tuple."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ringtrue.report.page import Block
from ringtrue.report.sections import (
    changes,
    checks,
    detection,
    distributions,
    equivalence,
    events,
    examples,
    gaps,
    robustness,
    similarity,
    topics,
    words,
    yardsticks,
)
from ringtrue.report.source import Source


class Entry(NamedTuple):
    anchor: str
    title: str
    blocks: Callable[[Source], Iterable[Block]]  # a section without any is left out
    question: tuple[str, str] | None = None  # that it answers: its name in `verdicts`, and its words


SECTIONS = (
    Entry(
        "detection", "Detection", detection.blocks, ("detectable", "Can the posts be told from real ones?")
    ),
    Entry("equivalence", "Close enough", equivalence.blocks, ("equivalent", "Are they close enough?")),
    Entry("yardsticks", "Yardsticks", yardsticks.blocks),
    Entry("changes", "What changed", changes.blocks),
    Entry("gaps", "Gaps", gaps.blocks),
    Entry("distributions", "Distributions", distributions.blocks),
    Entry("events", "Event by event", events.blocks),
    Entry("words", "Words", words.blocks),
    Entry("topics", "Topics", topics.blocks),
    Entry("meaning", "Meaning", similarity.blocks),
    Entry("robustness", "Robustness", robustness.blocks),
    Entry("examples", "Examples", examples.blocks),
    Entry("checks", "Checks", checks.blocks),
)
