"""Choosing the posts that people will judge, so that only their text tells the side."""

import re
from collections import deque
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from ringtrue.comparison.corpus.alignment import Alignment
from ringtrue.comparison.corpus.samples import cohorts, common_pairs
from ringtrue.comparison.corpus.sides import SIDES, Comparison, Corpus
from ringtrue.comparison.detectors.running import run_quick
from ringtrue.comparison.detectors.trials import against_synthetic
from ringtrue.core.errors import InputError
from ringtrue.core.progress import quietly
from ringtrue.core.schema import POOLED
from ringtrue.core.seeds import content_key, generator
from ringtrue.core.settings import QUICK, AuditSettings
from ringtrue.core.words import counted
from ringtrue.measures.ordinary_words import is_ordinary
from ringtrue.posts.text.mentions import ANYONE, NameFinder, identity
from ringtrue.posts.text.prepare import prepare
from ringtrue.rating.tables import ID_LENGTH, ID_LETTERS, KEY, OBSERVED
from ringtrue.stats.arrays import Codes, Floats, recode
from ringtrue.stats.folds import link

CELL_CHARACTERS = 16_000  # Excel's cell holds 32,767 code units, and an emoji takes two
_LEAST_TRAINING = 200  # posts of a source, however many sources share the sample


def draw_key(
    aligned: Alignment, n_items: int, settings: AuditSettings, oracles: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each item, and the notes."""
    if OBSERVED in map(str.lower, aligned.sources):
        raise InputError(f"A source is named {OBSERVED!r}, like the real posts in the key. Rename its file.")
    comparisons = (corpus := Corpus(aligned.posts, aligned.sources, aligned.events)).comparisons()
    rng, notes = generator(settings.seed, "items"), list[str]()
    names = names_in(aligned.authors)
    couples = _couples(comparisons, n_items, names, rng, notes)
    # With an odd number of items, chance says which side has one fewer.
    rows = np.delete(couples.ravel(), [couples.size - 1 - rng.integers(2)] if n_items % 2 else [])
    parents = _parents(corpus, couples, notes)
    probabilities, n_train = _detected(comparisons, rows, names, settings, notes)
    items, sides = Comparison(corpus, "", rows), corpus.column("side", rows)
    texts = pl.DataFrame(
        {"parent_text": [parents.get(row) for row in rows.tolist()], "text": corpus.texts(rows)},
        schema_overrides={"parent_text": pl.String},
    )
    texts, written = texts.select(hidden(column, names) for column in texts), texts
    if named := sum(int((column != written[column.name]).sum()) for column in texts):
        notes.append(f"In {counted(named, 'text')}, mentions and authors' names were replaced by “{ANYONE}”.")
    if long := sum(int((column.str.len_chars() > CELL_CHARACTERS).sum()) for column in texts):
        notes.append(f"{counted(long, 'text')} had to be cut to {CELL_CHARACTERS:,} characters.")
    sources = pl.Series([OBSERVED, *corpus.sources])[sides]
    kinds = items.clustered_by
    key = texts.select(pl.all().str.head(CELL_CHARACTERS)).with_columns(
        item=pl.Series(item_ids(content_key(settings.seed, texts.rows(), sides.tolist()), len(rows))),
        source=sources,
        side=pl.Series(SIDES)[np.minimum(sides, 1)],
        event=pl.Series(corpus.events or [POOLED])[items.column("event_code")],
        id=corpus.posts["id"][rows],
        probability_synthetic=pl.Series(probabilities, nan_to_null=True),
        n_train=n_train,
        author_cluster=_clusters(items, [kind for kind in kinds if kind == "author"]),
        thread_cluster=_clusters(items, [kind for kind in kinds if kind in ("parent", "thread")]),
        optimised=sources.is_in([one.source for one in comparisons if QUICK in one.aims]),
        oracle=sources.is_in(oracles),
    )
    return key.select(KEY.names()).cast(KEY).sort("item"), notes


def names_in(authors: list[str]) -> NameFinder:
    """An author called "truth" is hidden only where mentioned, or ordinary sentences would be garbled."""
    names = pl.Series(list(map(identity, authors)), dtype=pl.String).unique()
    return NameFinder(names.filter(~is_ordinary(names)).to_list() if authors else [])


def hidden(texts: pl.Series, names: NameFinder) -> pl.Series:
    return pl.Series(texts.name, [text and names.hide(text) for text in texts], pl.String)


def _clusters(items: Comparison, kinds: list[str]) -> Codes:
    return recode(link(np.arange(len(items.rows)), *(items.column(f"{kind}_code") for kind in kinds)))


def item_ids(digest: str, count: int) -> list[str]:
    """They follow from all the items, so the key of another draw fits none of these sheets."""
    base, rng = len(ID_LETTERS), np.random.default_rng(int(digest, 16))
    numbers = rng.choice(base**ID_LENGTH, count, replace=False)
    return ["".join(ID_LETTERS[each // base**place % base] for place in range(ID_LENGTH)) for each in numbers]


def _couples(
    comparisons: list[Comparison], n_items: int, names: NameFinder, rng: np.random.Generator, notes: list[str]
) -> Codes:
    """Rows of a real and a synthetic post from one event. Sources and events take turns.

    Where there are pairs enough, both sides come from those alone, so that a message is as likely to be
    shown with its real reply as with a synthetic one. Where there are messages enough, none is shown twice.
    """
    wanted, pairs = (n_items + 1) // 2, common_pairs(comparisons)
    choices = [comparisons]
    if len(pairs) >= 2 * wanted:
        choices.insert(0, [one.take(np.isin(one.column("pair_code"), pairs)) for one in comparisons])
    for choice, once in product(choices, ("parent", "pair")):
        deck = _Deck(comparisons[0].corpus, once, names, rng)
        if len(couples := deck.deal(choice, wanted)) == wanted:
            if deck.repeats:
                notes.append(f"Passed over {counted(deck.repeats, 'post')} whose text was already drawn.")
            return np.array(couples)
    raise InputError(
        f"These posts are enough for {2 * len(couples):,} items, not for {n_items:,}: half must be real, the "
        "sources share the other half equally, and no text or pair may be shown twice. "
        "Give a smaller --n-items, or more posts."
    )


class _Deck:
    """Draws posts at random, but none that another item would give away."""

    def __init__(self, corpus: Corpus, once: str, names: NameFinder, rng: np.random.Generator) -> None:
        self._posts, self._once, self._rng, self.repeats = corpus.posts, f"{once}_code", rng, 0
        self._names, self._taken, self._texts = names, set[object](), set[str]()

    def deal(self, comparisons: list[Comparison], wanted: int) -> list[list[int]]:
        """Stops short when a source has no post left."""
        real: dict[int, deque[int]] = {}
        turns = []
        for place in self._rng.permutation(len(comparisons)):
            one, own = comparisons[place], []
            events, is_synthetic = one.column("event_code"), one.column("side") > 0
            for event in self._rng.permutation(np.unique(events)):
                piles = [self._shuffled(one.rows[(events == event) & (is_synthetic == s)]) for s in (0, 1)]
                own.append([real.setdefault(event, piles[0]), piles[1]])
            turns.append(deque(own))
        couples: list[list[int]] = []
        while len(couples) < wanted and (events_left := turns[len(couples) % len(turns)]):
            if couple := self._couple(piles := events_left.popleft()):
                couples.append(couple)
                events_left.append(piles)
        return couples

    def _shuffled(self, rows: Codes) -> deque[int]:
        return deque(self._rng.permutation(rows).tolist())

    def _couple(self, piles: list[deque[int]]) -> list[int]:
        synthetic = self._draw(piles[1])
        real = None if synthetic is None else self._draw(piles[0])
        return [] if real is None or synthetic is None else [real, synthetic]

    def _draw(self, pile: deque[int]) -> int | None:
        while pile:
            post = self._posts.row(row := pile.pop(), named=True)
            # One person's two replies to a message are a pair, with or without a column that says so.
            marks = {post[self._once], (post["author_code"], post["parent_code"])}
            # Messages are usually real, so a post must not turn up as another item's message.
            text, parent = _gist(post["prepared"]), _gist(post["parent_text"])
            if not self._taken.isdisjoint({*marks, ("parent", text), ("text", parent)}):
                continue
            if (shown := self._names.hide(post["prepared"]).lower()) not in self._texts:
                self._taken |= marks | {each for each in (("text", text), ("parent", parent)) if each[1]}
                self._texts.add(shown)
                return row
            self.repeats += 1
        return None


def _gist(text: str | None) -> str:
    """Enough to know a post again, whether or not it was prepared."""
    return re.sub(r"http\S+|&\w+;|\W+", "", (text or "")[:1000]).lower()[:80]


def _parents(corpus: Corpus, couples: Codes, notes: list[str]) -> dict[int, str]:
    """The message that each row is shown with. Both sides get equally many, or an empty cell would tell."""
    rows, codes = couples.ravel(), corpus.column("parent_code")
    # Two files may spell one message differently, so every reply to it gets the spelling of the real side.
    known = corpus.posts.select(pl.col("parent_text").cast(pl.String), code=codes).drop_nulls()
    known = known.filter(pl.col("code").is_in(codes[rows].tolist())).unique("code", keep="first")
    prepared = (
        prepare(known["parent_text"]) if known.height else pl.DataFrame({"prepared": [], "dropped": []})
    )
    texts = {
        code: text
        for code, text, dropped in zip(known["code"], prepared["prepared"], prepared["dropped"], strict=True)
        if not dropped
    }
    sources, shown = corpus.column("side", couples[:, 1]), dict[int, str]()
    for source in np.unique(sources):
        having = [[row for row in side if codes[row] in texts] for side in couples[sources == source].T]
        shown |= {row: texts[codes[row]] for couple in zip(*having, strict=False) for row in couple}
    if lost := sum(codes[row] in texts for row in rows) - len(shown):
        notes.append(
            f"Left out the message of {counted(lost, 'item')}, so that both sides show equally many."
        )
    sides = corpus.column("side")
    synthetic = [row for row in shown if sides[row]]
    if np.isin(codes[synthetic], codes[sides == 0]).sum() < len(synthetic) / 2:
        notes.append(
            "The two sides answer different messages, so raters may go by the message and not by the reply. "
            "--parent none --parent-id none leaves the messages out."
        )
    return shown


def _detected(
    comparisons: list[Comparison], items: Codes, names: NameFinder, settings: AuditSettings, notes: list[str]
) -> tuple[Floats, int | None]:
    """The quick detector's probability for each item, from a fold that held none of its relatives.

    Like the raters, it meets all sources at once and sees no name. It learns from other posts too.
    """
    size = max(settings.sample // len(comparisons), _LEAST_TRAINING)
    samples = [one.rows for cohort in cohorts(comparisons, size) for one in cohort.samples]
    rows, whole = np.unique(np.concatenate([items, *samples])), comparisons[0].corpus
    posts = whole.posts[rows]  # so that only these are measured
    with quietly():
        corpus = replace(whole, posts=posts.with_columns(hidden(posts["prepared"], names))).measure()
    trial = against_synthetic(Comparison(corpus, "", np.arange(len(rows))), settings)
    probabilities = np.full(len(rows), np.nan)
    if trial.obstacle:
        notes.append(f"The quick detector was not run: {trial.obstacle}.")
        return probabilities[: len(items)], None
    with threadpool_limits(1):  # as in an audit; on a busy machine, more threads only wait for each other
        outcome = run_quick(trial)
    probabilities[outcome.tested] = outcome.probabilities
    return probabilities[np.searchsorted(rows, items)].round(6), outcome.n_train
