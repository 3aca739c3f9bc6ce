"""Writing names alike on all sides, where pseudonyms would give one away."""

import polars as pl

from ringtrue.posts.text.mentions import ANYONE, PSEUDONYM, NameFinder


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
