"""The statistics of conversations that read the text: how a reply takes up what came before it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ringtrue.comparison.conversations.structure import levelled, of_threads, refined, with_chances
from ringtrue.comparison.corpus.threads import Threads
from ringtrue.comparison.statistic import REPLY, Statistic, Values
from ringtrue.core.settings import SIMILARITY
from ringtrue.core.tables import Row
from ringtrue.measures.copies import plain_words
from ringtrue.measures.tokens import Words
from ringtrue.posts.text.language import Languages
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, divide, recode
from ringtrue.stats.equivalence import EQUIVALENT, UNDECIDED
from ringtrue.stats.gaps import Interval
from ringtrue.stats.trees import NONE

READ_POSTS = 50_000  # a side
_NEEDS = "replies whose parents have text, on both sides"
_UNIFORM = "Posts that all use the same words overlap anyway, so its test is of the overlap beyond chance."


@dataclass(frozen=True)
class Uptake:
    posts: Codes  # those that were read
    replies: Codes  # of those, the ones whose parent was read too
    echoes: Floats  # each one's cosine to its parent
    statistics: list[Statistic]


def _read_sample(threads: Threads) -> Mask:
    """The posts with text in a seeded sample of whole threads."""
    has_text = threads.row != NONE
    sizes = np.bincount(threads.thread, has_text)
    # By a root's own lot, so that a large thread is no likelier than a small one.
    order, is_read = np.argsort(threads.of_thread("draw")), np.zeros(len(sizes), dtype=bool)
    for side in (0, 1):
        own = order[threads.design.synthetic[order] == side]
        is_read[own[np.cumsum(sizes[own]) - sizes[own] < READ_POSTS]] = True
    return has_text & is_read[threads.thread]


def uptake(threads: Threads) -> Uptake:
    corpus, posts = threads.posts.corpus, np.flatnonzero(is_read := _read_sample(threads))
    words, languages = (
        corpus.words.take(threads.row[posts]),
        corpus.languages.take(threads.row[posts]),
    )
    vectors, place = _vectors(words, languages), np.cumsum(is_read) - 1
    replies = threads.replies[is_read[threads.replies] & is_read[threads.up[threads.replies]]]
    own, answered = place[replies], place[threads.up[replies]]
    chance = _like_others(vectors, threads.thread[posts], threads.design.cells[threads.thread[posts]])[own]
    echoes = np.ravel((vectors[own] * vectors[answered]).sum(axis=1))

    is_timed = threads.has_clock and np.isfinite(threads.time[posts]).all()
    moments = np.unique((threads.time if is_timed else threads.forest.depth)[posts], return_inverse=True)[1]
    likeness = _like_earlier(vectors, threads.thread[posts], moments)
    statistics = [
        _echo("echo", threads, replies, echoes, chance),
        _echo("echo_thread", threads, replies, likeness[own], chance),
        _style(threads, replies, words, languages, place),
    ]
    return Uptake(posts, replies, echoes, statistics)


def _style(threads: Threads, replies: Codes, words: Words, languages: Languages, place: Codes) -> Statistic:
    """`place` gives each post's row in `words`."""

    # Nobody adapts to themselves.
    is_other = (threads.author[replies] == NONE) | (
        threads.author[replies] != threads.author[threads.up[replies]]
    )
    replies = replies[is_other]
    own, answered = place[replies], place[threads.up[replies]]
    matching = np.full(len(replies), np.nan)
    for language, rows in languages.take(own).groups():
        if classes := language.function_word_classes.values():
            members = np.column_stack([words.vocabulary.is_in(list(each)).to_numpy() for each in classes])
            replied, prompted = [words.take(each[rows]).counts() @ members > 0 for each in (own, answered)]
            matching[rows] = style_matching(
                replied, prompted, threads.design.cells[threads.thread[replies[rows]]]
            )
    needs = f"{_NEEDS}, in a language with function words"
    # It is no property of one reply, so it has no spread.
    return refined(
        replace(of_threads(threads, "style_matching", REPLY, replies, matching, needs), has_spread=False),
        _unless_absent,
    )


def _unless_absent(row: Row, own: Values) -> Row:
    """Style matching is slight beside the spread between replies, so the margin alone would pass its loss."""
    if row["outcome"] == EQUIVALENT:
        real = Interval.of(own.design.contrast(1, 0).estimate(own.values))
        if real.low > 0 and row["effect_low90"] * row["sd_observed"] <= -real.value:
            row |= {"outcome": UNDECIDED, "note": "It is within the margin, but may be absent altogether."}
    return row


def _echo(statistic: str, threads: Threads, replies: Codes, values: Floats, chance: Floats) -> Statistic:
    is_known, size = np.isfinite(chance), 2 * threads.design.n_events
    cells = threads.design.cells[threads.thread[replies[is_known]]]
    chances = divide(*(np.bincount(cells, each, size).astype(float) for each in (chance[is_known], None)))
    whole = of_threads(threads, statistic, REPLY, replies, values, _NEEDS)
    beyond = of_threads(threads, statistic, REPLY, replies, values - chance, "several threads on both sides")
    beyond = replace(beyond, is_optimised=SIMILARITY in threads.posts.aims)
    return with_chances(threads, levelled(whole, beyond, "beyond chance", _UNIFORM), chances.reshape(-1, 2))


def _vectors(words: Words, languages: Languages) -> sparse.csr_array:
    """TF-IDF without stop words, mentions and hashtags. The product of two rows is their cosine."""
    counts = plain_words(words.keep(~languages.is_stop_word(words.vocabulary).to_numpy())).counts()
    counts.sum_duplicates()
    return sparse.csr_array(
        TfidfTransformer(sublinear_tf=True).fit_transform(counts) if counts.nnz else counts
    )


def _like_earlier(vectors: sparse.csr_array, threads: Codes, moments: Codes) -> Floats:
    """Each post's mean cosine to the earlier posts of its thread, by running sums for each word."""
    cells = vectors.tocoo()
    before = _sums_before(cross(threads[cells.row], cells.col), moments[cells.row], cells.data)
    products = np.bincount(cells.row, before * cells.data, len(threads)).astype(float)
    return divide(products, _sums_before(threads, moments, np.ones(len(threads))))


def _like_others(vectors: sparse.csr_array, threads: Codes, cells: Codes) -> Floats:
    """Each post's mean cosine to the posts of the other threads in its cell."""
    uses = vectors.tocoo()
    in_cell, in_thread = (cross(each[uses.row], uses.col) for each in (cells, threads))
    outside = np.bincount(in_cell, uses.data)[in_cell] - np.bincount(in_thread, uses.data)[in_thread]
    others = np.bincount(cells)[cells] - np.bincount(threads)[threads]
    return divide(
        np.bincount(uses.row, outside * uses.data, len(threads)).astype(float), others.astype(float)
    )


def _sums_before(groups: Codes, moments: Codes, values: Floats) -> Floats:
    """For each value, the sum of those of its group at an earlier moment."""
    steps = cross(groups, moments)  # numbered by group, and then by moment
    totals = np.bincount(steps, values)
    running = np.cumsum(totals) - totals
    first = np.full(groups.max(initial=0) + 1, len(totals))
    np.minimum.at(first, groups, steps)
    return running[steps] - running[first[groups]]


def style_matching(in_reply: Mask, in_parent: Mask, cells: Codes) -> Floats:
    """For replies × classes of words: values whose mean in a cell is, averaged over the classes,
    P(the reply uses it | its parent does) − P(the reply uses it).
    """
    values, cells = np.full(len(cells), np.nan), recode(cells)
    for cell in range(cells.max(initial=-1) + 1):
        own, answered = in_reply[cells == cell], in_parent[cells == cell]
        if (is_used := answered.any(axis=0)).any():
            own, answered = own[:, is_used], answered[:, is_used]
            rates = answered.mean(axis=0)
            values[cells == cell] = ((own - own.mean(axis=0)) * (answered / rates - 1)).mean(axis=1)
    return values
