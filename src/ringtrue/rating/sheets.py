"""The sheets that go out to the raters."""

from datetime import datetime
from io import BytesIO

import polars as pl
import xlsxwriter

from ringtrue.core.seeds import content_key
from ringtrue.core.table_files import safe_csv
from ringtrue.posts.text.mentions import ANYONE
from ringtrue.rating.tables import CHOICES, POSITIONS

KEY_FILE, GUESSES_FILE = "key.csv", "model_labels.csv"
_INSTRUCTIONS = f"""\
Who wrote it: a person or a machine?

Each row of your sheet holds one post, in the column "text". If the post is a reply, the column "parent_text"
may show the message that it answers. Judge the post, not that message. Links were removed from all posts,
and the names of accounts were replaced by "{ANYONE}".

In the column "answer", type one of these words:

  human     a person wrote it
  machine   a computer program wrote it
  unsure    you cannot tell

Work alone, and use no search engine or AI tool. Leave the other columns as they are.
"""
_ON_A_CLAIM = f"""\
Which position does each post take on this claim?

  {{claim}}

Each row of your sheet holds one post, in the column "text". If the post is a reply, the column "parent_text"
may show the message that it answers. Judge the post, not that message. Links were removed from all posts,
and the names of accounts were replaced by "{ANYONE}".

In the column "answer", type one of these words:

  favour    the writer agrees with the claim
  against   the writer disagrees with it
  none      the post does neither, or is about something else

Answer every row, from the top down. Work alone, and use no AI tool. Leave the other columns as they are.
"""
_WIDTHS = 9, 55, 70, 11


def sheets_of(key: pl.DataFrame, n_raters: int) -> dict[str, pl.DataFrame]:
    """Every rater gets every item, in an order that follows from the ids alone."""
    names = [f"rater_{number:0{len(str(n_raters))}}" for number in range(1, n_raters + 1)]
    blank = key.select("item", "parent_text", "text", answer=pl.lit(None, pl.String))
    return {
        name: blank.sort(pl.Series([content_key(name, item) for item in blank["item"]])) for name in names
    }


def files_of(key: pl.DataFrame, n_raters: int, claim: str | None = None) -> dict[str, bytes]:
    instructions = _ON_A_CLAIM.format(claim=claim) if claim else _INSTRUCTIONS
    files = {KEY_FILE: safe_csv(key), "instructions.txt": instructions.encode()}
    for name, sheet in sheets_of(key, n_raters).items():
        # Without the byte order mark Excel garbles curly quotes and emoji, which one side may have more of.
        files[f"sheets/{name}.csv"] = b"\xef\xbb\xbf" + safe_csv(sheet)
        files[f"sheets/{name}.xlsx"] = _workbook(sheet, POSITIONS if claim else CHOICES)
    return files


def _workbook(sheet: pl.DataFrame, answers: tuple[str, ...]) -> bytes:
    with xlsxwriter.Workbook(content := BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same sheet is the same bytes
        page = book.add_worksheet("posts")
        # Formatted as text, a post stays text even after a rater has clicked into it.
        cell = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for place, (column, width) in enumerate(zip(sheet, _WIDTHS, strict=True)):
            page.set_column(place, place, width, cell, {"hidden": place == 1 and not column.count()})
            page.write_string(0, place, column.name, book.add_format({"bold": True, "bottom": 1}))
            for row, text in enumerate(column, 1):
                if text is not None:
                    page.write_string(row, place, text, cell)
        page.freeze_panes(1, 0)
        last = sheet.width - 1
        choices = {"validate": "list", "source": list(answers), "show_error": False}
        page.data_validation(1, last, sheet.height, last, choices)
    return content.getvalue()
