"""The posts from which the authors' voices are learned, and those whose author is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.seeds import generator
from ringtrue.core.words import counted
from ringtrue.posts.joining.threads import thread_key
from ringtrue.posts.rows.cells import folded, known
from ringtrue.posts.text.language import Languages
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Codes, Mask, distinct_codes
from ringtrue.stats.folds import assign_folds, link

REFERENCE, REAL, SIMULATED = range(3)  # the values of `kind`
MIN_AUTHORS, MIN_TRAINING = 5, 3  # the second for each author
_MAX_AUTHORS, _MAX_TRAINING, _MAX_TESTS, _MAX_WRITTEN = 100, 4000, 2000, 20_000
CHARACTERS = 1000  # of a post, which is plenty for a voice
_FOLDS = 5
_KIND = pl.col("kind")
_TIES = "thread", "parent", "pair", "above"


@dataclass(frozen=True)
class Lineup:
    """Both frames have `kind`, `author` as a number, `name`, `text`, `parent_text` and a corpus `row`."""

    posts: pl.DataFrame  # in the order of `kind`
    unused: pl.DataFrame  # further real posts of these authors, which a simulation may have copied
    learns_from: int  # REFERENCE or REAL
    n_shared: int  # authors on both sides, also those with too few posts
    languages: Languages  # of the corpus
    notes: list[str]

    @classmethod
    def of(cls, comparison: Comparison, reference: pl.DataFrame | None, seed: int) -> "Lineup":
        posts = _audited(comparison)
        n_shared, notes = posts["name"].n_unique(), []
        if reference is not None:
            others = _reference(reference, posts["name"], seed)
            is_audited = (
                others["text"]
                .str.to_lowercase()
                .is_in(posts.filter(kind=REAL)["text"].str.to_lowercase().implode())
            )
            if is_audited.any():
                same = counted(int(is_audited.sum()), "observed post")
                notes.append(f"The reference has {same}, from which no voice was learned.")
            # A thread that opens in the reference is named after the post there that it hangs from.
            above = others.drop_nulls("thread").unique("id", keep="none")
            named = pl.col("thread").replace_strict(above["id"], above["thread"], default=None)
            posts = posts.with_columns(above=named)
            others = others.with_columns(above="thread").drop("id")
            posts = pl.concat([others.filter(~is_audited), posts], how="diagonal_relaxed")
        teacher = REAL if reference is None else REFERENCE
        authors = posts.group_by("name").agg(
            taught=_KIND.eq(teacher).sum(), asked=(_KIND == SIMULATED).sum(), draw=pl.col("draw").min()
        )
        authors = authors.filter(pl.col("taught") >= MIN_TRAINING + (teacher == REAL))
        chosen = authors.sort(-pl.min_horizontal("taught", "asked").cast(pl.Int64), "draw", "name")["name"][
            :_MAX_AUTHORS
        ]
        if 0 < len(chosen) < n_shared:
            notes.append(
                f"Persons were told apart among {len(chosen):,} of the {n_shared:,} authors on both sides: "
                + (
                    "those with the most posts."
                    if len(chosen) < len(authors)
                    else "the others have too few real posts."
                )
            )
        author = pl.col("name").replace_strict(
            chosen, range(len(chosen)), default=None, return_dtype=pl.Int64
        )
        posts = posts.with_columns(author=author).drop_nulls("author").sort("kind", "draw")
        place, n = pl.int_range(pl.len()).over("kind", "author"), max(len(chosen), 1)
        is_used = posts.select(
            place < pl.when(teacher == _KIND).then(_MAX_TRAINING // n).otherwise(_MAX_TESTS // n)
        ).to_series()
        if not is_used.all():
            notes.append(
                f"For each author, a seeded sample of up to {_MAX_TRAINING // n:,} real posts teaches the "
                f"voice, and up to {_MAX_TESTS // n:,} simulated posts are attributed."
            )
        unused = posts.filter(~is_used, _KIND != SIMULATED).filter(place < _MAX_WRITTEN // n)
        return cls(posts.filter(is_used), unused, teacher, n_shared, comparison.corpus.languages, notes)

    def column(self, name: str) -> Codes:
        return self.posts[name].to_numpy().astype(np.intp)

    @property
    def held_out(self) -> list[str]:
        """What is known of the posts, and so kept apart between learning and asking."""
        return [kind for kind in ("thread", "parent") if self.posts[kind].count()]

    def folds(self, is_asked: Mask, seed: int) -> Iterator[tuple[Codes, Codes]]:
        """Training rows and test rows. The two share no thread, parent, pair or text."""
        ties = [_codes(self.posts[name]) for name in _TIES]
        kinds, texts = self.column("kind"), _codes(self.posts["text"].str.to_lowercase())
        teaches, asked = kinds == self.learns_from, np.flatnonzero(is_asked)

        def unrelated(test: Codes) -> Mask:
            return teaches & ~np.any([np.isin(codes, codes[test]) for codes in (*ties, texts)], axis=0)

        if (train := unrelated(asked)).sum() >= 0.95 * teaches.sum():
            yield np.flatnonzero(train), asked
            return
        groups = link(*(codes[asked] for codes in ties))
        if np.bincount(groups).max() > len(asked) / 2:  # a few common messages can chain all threads
            groups = ties[0][asked] if self.posts["thread"].count() else ties[1][asked]
        folds = assign_folds(
            groups, 3 * self.column("author")[asked] + kinds[asked], _FOLDS, generator(seed, "persons")
        )
        for fold in np.unique(folds):
            yield np.flatnonzero(unrelated(asked[folds == fold])), asked[folds == fold]


def _codes(keys: pl.Series) -> Codes:
    """An unknown key ties a post to no other."""
    own = pl.int_range(len(keys), 2 * len(keys), eager=True) + 1
    return keys.rank("dense").cast(pl.Int64).fill_null(own).to_numpy() if keys.count() else own.to_numpy()


def _audited(comparison: Comparison) -> pl.DataFrame:
    """The posts of the authors who are on both sides."""
    authors, synthetic = comparison.column("author_code"), comparison.design.synthetic
    rows = comparison.rows[np.isin(authors, authors[synthetic]) & np.isin(authors, authors[~synthetic])]
    columns = "side", "author", "prepared", "parent_text", "thread_key", "pair_code", "draw"
    posts = comparison.corpus.posts.select(columns)[rows]
    # As in a detector's folds, one thread that holds a whole event is the subject, and no tie.
    thread = (
        pl.col("thread_key")
        if "thread" in comparison.clustered_by or not _is_one_thread(comparison)
        else pl.lit(None, pl.UInt64)
    )
    return posts.select(
        kind=pl.when(pl.col("side") > 0).then(SIMULATED).otherwise(REAL),
        name=folded(posts["author"].cast(pl.String)),
        text="prepared",
        parent_text=pl.col("parent_text").cast(pl.String),
        thread=thread,
        pair="pair_code",
        above=pl.lit(None, pl.UInt64),
        draw="draw",
        row=pl.Series(rows),
    ).with_columns(parent=_parent())


def _is_one_thread(comparison: Comparison) -> bool:
    return len(distinct_codes(comparison.column("thread_code"))) <= comparison.design.n_events


def _parent() -> pl.Expr:
    return pl.col("parent_text").str.strip_chars().str.to_lowercase().replace("", None)


def _reference(reference: pl.DataFrame, names: pl.Series, seed: int) -> pl.DataFrame:
    posts = reference.with_columns(name=folded(reference["author"]))
    posts = posts.filter(pl.col("name").is_in(names.unique().implode()))
    posts = posts.hstack(prepare(posts["text"])).filter(pl.col("dropped").is_null())
    return posts.select(
        "name",
        pl.col("id").hash(),
        kind=REFERENCE,
        text="prepared",
        parent_text=known(pl.col("parent_text")) if "parent_text" in posts else pl.lit(None, pl.String),
        thread=thread_key(posts),
        draw=pl.Series(generator(seed, "reference").permutation(len(posts))),
    ).with_columns(parent=_parent())
