"""Sheets as raters return them, and what is made of their answers."""

import csv
import json
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fixtures.forum import dealt, forum

import ringtrue
from ringtrue.core.folders import Folder
from ringtrue.rating.answers import answer_of


def judged(answers, **options):
    return ringtrue.rate(answers=answers, quiet=True, **options)


def long_table(answer, raters=6, items=40):
    rater, item = np.divmod(np.arange(raters * items), items)
    rows = pl.DataFrame({"rater": rater, "item": item, "source": np.where(item % 2, "bot", "people")})
    return rows.with_columns(answer=answer(item % 2 == 1))


def test_people_stand_beside_the_detector(made, filled):
    result = judged(list(filled.values()), key=made.key)
    real, bot = result.judges.to_dicts()
    assert (real["source"], real["n"], real["accuracy"], bot["n"]) == ("observed", 60, None, 60)
    assert bot["accuracy"] == pytest.approx(0.8) and 0.5 < bot["accuracy_low"] < 0.8 < bot["accuracy_high"]
    assert bot["called_human"] == bot["n_human"] / 60 and bot["outcome"] == "yes"
    assert bot["detector_accuracy"] == 1 and "the detector scored 100%" in str(result)
    assert result.raters["accuracy"].to_list() == pytest.approx([0.8] * 3)


def test_the_detector_never_saw_the_items_or_their_authors():
    key = ringtrue.rate(*dealt(forum(300).drop("pair"), "author"), n_items=200, quiet=True).key
    assert ((key["probability_synthetic"] > 0.5) == (key["side"] == "synthetic")).mean() < 0.62


@pytest.mark.parametrize(
    ("answer", "typed"),
    {
        "human": [
            "Human ",
            "H",
            "human.",
            "human?",
            "a real person",
            "Human-written",
            "Mensch",
            "ｈｕｍａｎ",
        ],
        "machine": ["AI", "A.I.", "bot", "m", "an AI", "AI generated", "written by a machine", "ChatGPT"],
        "unsure": ["?", "???", "not sure", "I don’t know", "Can't tell", "idk"],
        "": ["", " ", "-", "N/A"],
        None: ["yes", "1", "not human", "human/machine", "humna", "🤖", "not AI"],
    }.items(),
)
def test_answers_as_people_type_them(answer, typed):
    assert [answer_of(each) for each in typed] == [answer] * len(typed)


def test_sheets_saved_in_any_way_give_the_same_tables(made, filled, tmp_path):
    one, two, three = filled.values()
    typed = pl.col("answer").replace({"human": "Human ", "machine": "AI"})
    german = one.with_columns(typed, pl.col("item").str.to_uppercase(), pl.col("text") + "\nschön; „ja“")
    content = "sep=;\nMeine Antworten\n" + german.sort("text").write_csv(separator=";") + ";;;\n"
    (tmp_path / "rater 1.csv").write_bytes(content.replace("\n", "\r\n").encode("cp1252"))
    # Excel sorts the header in among the rows when it does not recognise it.
    lines = sorted(two.with_columns(remark=pl.lit("hard")).write_csv(separator="\t").splitlines())
    (tmp_path / "rater 2.txt").write_text("\n".join(lines), encoding="utf-16")
    three.rename(str.title).reverse().write_excel(tmp_path / "rater 3.xlsx", position="B3")
    three.with_columns(answer=None).write_csv(tmp_path / "rater 3.csv")  # its twin, left empty
    made.key.write_csv(tmp_path / "key.csv", separator=";", decimal_comma=True)
    result = judged(sorted(tmp_path.glob("rater*")), key=tmp_path / "key.csv")
    clean = judged([one, two, three], key=made.key)
    assert result.judges.equals(clean.judges) and result.answers.equals(clean.answers)
    assert "There is no answer in" in str(result) and "Left out" not in str(result)
    gappy = judged(one.with_columns(answer=pl.when(pl.int_range(40) > 2).then("answer")), key=made.key)
    assert gappy.answers.height == 37 and "Left out 3 rows without an answer" in str(gappy)


@pytest.mark.parametrize("place", ["next cell", "end of the line"])
def test_a_sheet_that_excel_opened_in_one_column(made, filled, tmp_path, place):
    sheet = filled["rater_1"]
    posts = sheet.with_columns(pl.col("text") + pl.Series(["", ', "so"', "; so", "!"] * 10), answer=None)
    rows = [line.split(";") for line in posts.write_csv().splitlines()]
    for row, answer in zip(rows[1:], sheet["answer"], strict=True):
        row[-1:] = [row[-1], answer] if place == "next cell" else [row[-1] + answer]
    rows.insert(3, ["thanks, and a second paragraph"])
    with (tmp_path / "rater 1.csv").open("w", newline="") as file:
        width = max(map(len, rows))
        csv.writer(file, delimiter=";").writerows(row + [""] * (width - len(row)) for row in rows)
    assert judged(tmp_path / "rater 1.csv", key=made.key).answers.equals(judged(sheet, key=made.key).answers)


def test_answers_in_another_column_are_pointed_out(made, filled):
    sheet, is_late = filled["rater_1"], pl.int_range(40) >= 30
    slipped = sheet.with_columns(answer=pl.when(~is_late).then("answer"), x=pl.when(is_late).then("answer"))
    assert "'x' was not read, but seems to hold 10 answers" in str(judged(slipped, key=made.key))
    remarks = sheet.with_columns(x=pl.when(is_late).then(pl.lit("?")).otherwise(pl.lit("too polite")))
    assert "was not read" not in str(judged(remarks, key=made.key))


def test_a_folder_and_a_lock_file_are_called_what_they_are(made, tmp_path):
    (lock := tmp_path / "~$ann.xlsx").write_bytes(b"\x03Ann")
    for path, message in ((tmp_path, "is a folder"), (lock, "while a workbook is open")):
        with pytest.raises(ringtrue.InputError, match=message):
            judged(path, key=made.key)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "humna"}, r"ann\.csv, row 5: cannot understand the answer 'humna'"),
        ({"item": "zzz"}, r"ann\.csv, row 5: the item 'zzz' is not in the key"),
        ({"item": ""}, r"ann\.csv, row 5: the answer '\w+' has no item"),
    ],
)
def test_a_fault_is_named_with_its_file_and_the_row_of_the_spreadsheet(
    made, filled, tmp_path, change, message
):
    rows = filled["rater_1"].with_columns(pl.col("text") + "\nsecond line").to_dicts()
    rows[3] |= change
    pl.DataFrame(rows).write_csv(tmp_path / "ann.csv")
    with pytest.raises(ringtrue.InputError, match=message):
        judged(tmp_path / "ann.csv", key=made.key, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_open_quote_swallows_no_answers(tmp_path):
    (path := tmp_path / "long.csv").write_text(
        'rater,item,source,answer\na,1,bot,AI\n"a,2,bot,AI\na,3,bot,AI\n'
    )
    with pytest.raises(ringtrue.InputError, match="row 3: a cell starts with a quote"):
        judged(path, observed="human")


def test_answers_that_cannot_be_trusted_are_refused(made, filled):
    sheet = filled["rater_1"]
    twice = pl.concat([sheet, sheet.head(1).with_columns(answer=pl.lit("?"))])
    table = long_table(lambda bot: np.where(bot, "machine", "human"))
    for answers, options, message in (
        (sheet.with_columns(pl.col("item").sort()), {"key": made.key}, "sorted without the others"),
        (twice, {"key": made.key}, "two answers to one item"),
        (made.sheets["rater_1"], {"key": made.key}, "There is no answer"),
        (sheet, {}, "--key key.csv"),
        (sheet, {"key": made.key, "n_items": 10}, "takes --n-items"),
        (table, {}, "--observed which source in table 1 is the real one: 'bot', 'people'"),
        (table.with_columns(item=pl.col("item") // 2), {"observed": "people"}, "give each its own id"),
        (table.filter(source="people"), {"observed": "people"}, "both real and synthetic"),
    ):
        with pytest.raises(ringtrue.InputError, match=message):
            judged(answers, **options)


@pytest.mark.parametrize(
    ("outcome", "answer"),
    {
        "yes": lambda bot: np.where(bot, "machine", "human"),
        "reversed": lambda bot: np.where(bot, "human", "unsure"),
        "not_shown": lambda bot: np.random.default_rng(0).choice(["human", "machine", "unsure"], len(bot)),
        "untested": lambda bot: np.full(len(bot), "human"),
    }.items(),
)
def test_verdicts_on_perfect_fooled_guessing_and_idle_raters(outcome, answer):
    assert judged(long_table(answer), observed="People").judges["outcome"].to_list() == [None, outcome]


def test_one_rater_does_not_stand_for_people():
    table = long_table(lambda bot: np.where(bot, "machine", "human"), raters=1)
    page = judged(table, observed="people")._repr_html_()
    assert "One rater told the synthetic posts from the real posts. Others may judge otherwise." in page


def test_the_headline_has_a_reversal():
    spotted = long_table(lambda bot: np.where(bot, "machine", "unsure"))
    passing = spotted.filter(source="bot").with_columns(
        pl.col("item") + 100, source=pl.lit("sly"), answer=pl.lit("human")
    )
    page = judged(pl.concat([spotted, passing]), observed="people")._repr_html_()
    assert "told 1 of the 2 sources from the real posts and took 1 for human more often than" in page


def test_an_audit_in_the_folder_is_named_and_kept(made, filled, tmp_path):
    with Folder(tmp_path, "audit.json").staged({}) as stage:
        (stage / "report.html").write_text("An audit")
    with pytest.raises(ringtrue.InputError, match=r"other results of ringtrue \(see audit.json\).*--out"):
        judged(list(filled.values()), key=made.key, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "An audit"


def test_accuracy_is_balanced_and_unsure_is_half_right():
    table = long_table(lambda bot: np.where(bot, "unsure", "human"))
    table = table.filter((pl.col("source") == "people") | (pl.col("item") < 12))
    assert judged(table, observed="people").judges["accuracy"][1] == 0.75


def test_the_commands_write_one_folder_that_loads(command_in_process, made, filled, tmp_path):
    made.save(tmp_path / "out")
    for name, sheet in filled.items():
        sheet.with_columns(rater=pl.lit(f"=<b>{name}")).write_csv(tmp_path / "out/sheets" / f"{name}.csv")
    sheets = sorted((tmp_path / "out/sheets").iterdir())
    done = command_in_process("rate", "--answers", *sheets, "--key", "out/key.csv", "--out", "out")
    assert done.returncode == 0 and "3 raters reached an accuracy of 80%" in done.stdout, done.stderr
    page, result = (tmp_path / "out/report.html").read_text(encoding="utf-8"), ringtrue.load(tmp_path / "out")
    assert "Quick detector" in page and "=<b>" not in page and "helps!" not in page
    assert ",'=<b>rater_1," in (tmp_path / "out/tables/raters.csv").read_text()
    assert result.judges.equals(judged(list(filled.values()), key=made.key).judges)
    assert result.raters["rater"][0] == "=<b>rater_1" and "Quick detector" in result._repr_html_()
    for name in ("sheets.json", "judges.json"):
        assert json.loads((tmp_path / "out" / name).read_text())["format_version"] >= 1


def test_folders_of_the_first_format_still_open(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/rate/0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    sheets, result = ringtrue.load(tmp_path / "sheets"), ringtrue.load(tmp_path / "results")
    assert sheets.sheets["rater_1"].equals(pl.read_csv(tmp_path / "sheets/sheets/rater_1.csv"))
    stored = pl.read_csv(tmp_path / "results/tables/judges.csv")
    assert result.judges.select(stored.columns).rows() == stored.rows()
    again = judged(sorted((tmp_path / "returned").iterdir()), key=tmp_path / "sheets/key.csv")
    assert again.judges["accuracy"].equals(stored["accuracy"])
    assert "ringtrue 0.2.0" in result.save(tmp_path / "copy").read_text(encoding="utf-8")
