"""What is peculiar to the databases of OASIS and Y Social."""

from collections.abc import Mapping

import polars as pl

from ringtrue.core.schema import MAX_POSTS
from ringtrue.posts.names import SKIP
from ringtrue.posts.platforms.declaration import YES, Simulator, Table


def _from_oasis(name: str, table: pl.DataFrame, tables: Mapping[str, Table]) -> pl.DataFrame:
    """A quote's `content` is the original's. The agent's own words are in `quote_content`."""
    if name == "comment":
        return table.with_columns(
            comment_id="comment:" + pl.col("comment_id"), post_id="post:" + pl.col("post_id")
        )
    original, quote = (
        pl.col(each) if each in table else pl.lit(None, pl.String)
        for each in ("original_post_id", "quote_content")
    )
    return table.with_columns(
        post_id="post:" + pl.col("post_id"),
        original_post_id="post:" + original,
        parent_id=pl.when(quote.is_not_null()).then("post:" + original),
        content=pl.when(original.is_null()).then("content").otherwise(quote),
        kind=pl.when(original.is_null()).then(pl.lit("post")).otherwise(pl.lit("quote")),
    ).drop("quote_content", strict=False)


OASIS = Simulator(
    "OASIS",
    "Its SQLite file",
    {"post": "post_id user_id content created_at"},
    ("post", "comment"),
    _from_oasis,
    note="A quote gives the agent's own words",
)

_YSOCIAL_CELLS = ["tweet", "post_img", "user_id", "comment_to", "thread_id", "round"]


def _from_ysocial(name: str, table: pl.DataFrame, tables: Mapping[str, Table]) -> pl.DataFrame:
    """Its clock counts the hours of simulated days."""
    users = tables["user_mgmt"](MAX_POSTS)
    if "is_page" in users:
        pages = users.filter(pl.col("is_page").str.contains(f"(?i){YES}"))["id"]
        table = table.with_columns(
            pl.when(pl.col("user_id").is_in(pages.implode())).then(pl.lit("page account")).alias(SKIP)
        )
    if (
        "round" in table
        and "rounds" in tables
        and {"id", "day", "hour"} <= set((rounds := tables["rounds"](MAX_POSTS)).columns)
    ):
        day, hour = (rounds[each].cast(pl.Int64, strict=False) for each in ("day", "hour"))
        table = table.with_columns(
            step=pl.col("round").replace(rounds["id"], (day * 24 + hour).cast(pl.String))
        )
    is_reply, is_quote = (
        ~pl.col(each).fill_null("").is_in(["", "-1"]) if each in table else False
        for each in ("comment_to", "shared_from")
    )
    return table.with_columns(
        kind=pl.when(is_reply)
        .then(pl.lit("comment"))
        .when(is_quote)
        .then(pl.lit("quote"))
        .otherwise(pl.lit("post"))
    )


def unshifted(table: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Mend, and count, the rows of its table `post` in which a comma of the text began a new cell."""
    names = [name for name in table.columns if not name.startswith("\0")]
    if (
        "tweet" not in names
        or names[(start := names.index("tweet")) : start + len(_YSOCIAL_CELLS)] != _YSOCIAL_CELLS
    ):
        return table, 0
    names, mended = names[start:], 0
    for shift in range(1, len(names) - len(_YSOCIAL_CELLS) + 1):
        image, *numbers = (
            pl.col(name).fill_null("") for name in names[1 + shift : len(_YSOCIAL_CELLS) + shift]
        )
        is_shifted = pl.all_horizontal(
            ~pl.col("user_id").fill_null("").str.contains(r"^[\w.-]+$"),
            pl.col("post_img") != "",
            image == "",
            *(cell.str.contains(r"^-?\d+(?:\.0)?$") for cell in numbers),
        )
        text = pl.concat_str(names[: shift + 1], separator=",", ignore_nulls=True)
        cells = [text, *map(pl.col, names[shift + 1 :]), *[pl.lit(None, pl.String)] * shift]
        mended += table.select(is_shifted.sum()).item()
        table = table.with_columns(
            pl.when(is_shifted).then(cell).otherwise(name).alias(name)
            for name, cell in zip(names, cells, strict=True)
        )
    return table, mended


YSOCIAL = Simulator(
    "Y Social",
    "Its SQLite file, or its table `post` as CSV",
    {"post": "id tweet user_id comment_to", "user_mgmt": "id username"},
    ("post",),
    _from_ysocial,
    note="Threads follow the reply links. In the CSV, a row that an unquoted comma has shifted is mended",
)
