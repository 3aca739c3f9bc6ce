"""What points to an author without being their voice: a copy, a name, a sign-off, a slogan."""

import re

import numpy as np
import polars as pl
from scipy import sparse, stats

from ringtrue.comparison.persons.lineup import CHARACTERS, SIMULATED, Lineup
from ringtrue.measures.copies import Runs, copies_parent
from ringtrue.measures.near_copies import near_copies
from ringtrue.measures.ngrams import runs
from ringtrue.measures.tokens import Words, words_of
from ringtrue.posts.text.language import Languages
from ringtrue.posts.text.language.cutting import UNSPACED_LETTER
from ringtrue.posts.text.mentions import NameFinder, identity
from ringtrue.stats.arrays import Codes, Mask, cross

_COVERED = 0.5  # of a post's words lie in runs from the others
_LONG_RUN = 10  # words
_CONTAINED, _RARE, _RARE_WORDS = 0.8, 0.02, 3


def memorised(lineup: Lineup, parents: pl.Series) -> Mask:
    posts, n = pl.concat([lineup.posts, lineup.unused]), len(lineup.posts)
    texts, authors = posts["text"].str.head(CHARACTERS), posts["author"].to_numpy()
    is_real, languages = (
        (posts["kind"] != SIMULATED).to_numpy(),
        Languages.all_in(lineup.languages.main, len(posts)),
    )
    words = words_of(texts, languages)

    def is_held(keys: pl.Series, rows: Codes) -> Mask:
        """Whether another real post of the same author has the key."""
        held = pl.DataFrame({"key": keys, "author": authors[rows], "row": rows, "is_real": is_real[rows]})
        holders = pl.col("row").filter("is_real").n_unique().over("key", "author")
        return held.select(holders > pl.col("is_real")).to_series().to_numpy()

    short, (starts, hashes) = Runs.of(words), next(iter(runs(words.ids, words.rows, [_LONG_RUN])))
    is_copy = short.coverage(is_held(pl.Series(short.hashes), short.posts)) >= _COVERED
    holders = words.rows[starts].astype(np.intp)
    is_copy[holders[is_held(pl.Series(hashes), holders)]] = True
    is_copy |= is_held(texts.str.to_lowercase().str.replace_all(r"[\s\p{P}]+", ""), np.arange(len(texts)))
    for pairs in (near_copies(texts.to_list(), n).tocoo(), _containing(words, authors, n).tocoo()):
        is_own = is_real[pairs.col] & (authors[pairs.row] == authors[pairs.col]) & (pairs.row != pairs.col)
        is_copy[pairs.row[is_own]] = True
    return is_copy[:n] | copies_parent(texts[:n], parents, languages.take(np.arange(n)))


def _containing(words: Words, authors: Codes, n: int) -> sparse.csr_array:
    """For each of the first `n` posts, those of its author whose words it nearly all has, in any order."""
    uses = words.counts().tocoo()
    uses.sum_duplicates()
    holders = np.bincount(uses.col)[uses.col]
    places = uses.row, cross(authors[uses.row], uses.col)

    def matrix(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, places), shape=(len(words), places[1].max(initial=0) + 1))

    weights, has = np.log(len(words) / holders) + 1e-9, matrix(np.ones(len(holders)))[:n]
    shares = matrix(weights / np.bincount(uses.row, weights)[uses.row])
    rare = matrix((holders <= max(_RARE * len(words), 2)).astype(float))
    return (has @ shares.T >= _CONTAINED).multiply(has @ rare.T >= _RARE_WORDS)


_NAME = "name"
_WORD = rf"{UNSPACED_LETTER}|[\w--{UNSPACED_LETTER}]+|\p{{S}}"
_OPENING, _CLOSING = 3, 8  # words
_AT_AN_END, _ANYWHERE = 0.3, 0.5  # of an author's posts
_SELDOM, _BY_CHANCE = 0.1, 1e-4  # in the others' posts
_ADDED = 0.005  # the chance of so many uses by an agent, at its person's rate


def without_names(texts: pl.Series, authors: pl.Series) -> tuple[pl.Series, Mask]:
    """With one word for every name and mention; and which posts hold their own author's name."""
    names, is_signed = authors.unique().to_list(), np.zeros(len(texts), dtype=bool)
    words = [word for name in names for word in re.findall(r"[^\W_]+", name)[:1]]
    rows = texts.str.to_lowercase().str.contains_any([*words, "@", "u/"]).arg_true()
    finder, masked = NameFinder(names), []
    found: list[str] = []

    def hide(name: str) -> str:
        found.append(name)
        return _NAME

    for row in rows:
        found.clear()
        masked.append(finder.rewrite(texts[row], hide))
        is_signed[row] = identity(authors[row]) in found
    return texts.clone().scatter(rows, masked), is_signed


def without_signatures(texts: pl.Series, lineup: Lineup) -> tuple[pl.Series, Mask]:
    """Without the signatures, in real posts too; and which posts hold their own author's.

    A signature is a word that few others use: either in one place at the start or the end of many of an
    author's posts, or anywhere in most of an agent's posts and in far fewer of its person's.
    """
    posts = lineup.posts.select("author", is_made=pl.col("kind") == SIMULATED).with_row_index("row")
    pieces = posts.with_columns(piece=texts.str.extract_all(rf"{_WORD}|[^\w\p{{S}}]+")).explode("piece")
    pieces = pieces.with_columns(
        word=pl.when(pl.col("piece").str.contains(_WORD)).then(pl.col("piece").str.to_lowercase())
    )
    is_word = pl.col("word").is_not_null()
    first, last = (is_word.cum_sum(reverse=end).over("row") for end in (False, True))
    pieces = pieces.with_columns(
        opening=pl.when(first <= _OPENING).then(pl.format("{} {}", first, "word")),
        closing=pl.when(last <= _CLOSING).then(pl.format("{} {}", last, "word")),
    )
    real, made, is_added = pl.col("real"), pl.col("made"), pl.col("is_added")
    at_an_end = (real >= _AT_AN_END) | ((made >= _AT_AN_END) & is_added)
    overused = (made >= _ANYWHERE) & (made >= 2 * real) & is_added
    is_signed, is_dropped = np.zeros(len(texts), dtype=bool), np.zeros(len(pieces), dtype=bool)
    for key, is_habit in (("opening", at_an_end), ("closing", at_an_end), ("word", overused)):
        uses = pieces.select("row", "author", "is_made", key=key).drop_nulls().unique()
        signatures = _own_to_an_author(uses, posts, is_habit)
        is_signed[uses.join(signatures, on=["author", "key"], how="semi")["row"]] = True
        is_dropped |= pieces[key].is_in(signatures["key"].implode()).fill_null(False).to_numpy()
    kept = pieces.with_columns(pl.when(~pl.Series(is_dropped)).then("piece"))
    return kept.group_by("row", maintain_order=True).agg(pl.col("piece").str.join(""))["piece"], is_signed


def _own_to_an_author(uses: pl.DataFrame, posts: pl.DataFrame, is_habit: pl.Expr) -> pl.DataFrame:
    """`is_habit` judges the shares `real` and `made` of an author's posts that have a key."""
    own, n, is_made = pl.col("own"), pl.col("n"), pl.col("is_made").sum()
    written = posts.group_by("author").agg(n=pl.len(), n_made=is_made)
    counts = uses.group_by("author", "key").agg(own=pl.len(), own_made=is_made).join(written, on="author")
    counts = counts.with_columns(
        made=pl.col("own_made") / pl.col("n_made"),
        real=(own - pl.col("own_made")) / (n - pl.col("n_made")),
        others=(own.sum().over("key") - own + 1) / (posts.height - n + 1),
        real_rate=(own - pl.col("own_made") + 0.5) / (n - pl.col("n_made") + 1),
    ).filter(own > 2, pl.col("others") <= _SELDOM)
    # An agent with few posts overuses some of its person's words by chance. To take those out would cost it.
    made_uses, made_posts, rate = (
        counts[name].to_numpy().astype(float) for name in ("own_made", "n_made", "real_rate")
    )
    counts = counts.with_columns(is_added=stats.binom.sf(made_uses - 1, made_posts, rate) < _ADDED).filter(
        is_habit
    )
    uses_, trials, rate = (counts[name].to_numpy().astype(float) for name in ("own", "n", "others"))
    return counts.filter(stats.binom.sf(uses_ - 1, trials, rate) < _BY_CHANCE).select("author", "key")
