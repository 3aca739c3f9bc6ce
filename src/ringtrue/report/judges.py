"""The report on human judges, and what a terminal or a notebook shows of it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.comparison.question import ANSWERS, FAIL, PASS, TELLING_ACCURACY
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, YES
from ringtrue.core.settings import CHANCE
from ringtrue.core.tables import Row as Cells
from ringtrue.core.words import MISSING, counted, fixed, label, listed, percent, printable, span
from ringtrue.rating.judging import REVERSED
from ringtrue.rating.sheets import KEY_FILE
from ringtrue.rating.tables import BLANK, CHOICES, OBSERVED, Ratings, SheetsRecord
from ringtrue.report import terminal
from ringtrue.report.charts import FAINT, INK, SIDE_COLOURS, SIDES, Axis, Bar, PointRange, Row, RowChart
from ringtrue.report.charts.figure import Figure
from ringtrue.report.html import write_page
from ringtrue.report.methods import with_references
from ringtrue.report.page import Block, Footnote, PageTable, footnotes, section
from ringtrue.report.scorecard import Answer
from ringtrue.report.templating import render_template
from ringtrue.stats.equivalence import UNDECIDED

_QUESTION = "Do the posts get past human judges?"
_SHARES = [0, 0.25, 0.5, 0.75, 1]
_ROWS = 60  # of a figure or a table; the CSV files have them all


def _sources(ratings: Ratings) -> list[Cells]:
    """The hardest to spot first."""
    rows = ratings.tables["judges"].filter(pl.col("side") != OBSERVED)
    return rows.sort("accuracy", nulls_last=True, maintain_order=True).head(_ROWS).to_dicts()


def _headline(outcomes: Counter[str], raters: int) -> str:
    """Every outcome has its clause. One rater's answers say nothing of people in general."""
    total = outcomes.total()
    if outcomes[UNTESTED] == total:
        return "These answers cannot show whether people can tell the posts apart."
    deeds = {
        YES: "told {} from the real posts",
        REVERSED: "took {} for human more often than the real posts",
        NOT_SHOWN: f"{'was' if raters == 1 else 'were'} not shown to tell {{}} from the real posts",
    }
    clauses: list[str] = []
    for outcome in (each for each in deeds if outcomes[each]):
        some = f"{outcomes[outcome]:,}" + ("" if clauses else f" of the {total:,} sources")
        clauses.append(deeds[outcome].format("the synthetic posts" if outcomes[outcome] == total else some))
    who = "One rater" if raters == 1 else "People" if outcomes[YES] or outcomes[REVERSED] else "These raters"
    untested = f"; {outcomes[UNTESTED]:,} could not be tested" if outcomes[UNTESTED] else ""
    return f"{who} {listed(clauses)}{untested}." + (" Others may judge otherwise." if raters == 1 else "")


def _standing(row: Cells) -> str:
    """As for a detector. Raters who get it the wrong way round have told the sides apart too."""
    if row["outcome"] != NOT_SHOWN:
        return UNTESTED if row["outcome"] == UNTESTED else FAIL
    return PASS if (row["accuracy_high"] or 1) <= TELLING_ACCURACY else UNDECIDED


def _opening(ratings: Ratings) -> dict[str, Any]:
    sources, answers = _sources(ratings), ratings.tables["answers"]
    outcomes = Counter(ratings.tables["judges"]["outcome"].drop_nulls())
    counts = {"judgement": answers.height} | {noun: answers[noun].n_unique() for noun in ("rater", "item")}
    named = len(sources) > 1
    card = [
        Answer(
            label(row["source"]) if named else "", _standing(row), ANSWERS[_standing(row)], row["sentence"]
        )
        for row in sources
    ]
    return {
        "facts": ["Human judges", *(counted(count, noun) for noun, count in counts.items())],
        "headline": _headline(outcomes, answers["rater"].n_unique()),
        "question": _QUESTION,
        "answers": card,
        "notes": _notes(ratings),
    }


def _notes(ratings: Ratings) -> list[str]:
    inputs, notes = ratings.record["inputs"], list(ratings.record["notes"])
    if empty := sum(each["dropped"].get("no answer", 0) for each in inputs):
        notes.insert(0, f"Left out {counted(empty, 'row')} without an answer.")
    if blank := [label(each["name"]) for each in inputs if BLANK in each["dropped"]]:
        notes.append(f"There is no answer in {listed(blank)}.")
    notes += [f"{label(each['name'])}: {note}" for each in inputs for note in each["notes"]]
    return notes[:_ROWS]


def _interval(row: Cells, name: str = "accuracy") -> str:
    return span(percent(row[f"{name}_low"]), percent(row[f"{name}_high"]))


def _accuracy(title: str, row: Cells, name: str = "accuracy", colour: str = INK) -> Row:
    mark = PointRange(row[name], row[f"{name}_low"], row[f"{name}_high"], colour)
    return Row(title, (mark,), percent(row[name]), _interval(row, name).replace(MISSING, ""))


def _chart(rows: list[Row]) -> RowChart | None:
    axis = Axis(_SHARES, "Balanced accuracy; 50% is chance", CHANCE, percent)
    return RowChart(axis, rows) if any(row.marks for row in rows) else None


def _accuracy_blocks(ratings: Ratings) -> Iterator[Block]:
    sources, rows = _sources(ratings), list[Row]()
    has_detector = any(row["detector_accuracy"] is not None for row in sources)
    for row in sources:
        if has_detector:
            rows += [Row(label(row["source"])), _accuracy("People", row)]
            rows.append(_accuracy("Quick detector", row, "detector_accuracy", FAINT))
        else:
            rows.append(_accuracy(label(row["source"]), row))
    title = "People and the detector, on the same items" if has_detector else "The raters’ accuracy"
    caption = "“Unsure” counts as half right. Lines are 95% intervals."
    yield Figure("judges-accuracy", title, _chart(rows), caption)
    if has_detector:
        yield (
            "The detector has learned from labelled posts of both sides, and the raters have not. Posts that "
            "fool people may therefore still differ in ways that matter to a study."
        )
    cells = [
        {
            "Source": label(row["source"]),
            "Accuracy": percent(row["accuracy"]),
            "Interval": _interval(row),
            "d′": fixed(row["d_prime"]),
            "Criterion": fixed(row["criterion"]),
            "Alpha": fixed(row["alpha"]),
        }
        for row in sources
    ]
    caption = (
        "Each source together with the real posts. d′ is 0 for guessing, whichever answer the raters prefer. "
        "A criterion above 0 is a leaning to “human”. Krippendorff’s alpha is 1 when raters always agree, "
        "and 0 when they agree only by chance."
    )
    yield PageTable("judges", "Sensitivity, leaning and agreement", cells, caption)
    yield from footnotes([(label(row["source"]), row["note"]) for row in sources])


def _answer_blocks(ratings: Ratings) -> Iterator[Block]:
    real = ratings.tables["judges"].filter(side=OBSERVED).to_dicts()
    named = [("Real posts", row) for row in real] + [(label(row["source"]), row) for row in _sources(ratings)]
    rows = [
        Row(name, (Bar(row["called_human"], SIDE_COLOURS[row["side"]]),), percent(row["called_human"]))
        for name, row in named
    ]
    chart = RowChart(Axis(_SHARES, "Share of answers that were “human”", show=percent), rows)
    caption = "Real posts are not always called human either, so judge each source against their bar."
    yield Figure("judges-called-human", "How often the posts were called human", chart, caption, SIDES)
    columns = {answer.capitalize(): f"n_{answer}" for answer in CHOICES}
    columns |= {"Items": "n_items", "Raters": "n_raters"}
    cells = [
        {"Posts": name} | {head: fixed(row[own], 0) for head, own in columns.items()} for name, row in named
    ]
    yield PageTable("judges-answers", "The answers", cells)


def _rater_blocks(ratings: Ratings) -> Iterator[Block]:
    raters, rows = ratings.tables["raters"].drop_nulls("accuracy_low"), list[Row]()
    sources = raters.partition_by("source")
    for own in sources[:_ROWS]:
        rows += [Row(label(own["source"][0]))] if len(sources) > 1 else []
        busiest = own.sort("n", descending=True, maintain_order=True).head(max(_ROWS // 2 // len(sources), 1))
        rows += [_accuracy(label(row["rater"], 30), row) for row in busiest.sort("rater").to_dicts()]
    caption = "Each 95% interval holds for that rater alone."
    if sum(bool(row.marks) for row in rows) < ratings.tables["raters"].height:
        caption += " Shown are those with the most answers; raters.csv has them all."
    yield Figure("judges-raters", "Each rater’s accuracy", _chart(rows), caption)


def _input_blocks(ratings: Ratings) -> Iterator[Block]:
    inputs = ratings.record["inputs"]
    cells = [
        {
            "Input": f"{label(each['name'], 80)} ({each['format']})",
            "Left out": "; ".join(f"{why}: {count:,}" for why, count in each["dropped"].items()) or "none",
            "Rows": fixed(each["rows"], 0),
        }
        for each in inputs[:_ROWS]
    ]
    yield PageTable(
        "judges-inputs", "Inputs", cells, "judges.json has them all." if inputs[_ROWS:] else "", 2
    )
    for answer, typed in ratings.record["spellings"].items():
        if others := [f"“{label(each, 30)}”" for each in typed if each != answer]:
            yield Footnote(f"Read as “{answer}”: {listed(others, 30)}.")


def _methods(ratings: Ratings) -> Iterator[str]:
    record, judges, answers = ratings.record, ratings.tables["judges"], ratings.tables["answers"]
    real, synthetic = (answers.filter(side=side)["item"].n_unique() for side in SIDE_COLOURS)
    raters = counted(answers["rater"].n_unique(), "rater")
    sources = f" from {judges.height - 1:,} sources" if judges.height > 2 else ""
    yield (
        f"In all, {raters} gave {counted(answers.height, 'judgement')} "
        f"(human, machine or unsure) of {real:,} real and {synthetic:,} synthetic items{sources}, which we "
        f"analysed with ringtrue {record['versions']['ringtrue']}."
    )
    if record["blinded"]:
        yield (
            "The posts were drawn at random, prepared alike on both sides, and listed under random ids in a "
            "different random order for each rater."
        )
    yield "Accuracy is balanced between a source and the real posts, with “unsure” as half right."
    if judges["accuracy_low"].count():
        yield f"Its 95% interval is clustered by {listed(record['clustered_by'])} (Bell and McCaffrey, 2002)."
        if "rater" in record["clustered_by"]:
            yield "Raters and items were crossed, each with its own degrees of freedom (Banerjee, 1961)."
    yield "d′ and the criterion were computed from the pooled rates."
    if judges["alpha"].count():
        yield "Agreement is alpha for the three nominal answers (Krippendorff, 2004)."
    if judges["detector_accuracy"].count():
        yield (
            "For comparison, a classifier on n-grams and lexical measures judged the same items, in a "
            "cross-validation that kept related posts out of training."
        )


def write_report(ratings: Ratings, folder: Path, *, latex: bool) -> None:
    sections = [
        section("accuracy", "Accuracy", _accuracy_blocks(ratings)),
        section("answers", "What they answered", _answer_blocks(ratings)),
        section("raters", "The raters", _rater_blocks(ratings)),
        section("inputs", "What was read", _input_blocks(ratings)),
    ]
    page = render_template(
        "judges.html",
        opening=_opening(ratings),
        sections=sections,
        judges_methods=with_references(" ".join(_methods(ratings))),
        version=ratings.record["versions"]["ringtrue"],
    )
    write_page(page, sections, folder, latex=latex)


def notebook_html(ratings: Ratings) -> str:
    figure = next(_accuracy_blocks(ratings))
    assert isinstance(figure, Figure)
    return render_template("judges_notebook.html", opening=_opening(ratings), chart=figure.chart)


def summary(ratings: Ratings) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first = _opening(ratings)
    said = (": ".join(filter(None, [each.source, f"{each.word}. {each.brief}"])) for each in first["answers"])
    lines = [_QUESTION, *(terminal.wrapped(each, "  ") for each in said)]
    return printable("\n".join([*lines, *_bulleted(first["notes"])]))


def sheets_summary(key: pl.DataFrame, record: SheetsRecord, folder: Path | None) -> str:
    sizes = key.group_by("side", "source").len().sort("side", "source").rows()
    shares = [f"{n:,} real" if side == OBSERVED else f"{n:,} of {label(name)}" for side, name, n in sizes]
    sheets = counted(record["settings"]["n_raters"], "sheet")
    lines = [terminal.wrapped(f"{sheets} of {key.height:,} posts: {listed(shares, 20)}.")]
    lines += [*_bulleted(record["notes"]), ""]
    if folder is None:
        return printable("\n".join([*lines, ".save(folder) writes them."]))
    step = f":\n  ringtrue rate --answers FILE... --key {folder / KEY_FILE} --out {folder}"
    if "claim" in record["settings"]:
        step = f", save them in {folder / 'sheets'}, and audit the same files with --labels {folder}."
    lines += [
        f"Send each rater one sheet of {folder / 'sheets'}, with {folder / 'instructions.txt'}.",
        f"Keep {folder / KEY_FILE} to yourself. When the sheets are back{step}",
    ]
    return printable("\n".join(lines))


def _bulleted(notes: list[str]) -> list[str]:
    return ["", *(terminal.wrapped(note, "  - ") for note in notes)] if notes else []
