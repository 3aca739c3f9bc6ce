"""Labels of position for a random sample: the key and sheets of `rate --ask`, and taking them back."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.alignment import Alignment
from ringtrue.comparison.corpus.sides import SIDES
from ringtrue.core.errors import InputError
from ringtrue.core.folders import Folder
from ringtrue.core.record import SHEETS_FILE, InputRecord
from ringtrue.core.schema import GUESS, POOLED, POST_KEY, STANCE
from ringtrue.core.seeds import content_key
from ringtrue.core.words import counted, fixed
from ringtrue.posts.joining.sides import Sides
from ringtrue.posts.names import listing
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.text.prepare import prepare
from ringtrue.rating.items import CELL_CHARACTERS, hidden, item_ids, names_in
from ringtrue.rating.returned import Returned, folded, read_returned
from ringtrue.rating.sheets import GUESSES_FILE, KEY_FILE
from ringtrue.rating.tables import KEY, OBSERVED, POSITIONS, SheetsRecord
from ringtrue.stats.judgements import krippendorff_alpha

_SPELLINGS = {
    "favor": "favour",
    "for": "favour",
    "in favour": "favour",
    "in favor": "favour",
    "neither": "none",
}
_LOST = 0.1  # of the labelled posts


def with_post_keys(sides: Sides) -> Sides:
    """A post is known again by its source, its text, and how often that text came before."""

    def keyed(posts: pl.DataFrame, source: pl.Expr) -> pl.DataFrame:
        cells = posts.select(source.alias("source"), "text", turn=pl.int_range(pl.len()).over(source, "text"))
        return posts.with_columns(
            pl.Series(POST_KEY, [content_key(*row)[:16] for row in cells.iter_rows()], pl.String)
        )

    real = sides.observed.with_columns(source=pl.lit(OBSERVED))
    return replace(
        sides,
        observed=sides.observed.with_columns(keyed(real, pl.col("source"))[POST_KEY]),
        synthetic=keyed(sides.synthetic, pl.col("source")),
    )


def drawn(aligned: Alignment, size: int) -> pl.DataFrame:
    """A random sample of the real side and of each source, shared equally among events, as a key.

    A larger sample holds a smaller one.
    """
    turn = pl.col("draw").rank().over("side", "event_code")
    posts = (
        aligned.posts.with_columns(turn=turn)
        .sort("turn", pl.col("event_code").hash())
        .filter(pl.int_range(pl.len()).over("side") < size)
    )
    names, parents = (
        names_in(aligned.authors),
        prepare(posts["parent_text"].cast(pl.String).fill_null(""))["prepared"],
    )
    is_shown = posts.select(
        pl.col("parent_text").count().over("side").min() > 0
    ).item()  # or its absence would tell the side
    key = pl.DataFrame(
        {
            "item": item_ids(content_key(posts[POST_KEY].to_list()), len(posts)),
            "source": pl.Series([OBSERVED, *aligned.sources]).gather(posts["side"]),
            "side": pl.Series(SIDES).gather(posts["side"].clip(0, 1)),
            "event": pl.Series(aligned.events or [POOLED]).gather(posts["event_code"]),
            "id": posts[POST_KEY],
            "parent_text": hidden(parents.replace("", None), names).str.head(CELL_CHARACTERS)
            if is_shown
            else None,
            "text": hidden(posts["prepared"], names).str.head(CELL_CHARACTERS),
        }
    )
    return (
        key.with_columns(**{name: None for name in KEY if name not in key})
        .select(KEY.names())
        .cast(KEY)
        .sort("item")
    )


@dataclass(frozen=True)
class Labels:
    answers: pl.DataFrame  # `id`, `source`, `rater` and `answer`
    guesses: pl.DataFrame | None
    inputs: list[InputRecord]
    folder: Path

    @classmethod
    def read(cls, folder: Path, options: ReadOptions) -> "Labels":
        if (
            not (folder / SHEETS_FILE).is_file()
            or "claim" not in Folder(folder, SHEETS_FILE).record(SheetsRecord)["settings"]
        ):
            raise InputError(
                f"{folder} is no folder of `ringtrue rate --ask`. Give --labels the folder that it wrote."
            )
        options = ReadOptions(encoding=options.encoding)

        def read(path: Path, *columns: str) -> Returned:
            return read_returned(path, str(path), {name: [name] for name in columns}, columns, options)

        key = read(folder / KEY_FILE, "item", "id", "source").rows.select(
            "item", "id", pl.col("source").str.strip_prefix("'")
        )
        files = [
            path
            for path in sorted(folder.glob("sheets/*"))
            if path.is_file() and not path.name.startswith((".", "~$"))
        ]
        sheets = [(read(path, "item", "answer"), path.stem) for path in files]
        answers = [_answers(sheet, key).with_columns(rater=pl.lit(rater)) for sheet, rater in sheets]
        if not any(map(len, answers)):
            raise InputError(f"No sheet in {folder / 'sheets'} has an answer. Save the filled sheets there.")
        guesses = read(path, "id", "answer").rows if (path := folder / GUESSES_FILE).is_file() else None
        used = [sheet.record for (sheet, _), own in zip(sheets, answers, strict=True) if len(own)]
        return cls(_once_each(pl.concat(answers), folder), guesses, used, folder)

    def added_to(self, sides: Sides) -> tuple[Sides, str]:
        """With a sentence on the raters. Where they differ most have their way, and in a tie one by lot."""
        sides = with_post_keys(sides)
        answers = self.answers.filter(pl.col("source").is_in([OBSERVED, *sides.synthetic["source"].unique()]))
        if (answers["source"] == OBSERVED).all() and len(answers) < len(self.answers):
            names = listing(sorted(set(self.answers["source"]) - {OBSERVED}))
            raise InputError(
                f"The labels of {self.folder} are for the sources {names}. Give the synthetic files those "
                "names."
            )
        votes = answers.group_by("id", "answer").len().sort("id", "answer")
        lots = pl.Series([content_key(*row) for row in votes.iter_rows()], dtype=pl.String)
        chosen = votes.sort("len", lots).unique("id", keep="last")
        found = pl.concat([sides.observed[POST_KEY], sides.synthetic[POST_KEY]])
        if (lost := int((~chosen["id"].is_in(found.implode())).sum())) > _LOST * len(chosen):
            raise InputError(
                f"{lost:,} of the {len(chosen):,} labelled posts of {self.folder} are not among these. "
                "Audit the files from which the sheets were drawn, with the same filters."
            )
        columns = {STANCE: chosen} | ({} if self.guesses is None else {GUESS: self.guesses.unique("id")})
        cells = [
            pl.col(POST_KEY)
            .replace_strict(own["id"], own["answer"], default=None, return_dtype=pl.String)
            .alias(name)
            for name, own in columns.items()
        ]
        real, made = (posts.with_columns(cells).drop(POST_KEY) for posts in (sides.observed, sides.synthetic))
        said = _on_raters(answers) + (
            f" {counted(lost, 'labelled post')} could not be found." if lost else ""
        )
        return replace(sides, observed=real, synthetic=made, inputs=sides.inputs + self.inputs), said


def _answers(sheet: Returned, key: pl.DataFrame) -> pl.DataFrame:
    spelled = pl.col("answer").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(" .'")
    rows = sheet.rows.with_columns(folded("item"), typed="answer", answer=spelled.replace(_SPELLINGS)).filter(
        pl.col("answer") != ""
    )
    rows = rows.join(key, on="item", how="left", maintain_order="left").filter(
        ~pl.col("is_above") | pl.col("id").is_not_null()
    )
    for row in rows.filter(pl.col("id").is_null()).head(1).to_dicts():
        raise InputError(
            f"{sheet.name}, row {row['row']:,}: the item {row['item'][:20]!r} is not in this folder's key. "
            "Move the sheet to the folder that it came from."
        )
    for row in rows.filter(~pl.col("answer").is_in(POSITIONS)).head(1).to_dicts():
        raise InputError(
            f"{sheet.name}, row {row['row']:,}, column answer: {row['typed'][:40]!r} is no position. "
            f"Type one of {listing(POSITIONS)}, or empty the cell."
        )
    return rows.select("item", "id", "source", "answer")


def _once_each(answers: pl.DataFrame, folder: Path) -> pl.DataFrame:
    """A rater may have filled both the CSV file and the workbook."""
    answers = answers.unique(maintain_order=True)
    for row in answers.filter(answers.select("rater", "item").is_duplicated()).head(1).to_dicts():
        raise InputError(
            f"In {folder / 'sheets'}, {row['rater']} gave the item {row['item']!r} two different answers. "
            "Keep one."
        )
    return answers


def _on_raters(answers: pl.DataFrame) -> str:
    items, positions = (
        answers[name].rank("dense").to_numpy().astype(np.intp) - 1 for name in ("id", "answer")
    )
    raters = counted(answers["rater"].n_unique(), "rater")
    if np.isnan(alpha := krippendorff_alpha(items, positions)):
        return f"The labels are by {raters}, and their agreement is not known."
    return f"The labels are by {raters}, whose agreement (Krippendorff’s alpha) is {fixed(alpha)}."
