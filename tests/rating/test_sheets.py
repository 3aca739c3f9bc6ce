"""Nothing but its text tells an item's side."""

import io
import re
import zipfile

import fastexcel
import numpy as np
import polars as pl
import pytest
from scipy import stats

import ringtrue
from ringtrue.rating import items
from ringtrue.rating.sheets import files_of


@pytest.fixture
def draw(monkeypatch):
    """Sheets without the detector, which takes most of the time and has no part in them."""
    monkeypatch.setattr(items, "_detected", lambda _, rows, *rest: (np.full(len(rows), np.nan), None))
    return lambda *sides, **options: ringtrue.rate(*sides, quiet=True, **options)


def test_every_rater_gets_the_same_balanced_items_and_one_reply_to_a_message(made, sides):
    assert dict(made.key["source"].value_counts().rows()) == {"observed": 20, "bot": 20}
    assert made.key["parent_text"].n_unique() == 40
    assert (made.key["text"].is_in(sides[0]["text"].implode()) == (made.key["side"] == "observed")).all()
    orders = {tuple(sheet["item"]) for sheet in made.sheets.values()}
    assert len(orders) == 3 and all(sorted(order) == made.key["item"].to_list() for order in orders)
    assert made.sheets["rater_1"].columns == ["item", "parent_text", "text", "answer"]


def test_neither_ids_nor_order_tell_the_side(draw, sides):
    sheets = []
    for seed in range(12):
        made = draw(*sides, n_items=100, n_raters=1, seed=seed)
        sheets.append(made.sheets["rater_1"].join(made.key, on="item", maintain_order="left"))
    rows = pl.concat(
        sheet.select(
            "item",
            "side",
            tenth=pl.int_range(pl.len()) // 10,
            parity=pl.int_range(pl.len()) % 2,
            before=pl.col("side").shift(fill_value="observed"),
            sorted_tenth=(pl.col("item").rank("ordinal") - 1) // 10,
            sorted_before=pl.col("side").shift(fill_value="observed").over(order_by="item"),
            **{f"letter {place}": pl.col("item").str.slice(place, 1) for place in range(6)},
        )
        for sheet in sheets
    )
    assert rows["item"].is_unique().all() and rows["item"].str.contains("^[b-z]{6}$").all()
    for column in rows.drop("item", "side"):
        table = stats.contingency.crosstab(column.to_numpy(), rows["side"].to_numpy()).count
        assert stats.chi2_contingency(table).pvalue > 0.05 / 11, column.name


def test_a_workbook_formats_every_row_alike(made):
    content = files_of(made.key, 1)["sheets/rater_1.xlsx"]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    rows = re.findall("<row .*?</row>", parts["xl/worksheets/sheet1.xml"])[1:]
    assert len(rows) == 40 and len({re.sub(r'(r|spans)="[^"]+"|<v>\d+</v>', "", row) for row in rows}) == 1
    assert not re.search(r"\b(observed|synthetic|bot|writer\d+)\b", "".join(parts.values()))


def test_what_an_export_added_to_one_side_is_gone(draw, sides):
    real = sides[0].with_columns(
        text="<b>" + pl.col("text") + "</b> &amp; https://t.co/x \r\n",
        parent_text=pl.col("parent_text") + " https://t.co/y",
    )
    synthetic = sides[1].with_columns(pl.col("text") + " &", pl.col("parent_text").str.to_uppercase())
    key = draw(real, synthetic).key
    assert key["text"].str.contains(r"^[A-Za-z .!]+ &$").all()
    assert key["parent_text"].str.contains("^[a-z ]+$").all()


@pytest.mark.parametrize("kept", [0, 30])
def test_an_empty_parent_does_not_tell(draw, sides, kept):
    real = sides[0].drop("pair")
    synthetic = sides[1].select("text", pl.when(pl.int_range(pl.len()) < kept).then("parent_text"))
    made = draw(real, synthetic)
    shown = made.key.group_by("side").agg(pl.col("parent_text").count())["parent_text"]
    assert shown[0] == shown[1] and (shown[0] > 0) == (kept > 0)
    assert "Left out the message of" in str(made)


def test_no_item_gives_another_away(draw, sides):
    # Without a column of pairs, and in one chain: each real reply is the next message.
    real, synthetic = (side.select("text", parent_text=sides[0]["text"].shift()) for side in sides)
    key = draw(real, synthetic, n_items=50).key
    assert key["parent_text"].drop_nulls().is_unique().all()
    assert not key["text"].is_in(key["parent_text"].implode()).any()


def test_events_and_sources_are_balanced(draw, sides):
    real, synthetic = (
        side.select("text", event=pl.int_range(pl.len()) < n)
        for side, n in zip(sides, (100, 30), strict=True)
    )
    other = synthetic.with_columns(pl.col("text") + " Really.")
    key = draw(real, {"a": synthetic, "b": other}, n_items=40).key
    assert set(key.group_by("event", "source").len().select("source", "len").rows()) == {
        ("observed", 10),
        ("a", 5),
        ("b", 5),
    }
    assert draw(real, synthetic, n_items=25).key.height == 25


def test_raters_see_no_name(draw, sides):
    number = pl.int_range(pl.len()) % 20
    author = pl.when(number == 0).then(pl.lit("Truth")).otherwise(pl.format("Zed{}x", number))
    real, synthetic = (
        side.with_columns(
            pl.format("@{} {} ZED3X, ask u/outsider for the truth", author, name).alias(name)
            for name in ("text", "parent_text")
        ).with_columns(author=author)
        for side in sides
    )
    made = draw(real, synthetic)
    for column in made.sheets["rater_1"].select("text", "parent_text"):
        assert column.str.contains("^@user [A-Za-z .!]+ user, ask u/user for the truth$").all()
    assert len(made.sheets) == 5
    assert "In 200 texts, mentions and authors' names were replaced" in str(made)


def test_texts_that_differ_only_in_a_name_are_one(draw, sides):
    real = [f"@ann{number} thanks" for number in range(50)] + sides[0]["text"].head(10).to_list()
    assert draw(real, sides[1].select("text"), n_items=20).key["text"].is_unique().all()


def test_a_formula_stays_text(draw, tmp_path):
    real, synthetic = ["=1+1", "@user “hi” 😅", "-5"], ['=HYPERLINK("x")', "+1", "007"]
    draw(real, synthetic, n_items=6, out=tmp_path)
    book = fastexcel.read_excel(tmp_path / "sheets/rater_1.xlsx").load_sheet(0).to_polars()
    assert set(book["text"]) == {*real, *synthetic} == set(ringtrue.load(tmp_path).key["text"])
    for name in ("sheets/rater_1.csv", "key.csv"):
        cells = pl.read_csv(tmp_path / name)["text"]
        assert set(cells) == {"007", *(f"'{text}" for text in real + synthetic[:2])}


def test_too_few_posts_say_how_many_items_they_allow(draw, sides):
    with pytest.raises(ringtrue.InputError, match=r"enough for (\d+) items") as error:
        draw(sides[0].head(30), sides[1].head(30))
    assert "enough for 30 items" in str(error.value)
    assert draw(sides[0].head(30), sides[1].head(30), n_items=30).key.height == 30


def test_no_key_and_no_filled_sheet_is_ever_replaced(draw, sides, tmp_path):
    for _ in range(2):
        first = draw(*sides, out=tmp_path)
    with pytest.raises(ringtrue.InputError, match="key to other sheets"):
        draw(*sides, out=tmp_path, seed=1)
    first.sheets["rater_2"].with_columns(answer=pl.lit("h")).write_csv(
        sheet := tmp_path / "sheets/rater_2.csv"
    )
    with pytest.raises(ringtrue.InputError, match=r"rater_2\.csv has been filled in"):
        draw(*sides, out=tmp_path)
    assert sheet.read_text().endswith(",h\n") and ringtrue.load(tmp_path).key.equals(first.key)
