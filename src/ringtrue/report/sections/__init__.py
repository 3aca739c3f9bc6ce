"""Every section of a source's report, in the order of the page. Audits and studies read this tuple."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ringtrue.comparison.questions import QUESTIONS
from ringtrue.report.page import Block, section
from ringtrue.report.sections import (
    advice,
    changes,
    checks,
    community,
    content,
    conversations,
    detection,
    equivalence,
    events,
    gaps,
    groups,
    persons,
    similarity,
    stability,
    words,
)
from ringtrue.report.source import Source


class Entry(NamedTuple):
    anchor: str
    title: str
    blocks: Callable[[Source], Iterable[Block]]  # a section without any is left out

    def is_shown(self, source: Source) -> bool:
        return any(section(self.anchor, self.title, [block]) for block in self.blocks(source))


# The questions that have pictures of their own. Any other is drawn from its table of statistics.
_DRAWN = {
    "detectable": Entry("detection", "Detection", detection.blocks),
    "equivalent": Entry("equivalence", "Close enough", equivalence.blocks),
    "subjects": Entry("subjects", "Subjects", content.subject_blocks),
    "opinions": Entry("opinions", "Opinions", content.opinion_blocks),
    "conversations": Entry("conversations", "Conversations", conversations.blocks),
    "persons": Entry("persons", "Persons", persons.blocks),
    "groups": Entry("groups", "Groups", groups.blocks),
    "community": Entry("community", "Community", community.blocks),
    "stability": Entry("stability", "Stability", stability.blocks),
}
OF_QUESTIONS = {
    each.name: _DRAWN.get(each.name)
    or Entry(each.name, each.name.capitalize(), partial(equivalence.statistic_blocks, each))
    for each in QUESTIONS
}
SECTIONS = (
    Entry("findings", "Findings", advice.blocks),
    *OF_QUESTIONS.values(),
    Entry("yardsticks", "Yardsticks", changes.yardstick_blocks),
    Entry("changes", "What changed", changes.change_blocks),
    Entry("gaps", "Gaps", gaps.gap_blocks),
    Entry("distributions", "Distributions", gaps.distribution_blocks),
    Entry("events", "Event by event", events.blocks),
    Entry("words", "Words", words.word_blocks),
    Entry("topics", "Topics", words.topic_blocks),
    Entry("meaning", "Meaning", similarity.blocks),
    Entry("robustness", "Robustness", gaps.robustness_blocks),
    Entry("examples", "Examples", checks.example_blocks),
    Entry("checks", "Checks", checks.check_blocks),
)
