"""Running every check, with those for copies, templates, twins and small samples."""

from collections.abc import Callable

import numpy as np

from ringtrue.comparison.case import Analysis, Audit, Found
from ringtrue.comparison.checks.finding import (
    CHECKS,
    FLATTERING,
    Finding,
    rough_percent,
    side_shares,
    stands_out,
)
from ringtrue.comparison.checks.language import language_check
from ringtrue.comparison.checks.pipeline import artefacts, losses, one_sided_artefacts
from ringtrue.comparison.checks.relevance import REPLIES, relevance
from ringtrue.comparison.corpus.alignment import CHECKED_POSTS
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table
from ringtrue.core.words import counted
from ringtrue.measures import copies
from ringtrue.measures.near_copies import near_copies
from ringtrue.posts.text.chunks import release_memory
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Mask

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


def _copying(sample: Comparison, parent: Mask, observed_post: Mask, of_agent: Mask) -> Finding:
    """`of_agent` marks the posts whose parent the source wrote itself."""
    marked = parent | observed_post
    observed, synthetic = side_shares(sample, marked)
    flagged = any(stands_out(sample, one, 1, by=0.02, times=1.25) for one in (parent, marked))
    message = f"{rough_percent(synthetic)} of synthetic posts repeat their parent or an observed post"
    if parent.any():
        message += f" ({rough_percent(side_shares(sample, parent)[1])} their parent)"
    message += f", against {rough_percent(observed)} of observed posts."
    if flagged and (parent & of_agent & ~observed_post)[marked & sample.design.synthetic].mean() > 0.5:
        message += " Most of them copy another synthetic post, so the agents echo each other."
    elif flagged:
        message += " A copy is not the model’s text, so the synthetic side may look more real than it is."
    return Finding((observed, synthetic), flagged, message, marked & sample.design.synthetic)


def _templates(sample: Comparison, marked: Mask) -> Finding:
    observed, synthetic = side_shares(sample, marked)
    flagged = stands_out(sample, marked, 1, by=0.1, times=1.5)
    message = (
        f"{rough_percent(synthetic)} of synthetic posts share half their words with other posts, in runs of "
        f"{copies.RUN_WORDS} or more, against {rough_percent(observed)} of observed posts."
    )
    if flagged:
        message += " Templates are easy to detect, and posts made from them are not independent."
    return Finding((observed, synthetic), flagged, message, marked & sample.design.synthetic)


def _sample_size(comparison: Comparison) -> Finding:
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
    return Finding((observed, synthetic), bool(problems), message, severity=1 / min(observed, synthetic))


def _mark(comparison: Comparison, sample: Comparison) -> dict[str, Mask]:
    """What is wrong with each post of a balanced sample. Reuse is looked for within the post's event."""
    corpus, design = comparison.corpus, sample.design
    posts = corpus.posts.select("text", "prepared", "parent_text")[sample.rows]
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
    written = corpus.posts["prepared"].gather(comparison.rows[comparison.design.synthetic])
    of_agent = parents.is_in(written.implode()).fill_null(False).to_numpy()
    marks = {"parent": parent, "copied": copied, "templated": templated, "of_agent": of_agent}
    return marks | {column.name: column.to_numpy() for column in artefacts(posts)}


def dependence(comparison: Comparison) -> Finding:
    shares = side_shares(comparison, comparison.column("is_placed"))
    message = f"{rough_percent(shares[0])} of observed posts have an author, parent, pair or thread"
    if shares[0] >= 0.5:
        return Finding(shares, False, f"{message}.", severity=0)
    message = (
        f"{message if shares[0] else 'No author, parent, pair or thread sets observed posts apart'}, so the "
        "intervals take the posts to be independent, and are too narrow if some share a writer or a "
        "conversation. Name such a column with --author, --parent, --pair or --thread."
    )
    return Finding(shares, True, message, severity=1 - shares[0])


def twins(comparison: Comparison) -> Finding:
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
    message = (
        f"{rough_percent(share)} of synthetic posts have a copy or near-copy among the observed posts, and "
        f"{rough_percent(observed_share)} of observed posts among the synthetic ones."
    )
    if flagged:
        message += (
            " Sides that share their posts look alike whatever wrote them. Check that the files differ."
        )
    return Finding((observed_share, share), flagged, message, severity=max(observed_share, share))


def _findings(
    whole: Comparison, sample: Comparison, marks: dict[str, Mask], language: Finding
) -> dict[str, Finding]:
    take: Callable[[str], Mask] = marks.pop
    return {
        "copying": _copying(sample, take("parent"), take("copied"), take("of_agent")),
        "templates": _templates(sample, take("templated")),
        "language": language,
        "artefacts": one_sided_artefacts(sample, marks),
        "sample_size": _sample_size(whole),
    }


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
        found = _findings(
            whole, part, {kind: marked[inside] for kind, marked in marks.items()}, language(part, inside)
        )
        rows += [finding.row(part, name) for name, finding in found.items()]
        diversity += _diversity(part)
    rows += [check(comparison).row(comparison, check.__name__) for check in (dependence, twins)]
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
    return Found({CHECKS: rows, DIVERSITY: diversity}, notes)


def flags_of(found: Found) -> tuple[str, ...]:
    flagged = {row["check"] for row in found.rows[CHECKS] if row["flagged"] and row["event"] == POOLED}
    return tuple(name for name in FLATTERING if name in flagged)


ANALYSIS = Analysis((CHECKS, DIVERSITY), lambda case: case.checks)
