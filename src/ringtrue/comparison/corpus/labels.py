"""One spelling of groups and of names on all sides, so that no spelling gives a side away."""

import polars as pl

from ringtrue.core.schema import GROUP
from ringtrue.core.words import counted
from ringtrue.posts.rows.cells import folded
from ringtrue.posts.text.mentions import ANYONE, PSEUDONYM, NameFinder

_GROUP = pl.col(GROUP)


def with_groups(posts: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """`GROUP` becomes an Enum in alphabetical order. A side without groups takes those of its authors."""
    spellings = posts[GROUP].drop_nulls().unique(maintain_order=True)
    names = spellings.to_frame().with_columns(key=folded(spellings))
    names = names.with_columns(name=_GROUP.first().over("key").str.replace(r"^(-?\d+)[.,]0$", "$1"))
    kind = pl.Enum(names.sort("key")["name"].unique(maintain_order=True))
    own = posts.select(
        "side",
        _GROUP.replace_strict(spellings, names["name"], default=None, return_dtype=kind),
        author=folded(posts["author"]),
    )
    members = own.drop_nulls().unique()
    if torn := members.filter(pl.len().over("side", "author") > 1)["author"].n_unique():
        notes.append(f"{counted(torn, 'author')} wrote in more than one group. Each post counts in its own.")
    sure = members.select("author", GROUP).unique().unique("author", keep="none")
    inherited = pl.col("author").replace_strict(sure["author"], sure[GROUP], default=None, return_dtype=kind)
    groups = own.select(
        pl.when(_GROUP.count().over("side") > 0).then(_GROUP).otherwise(inherited)
    ).to_series()
    if count := groups.count() - own[GROUP].count():
        notes.append(f"{counted(count, 'post')} took the group that the same author has on the other side.")
    return posts.with_columns(groups)


def with_names_alike(posts: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A source that shares a pseudonym with the observed posts has their key, or learned from them."""
    if not posts["text"].str.contains(PSEUDONYM).any():
        return posts
    named = pl.concat(
        posts.select("side", name=pl.col(column).str.extract_all(PSEUDONYM)).explode("name").unique()
        for column in ("text", "author")
    ).drop_nulls()
    sharing = named.join(named.filter(side=0), on="name", how="semi")
    if sharing["side"].n_unique() == posts["side"].n_unique():
        return posts
    notes.append(
        "The sides do not have the same pseudonyms, which would give them away. So in all posts, every "
        f"pseudonym, mention and author's name was read as “{ANYONE}”."
    )
    finder = NameFinder(posts["author"].drop_nulls().unique().to_list())
    texts = pl.concat([posts["text"], posts["parent_text"]]).drop_nulls().unique()
    hidden = pl.Series([finder.hide(text) for text in texts], dtype=pl.String)
    return posts.with_columns(pl.col("text", "parent_text").replace(texts, hidden))
