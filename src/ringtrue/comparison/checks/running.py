"""Running every check, with those for copies, templates, twins and small samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ringtrue.comparison import wording
from ringtrue.comparison.case import Analysis, Audit, Found
from ringtrue.comparison.causes import ARTEFACTS, COPYING, FAILED, REPETITION, Fault
from ringtrue.comparison.checks.artefacts import (
    ARTEFACT_ROWS,
    Counted,
    every_mark,
    one_sided,
    sound,
    spoilt,
)
from ringtrue.comparison.checks.check import (
    CHECKS,
    FLATTERING,
    Checked,
    rough_percent,
    side_shares,
    stands_out,
)
from ringtrue.comparison.checks.language import language_check
from ringtrue.comparison.checks.losses import losses, lost
from ringtrue.comparison.checks.marks import MARKS
from ringtrue.comparison.checks.marks import marked as with_marks
from ringtrue.comparison.checks.relevance import REPLIES, relevance
from ringtrue.comparison.corpus.alignment import CHECKED_POSTS
from ringtrue.comparison.corpus.samples import in_whole_threads
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.rule import Distance, Shift
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table
from ringtrue.core.words import counted, percent, sentence
from ringtrue.measures import copies
from ringtrue.measures.near_copies import near_copies
from ringtrue.posts.text.chunks import release_memory
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Mask
from ringtrue.stats.gaps import mean_difference

TWIN_POSTS = 10_000  # a side, among which a post's near-copies are looked for
_MANY_TWINS = 0.2
_ENOUGH_POSTS = 100
_ENOUGH_AUTHORS = 10


class Diversity(Keys):
    statistic: str  # `distinct_1` to `distinct_3`, or `compression_ratio`
    observed: Number
    synthetic: Number
    n: Count  # words a side
    optimised: Mark


DIVERSITY = Table("diversity", Diversity)


def _copying(sample: Comparison, parent: Mask, observed_post: Mask, of_agent: Mask) -> Checked:
    """`of_agent` marks the posts whose parent the source wrote itself."""
    marked = parent | observed_post
    shares, culprits = side_shares(sample, marked), marked & sample.design.synthetic
    said = wording.shares(*shares, "repeat their parent or another real post")
    if not any(stands_out(sample, one, 1, by=0.02, times=1.25) for one in (parent, marked)):
        return Checked(shares, False, sentence(said))
    if not stands_out(sample, marked, 1, by=0.02, times=1.25):  # people copy as much, from elsewhere
        return Checked(
            shares,
            True,
            sentence(wording.shares(*side_shares(sample, parent), "repeat their parent")),
            parent,
        )
    if (parent & of_agent & ~observed_post)[culprits].mean() > 0.5:
        cause, remark = REPETITION, "Most of them copy another simulated post, so the agents echo each other."
    else:
        cause, remark = (
            COPYING,
            "A copy is not the model’s text, so the source may look more real than it is.",
        )
    fault = Fault(
        cause, wording.placed(sample.place, said), "copying", sample.place, culprits=sample.rows[culprits]
    )
    return Checked(shares, True, f"{sentence(said)} {remark}", culprits, faults=[fault])


def _templates(sample: Comparison, marked: Mask, among: Mask) -> Checked:
    """Templates are a fault of their own only among the `among` posts."""

    def flags(posts: Comparison, own: Mask) -> bool:
        return stands_out(posts, own, 1, by=0.1, times=1.5)

    deed = f"share half their words with other posts, in phrases of {copies.RUN_WORDS} words or more"
    said, culprits = wording.shares(*side_shares(sample, marked), deed), marked & sample.design.synthetic
    found = Checked(side_shares(sample, marked), flags(sample, marked), sentence(said), culprits)
    if not found.flagged:
        return found
    if (rows := in_whole_threads(sample)) is not None and not sample.place:
        usual = copies.templated(copies.plain_words(sample.corpus.words.take(rows))).mean()
        if found.values[1] < max(usual + 0.1, 1.5 * usual):
            return replace(
                found, flagged=False, message=f"{found.message} In whole real threads, {percent(usual)} do."
            )
    among = sample.design.both_sides(among)
    fault = Fault(
        REPETITION,
        wording.placed(sample.place, said),
        "templates",
        sample.place,
        culprits=sample.rows[culprits],
    )
    return replace(
        found,
        message=(
            f"{found.message} Templates are easy to detect, and posts made from them are not independent."
        ),
        faults=[fault] if among.any() and flags(sample.take(among), marked[among]) else [],
    )


def _sample_size(comparison: Comparison) -> Checked:
    sizes, problems = comparison.design.sizes, []
    authors = comparison.column("author_code")
    named = comparison.corpus.posts["author"].is_not_null().to_numpy()[comparison.rows]
    for side, name in enumerate(SIDES):
        total, fewest = sizes[:, side].sum(), sizes[:, side].min()
        if total < _ENOUGH_POSTS:
            problems.append(f"the {name} side has only {counted(total, 'post')}")
        elif fewest < _ENOUGH_POSTS / 5:
            problems.append(f"an event with {counted(fewest, f'{name} post')} weighs as much as any other")
        written = np.unique(authors[named & (comparison.design.synthetic == side)], return_counts=True)[1]
        if 0 < len(written) < _ENOUGH_AUTHORS and written.sum() > max(total / 2, 1):
            problems.append(f"the {name} side has only {counted(len(written), 'author')}")
        elif written.max(initial=0) > max(total / 3, 1):
            problems.append(f"one author wrote {rough_percent(written.max() / total)} of the {name} posts")
    observed, synthetic = sizes.sum(axis=0)
    message = f"There are {observed:,} observed and {synthetic:,} synthetic posts."
    if problems:
        message = f"Real differences may be missed: {'; '.join(problems)}."
    return Checked((observed, synthetic), bool(problems), message, severity=1 / min(observed, synthetic))


def _mark(comparison: Comparison, sample: Comparison) -> dict[str, Mask]:
    """What is wrong with each post of a balanced sample. Reuse is looked for within the post's event."""
    corpus, design = comparison.corpus, sample.design
    posts = corpus.posts.select("text", "prepared", "parent_text", "author")[sample.rows]
    words = copies.plain_words(corpus.words.take(sample.rows))
    copied, templated = np.zeros((2, len(sample.rows)), dtype=bool)
    for event in range(design.n_events):
        own = design.events == event
        observed = copies.plain_words(
            corpus.words.take(comparison.rows[comparison.design.cells == 2 * event])
        )
        copied[own] = copies.copies_observed(words.take(own), ~design.synthetic[own], observed)
        for side in (own & design.synthetic, own & ~design.synthetic):
            templated[side] = copies.templated(words.take(side))
    parents = prepare(posts["parent_text"])["prepared"]
    parent = copies.copies_parent(posts["prepared"], parents, corpus.languages.take(sample.rows))
    # A copy of a real message does not make that message the agents' own.
    written = corpus.posts["prepared"].gather(
        np.setdiff1d(comparison.rows[comparison.design.synthetic], sample.rows[parent])
    )
    of_agent = parents.is_in(written.implode()).fill_null(False).to_numpy()
    marks = {"parent": parent, "copied": copied, "templated": templated, "of_agent": of_agent}
    return marks | {column.name: column.to_numpy() for column in with_marks(posts)}


def dependence(comparison: Comparison) -> Checked:
    shares = side_shares(comparison, comparison.column("is_placed"))
    message = f"{rough_percent(shares[0])} of observed posts have an author, parent, pair or thread"
    if shares[0] >= 0.5:
        return Checked(shares, False, f"{message}.", severity=0)
    message = (
        f"{message if shares[0] else 'No author, parent, pair or thread sets observed posts apart'}, so the "
        "intervals take the posts to be independent, and are too narrow if some share a writer or a "
        "conversation. Name such a column with --author, --parent, --pair or --thread."
    )
    return Checked(shares, True, message, severity=1 - shares[0])


def twins(comparison: Comparison) -> Checked:
    """A sample of each side is looked for among many more posts of the other."""
    order = comparison.take(np.argsort(comparison.column("draw")))
    synthetic, texts = order.column("side") > 0, order.column("text_code")
    places = np.where(synthetic, np.cumsum(synthetic), np.cumsum(~synthetic))
    probes = np.flatnonzero(places <= CHECKED_POSTS)
    rows = np.concatenate([probes, np.flatnonzero((places > CHECKED_POSTS) & (places <= TWIN_POSTS))])
    near = near_copies(order.corpus.texts(order.rows[rows]), len(probes))
    observed_share, share = (
        (near @ (synthetic[rows] != side) | np.isin(texts[probes], texts[synthetic != side]))[
            synthetic[probes] == side
        ].mean()
        for side in (0, 1)
    )
    flagged = bool(max(observed_share, share) >= _MANY_TWINS)
    message = sentence(wording.shares(observed_share, share, "have a copy or near-copy on the other side"))
    faults = [Fault(COPYING, message, "twins")] if flagged else []
    if flagged:
        message += (
            " Sides that share their posts look alike whatever wrote them. Check that the files differ."
        )
    return Checked((observed_share, share), flagged, message, None, max(observed_share, share), faults)


def _distances(sample: Comparison, marks: dict[str, Mask], counts: Sequence[Counted]) -> list[Distance]:
    failures = [mark.name for mark in MARKS if FAILED in mark.causes]
    kinds = {
        ("failed", "the share of failed generations"): np.any([marks[name] for name in failures], axis=0),
        ("artefacts", "the share of posts with artefacts"): spoilt(counts, [ARTEFACTS]),
        ("copying", "the share of copied posts"): marks["parent"] | marks["copied"],
        ("templates", "the share of repetitive posts"): marks["templated"],
    }
    gaps = (mean_difference(sample.design, own.astype(float)) for own in kinds.values())
    return [Distance(*names, Shift.of_estimate(gap), 0.05) for names, gap in zip(kinds, gaps, strict=True)]


def _diversity(sample: Comparison) -> list[Row]:
    shuffled = sample.take(np.argsort(sample.column("draw")))
    sides = [
        copies.plain_words(sample.corpus.words.take(shuffled.rows[shuffled.design.synthetic == s]))
        for s in (0, 1)
    ]
    if not (n := min(200_000, *(len(words.ids) for words in sides))):
        return []
    observed, synthetic = (copies.diversity(words, n) for words in sides)
    row = sample.row(n=n, optimised=NGRAMS in sample.aims)
    return [
        row | {"statistic": name, "observed": observed[name], "synthetic": synthetic[name]}
        for name in observed
    ]


def checks(comparison: Comparison, audit: Audit) -> Found:
    sample = comparison.balanced(CHECKED_POSTS)
    marks, rows, diversity = _mark(comparison, sample), [], []
    release_memory()
    language = language_check(sample, audit.settings.written_in)
    for whole, part in zip((comparison, *comparison.by_event()), (sample, *sample.by_event()), strict=True):
        inside = np.isin(sample.rows, part.rows)
        own = {kind: marked[inside] for kind, marked in marks.items()}
        counts = every_mark(part, own, audit.masked if audit.settings.examples else None)
        if not part.place:
            artefacts, distances = [each.row() for each in counts], _distances(part, own, counts)
        found = {
            "copying": _copying(part, own["parent"], own["copied"], own["of_agent"]),
            "templates": _templates(part, own["templated"], sound(part, counts)),
            "language": language(part, inside),
            "artefacts": one_sided(counts),
            "sample_size": _sample_size(whole),
        }
        rows += [checked.row(part, name) for name, checked in found.items()]
        diversity += _diversity(part)
    rows += [check(comparison).row(comparison, check.__name__) for check in (dependence, twins)]
    distances.append(lost(comparison, audit.counts))
    rows += [losses(each, audit.counts).row(each, "losses") for each in (comparison, *comparison.by_event())]
    rows.append((relevant := relevance(comparison)).row(comparison, "relevance"))
    notes = []
    if len(sample.rows) < len(comparison.rows):
        notes.append(
            f"The checks use equal seeded samples of up to {CHECKED_POSTS:,} posts a side for each event."
        )
    if comparison.design.sizes.sum(axis=0).max() > TWIN_POSTS:
        notes.append(f"The check for twins looks for near-copies among {TWIN_POSTS:,} posts a side.")
    if relevant.flagged is not None and comparison.design.sizes.sum(axis=0).max() > REPLIES:
        notes.append(f"Relevance was checked on {REPLIES} replies a side.")
    return Found({CHECKS: rows, ARTEFACT_ROWS: artefacts, DIVERSITY: diversity}, notes, distances=distances)


def flags_of(found: Found) -> tuple[str, ...]:
    flagged = {row["check"] for row in found.rows[CHECKS] if row["flagged"] and row["event"] == POOLED}
    return tuple(name for name in FLATTERING if name in flagged)


ANALYSIS = Analysis((CHECKS, ARTEFACT_ROWS, DIVERSITY), lambda case: case.checks)
