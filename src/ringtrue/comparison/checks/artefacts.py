"""Failed generations and artefacts: how many posts of each side have each mark, and which are one-sided."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ringtrue.comparison import wording
from ringtrue.comparison.causes import (
    ARTEFACTS,
    EXPORT,
    FAILED,
    PIPELINE,
    REPETITION,
    TYPING,
    WORDING,
    Cause,
    Fault,
)
from ringtrue.comparison.checks.check import Checked, side_shares, stands_out
from ringtrue.comparison.checks.marks import ADDED_WORDS, MARKS, Mark
from ringtrue.comparison.checks.phrases import OPENING, WHOLE, is_widespread, one_sided_phrases
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core import tables
from ringtrue.core.tables import Keys, Number, Row, Table, Text, list_cell
from ringtrue.core.words import label, listed, sentence
from ringtrue.measures.catalogue import MEASURES, in_a_sentence
from ringtrue.stats.arrays import Mask

_NEARLY_ALL = 0.85  # of a side's posts: so many share no habit, but only a pipeline
_FEW_SOUND = 0.2
_RARE, _FEWEST = 0.02, 8  # of a side's posts; posts


class Artefact(Keys):
    artefact: str
    observed: Number  # share of the posts
    synthetic: Number
    flagged: tables.Mark
    distorts: Text  # measures
    description: Text


ARTEFACT_ROWS = Table("artefacts", Artefact, by_event=False)


@dataclass(frozen=True)
class Counted:
    """One mark in a balanced sample."""

    sample: Comparison
    name: str
    deed: str
    posts: Mask
    distorts: Sequence[str]
    cause: Cause | None  # None unless it is one-sided
    fix: str = ""

    @property
    def shares(self) -> tuple[float, float]:
        return side_shares(self.sample, self.posts)

    @property
    def culprits(self) -> Mask:
        return self.posts & (self.sample.design.synthetic == np.argmax(self.shares))

    @property
    def sentence(self) -> str:
        return wording.placed(self.sample.place, wording.shares(*self.shares, self.deed))

    def row(self) -> Row:
        cells = dict(zip(SIDES, self.shares, strict=True), artefact=self.name, flagged=bool(self.cause))
        return self.sample.row(
            **cells, distorts=list_cell(self.distorts), description=f"Posts that {self.deed}"
        )

    def fault(self) -> Fault:
        assert self.cause
        return Fault(
            self.cause,
            self.sentence,
            "artefacts",
            self.sample.place,
            aim=self.fix if self.cause == ARTEFACTS else "",
            distorts=tuple(self.distorts) if self.cause in PIPELINE else (),
            culprits=self.sample.rows[self.culprits],
        )


def harm(measures: Sequence[str]) -> str:
    """A count and its share are one thing to a reader."""
    if set(measures) >= set(MEASURES):
        return "That distorts every measure."
    kinds = {
        "word_count": "length",
        "char_count": "length",
        "punctuation": "punctuation",
        "uppercase": "capitals",
        "sentence": "the measures of sentences",
        "clauses": "the measures of sentences",
    }
    names = (kinds.get(name) or kinds.get(name.partition("_")[0]) or in_a_sentence(name) for name in measures)
    return f"That distorts {listed(list(dict.fromkeys(names)))}."


def _listed(sample: Comparison, found: Mapping[str, Mask]) -> Iterator[Counted]:
    for mark in MARKS:
        shares = side_shares(sample, posts := found[mark.name])
        side = int(shares[1] > shares[0])
        cause = mark.causes[side] if _is_one_sided(sample, mark, posts, side) else None
        if cause == TYPING and shares[side] >= _NEARLY_ALL:
            cause = (EXPORT, ARTEFACTS)[side]
        yield Counted(sample, mark.name, mark.deed, posts, mark.distorts, cause, mark.fix)


def _is_one_sided(sample: Comparison, mark: Mark, posts: Mask, side: int) -> bool:
    shares, is_own = side_shares(sample, posts), sample.design.synthetic == side
    own, other = shares[side], shares[1 - side]
    if mark.causes[side] == TYPING:  # a few people's habit, unless it is very clear
        is_clear = stands_out(sample, posts, side, by=0.05, times=4, level=0.001)
        return is_clear and is_widespread(sample, posts & is_own, is_own)
    if posts[is_own].sum() >= _FEWEST and own >= 4 * other:
        # What people never write is a fault however few agents, threads or runs it comes from.
        if side and TYPING not in mark.causes and own >= _RARE:
            return True
        if own - other >= 0.05 and is_widespread(sample, posts & is_own, is_own):
            return True
    return stands_out(sample, posts, side, by=0.05, times=2.5)


def _together(sample: Comparison, counts: Sequence[Counted]) -> list[Counted]:
    """Marks that are each too rare to stand out may spoil many posts between them."""
    unions = []
    for name, cause in (("any failure", FAILED), ("any artefact", ARTEFACTS)):
        own = [(mark, each) for mark, each in zip(MARKS, counts, strict=True) if mark.causes[1] == cause]
        own = [(mark, each) for mark, each in own if each.shares[0] < _RARE / 2 and each.shares[1]]
        if len(own) < 2:
            continue
        posts = np.any([each.posts for _, each in own], axis=0)
        told = spoilt([each for _, each in own], [cause])
        distorts = tuple(dict.fromkeys(measure for mark, _ in own for measure in mark.distorts))
        union = replace(own[0][0], causes=(EXPORT, FAILED) if cause == FAILED else (TYPING, ARTEFACTS))
        if (posts & ~told).sum() > told.sum() / 4 and _is_one_sided(sample, union, posts, 1):
            deed = f"have one of these marks: {listed([mark.name for mark, _ in own], 5, 'or')}"
            unions.append(Counted(sample, name, deed, posts, distorts, cause))
    return unions


def _unlisted(
    sample: Comparison, among: Mask, masked: Callable[[Sequence[str]], list[str]] | None
) -> Iterator[Counted]:
    """`masked` hides the authors' names in a phrase. Without it no phrase is quoted."""
    texts = (
        sample.corpus.posts["text"].gather(sample.rows).str.strip_chars().str.strip_chars('"“”')
    )  # quotes are listed
    for phrase in one_sided_phrases(sample, texts, among):
        words = f"“{label(masked([phrase.text])[0], 70).removesuffix('.')}”" if masked else "the same words"
        words = (
            f"words like {words}" if masked and re.search(r"\d", phrase.text) else words
        )  # any number counts
        verb = "are just" if phrase.kind == WHOLE else "start with" if phrase.kind == OPENING else "end with"
        is_added = phrase.is_markup or side_shares(sample, phrase.posts)[phrase.side] >= _NEARLY_ALL
        if phrase.kind == WHOLE:
            cause, distorts = (
                (EXPORT, FAILED if phrase.is_markup else REPETITION)[phrase.side],
                tuple(MEASURES),
            )
        else:
            cause, distorts = (
                ((EXPORT, ARTEFACTS) if is_added else (WORDING, REPETITION))[phrase.side],
                ADDED_WORDS,
            )
        yield Counted(sample, phrase.kind, f"{verb} {words}", phrase.posts, distorts, cause)


def spoilt(counted: Sequence[Counted], causes: Sequence[Cause] = PIPELINE) -> Mask:
    """The posts that have a one-sided mark of these causes."""
    none = np.zeros(len(counted[0].posts), dtype=bool)
    return np.any([none, *(each.posts for each in counted if each.cause in causes)], axis=0)


def one_sided(counted: Sequence[Counted]) -> Checked:
    counted = sorted(counted, key=lambda each: -np.ptp(each.shares))
    if not (flagged := [each for each in counted if each.cause]):
        return Checked(counted[0].shares, False, "No artefact of formatting is confined to one side.")
    distorted = harm([name for each in flagged for name in each.distorts])
    said = [sentence(wording.shares(*each.shares, each.deed)) for each in flagged]
    message = f"{' '.join(said)} {distorted} If the pipeline caused it, detectors are finding the pipeline."
    return Checked(
        flagged[0].shares, True, message, flagged[0].culprits, faults=[each.fault() for each in flagged]
    )


def sound(sample: Comparison, counts: Sequence[Counted]) -> Mask:
    """The posts that the pipeline spared. Where it marked nearly all, those that it added no word to."""
    untouched = ~spoilt(counts)
    if min(side_shares(sample, untouched)) >= _FEW_SOUND:
        return untouched
    return ~spoilt([each for each in counts if set(each.distorts) >= set(ADDED_WORDS)])


def every_mark(
    sample: Comparison, found: Mapping[str, Mask], masked: Callable[[Sequence[str]], list[str]] | None
) -> list[Counted]:
    """Phrases are looked for among all posts only, since each of many events has some of its own."""
    counts = list(_listed(sample, found))
    counts += _together(sample, counts)
    return counts + ([] if sample.place else list(_unlisted(sample, sound(sample, counts), masked)))
