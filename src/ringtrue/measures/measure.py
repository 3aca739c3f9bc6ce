"""What a measure is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from ringtrue.measures.tokens import Words
from ringtrue.posts.text.language import Language, Languages
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Codes, Mask


@dataclass(frozen=True, eq=False)
class PreparedPosts:
    table: pl.DataFrame
    languages: Languages
    words: Words

    @property
    def texts(self) -> pl.Series:
        return self.table["prepared"]

    @cached_property
    def parents(self) -> pl.Series:
        """The prepared text that each post answers; null where that is unknown."""
        parents = prepare(self.table["parent_text"].cast(pl.String))
        return parents.select(pl.when(pl.col("dropped").is_null()).then("prepared")).to_series()

    def take(self, rows: Codes) -> "PreparedPosts":
        return PreparedPosts(self.table[rows], self.languages.take(rows), self.words.take(rows))


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    family: str = "your own"
    # Gives a number for each post, or NaN. None for the lexical measures, which one pass computes together.
    compute: Callable[[PreparedPosts], Any] | None = None
    reads: Literal["text", "parent"] = "text"
    languages: Literal["any", "cased", "english"] = "any"  # in which it means anything
    model: str | None = None  # a neural one. It reads only a sample, and `compute` gives a `ModelScores`
    is_count: bool = False

    def holds_in(self, language: Language) -> bool:
        return {"any": True, "cased": language.has_case, "english": language.is_english}[self.languages]

    def holds_for(self, languages: Languages) -> Mask:
        return np.array([self.holds_in(one) for one in languages.found])[languages.of_post]

    @property
    def where(self) -> str:
        return "in a script with capital letters" if self.languages == "cased" else "in English"

    def why_not(self, languages: Languages, whose: str) -> str:
        if self.languages == "cased":
            return f"A script with capital letters is needed, and {whose} are in {languages}."
        return (
            f"Only English is supported, and {whose} are in {languages}. Give a model for that language with "
            "--classifier NAME=MODEL:LABEL, or its word lists with --dictionary FILE."
        )
