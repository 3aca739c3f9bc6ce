import polars as pl
import pytest
from fixtures.forum import forum

import ringtrue


@pytest.fixture(scope="session")
def sides():
    """Two replies to each message. The synthetic ones end in a stock phrase."""
    real = forum(120)
    words = forum(120, seed=1)["text"]
    return real, real.with_columns(text=words + " I hope this helps!")


@pytest.fixture(scope="session")
def made(sides):
    return ringtrue.rate(sides[0], {"bot": sides[1]}, n_items=40, n_raters=3, quiet=True)


@pytest.fixture(scope="session")
def filled(made):
    """Each rater goes by the stock phrase, and errs on every fifth row."""
    is_machine = pl.col("text").str.ends_with("helps!") ^ (pl.int_range(pl.len()) % 5 == 0)
    answer = pl.when(is_machine).then(pl.lit("machine")).otherwise(pl.lit("human"))
    return {name: sheet.with_columns(answer=answer) for name, sheet in made.sheets.items()}
