import html
import math
import random
import re

import polars as pl
import pytest

from ringtrue.core.record import Results
from ringtrue.report.charts.figure import Figure
from ringtrue.report.html import compose, notebook_html
from ringtrue.report.page import blocks_of
from ringtrue.report.terminal import summary

KEYS = {"source", "event", "measure", "detector", "comparison", "topic", "variant", "check", "statistic"}
KEYS |= {"kind", "side", "status"}


def render(results):
    return compose(results).html()


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL))


def damaged(table, rng, rate):
    """With values made null, zero or not finite at random, and sometimes with no rows."""
    if rng.random() < 0.1:
        return table.clear()
    columns = []
    for column in table.drop(KEYS, strict=False):
        odd = [None, None, 0.0, math.nan, math.inf] if column.dtype.is_float() else [None]
        values = [rng.choice(odd) if rng.random() < rate else value for value in column]
        columns.append(pl.Series(column.name, values, column.dtype))
    return table.with_columns(columns)


@pytest.mark.parametrize("seed", range(12))
def test_missing_values_never_reach_a_sentence_or_a_figure(make_results, seed):
    rng, protocol = random.Random(seed), "paper" if seed % 3 == 0 else "default"
    whole = make_results(["a", "b"][: 1 + seed % 2], ["x", "y"], settings={"protocol": protocol})
    rate = (0.15, 0.5, 1)[seed // 4]
    results = Results({name: damaged(table, rng, rate) for name, table in whole.tables.items()}, whole.record)
    report = compose(results)
    drawn = [
        value
        for figure in blocks_of(report.sections, Figure)
        for shape in figure.draw().shapes
        for value in shape
    ]
    assert not re.search(
        r"\b(nan|NaN|None(?! (of|turned|is))|inf)\b", f"{report.html()} {summary(results)} {drawn}"
    )


@pytest.mark.parametrize("pairs", [1, 200])
def test_a_median_cosine_of_few_pairs_says_so(make_results, pairs):
    whole = make_results()
    tables = whole.tables | {"similarity": whole.tables["similarity"].with_columns(n=pairs)}
    assert (", on only 1 pair." in text_of(render(Results(tables, whole.record)))) == (pairs == 1)


def test_tables_without_rows_still_give_a_page(make_results):
    whole = make_results()
    results = Results({name: table.clear() for name, table in whole.tables.items()}, whole.record)
    assert "This audit holds no verdict" in text_of(render(results))


@pytest.mark.parametrize(("sources", "events"), [(70, 0), (8, 200)])
def test_any_corpus_stays_under_five_megabytes_and_says_what_it_leaves_out(make_results, sources, events):
    names = [f"{'&' * 100}{index}" for index in range(200)]
    page = render(make_results(names[:sources], names[:events], text="<" * 5000, classifiers=("a", "b", "c")))
    assert len(page.encode()) < 5_000_000
    assert f"of the {sources} sources are shown" in page
    assert ("of 200 events are shown" in page) == bool(events)


@pytest.mark.parametrize("show", [render, notebook_html, summary])
def test_the_first_screen_has_the_notice_the_doubts_and_what_was_not_measured(make_results, show):
    flagged = {"check": "copying", "flagged": True, "message": "A third copy their parent.", "event": "x"}
    results = make_results(
        events=["x", "y"],
        rows={"checks": [flagged]},
        notice="All invented.",
        not_measured=[{"measure": "toxicity", "reason": "unitary/toxic-bert is missing."}],
    )
    first_screen = " ".join(text_of(show(results).partition("</header>")[0]).split())
    for expected in (
        "All invented.",
        "Copying in x. A third copy",
        "Toxicity. unitary/toxic-bert is missing.",
    ):
        assert expected in first_screen


def test_filters_and_notes_are_shown(make_results):
    text = text_of(
        render(make_results(reading={"lexicon": ["vote", "ballot"]}, notes=["llama lost an event."]))
    )
    assert re.search(r"Seed lexicon\s+vote and ballot", text)
    assert "llama lost an event." in text


def test_what_a_selection_optimised_is_marked_wherever_it_is_shown(make_results):
    whole = make_results(events=["x", "y"])
    columns = dict.fromkeys(("gaps", "equivalence", "importance"), "measure") | {"changes": "statistic"}
    marked = {
        name: whole.tables[name].with_columns(optimised=pl.col(column) == "sentiment")
        for name, column in columns.items()
    }
    report = compose(Results(whole.tables | marked, whole.record))
    blocks = [str(block) for section in report.sections for block in section.blocks]
    showing = [block for block in blocks if "'Sentiment" in block]
    assert len(showing) > 8
    assert all("Sentiment†" in block and "no evidence of realism" in block for block in showing)


def test_control_characters_do_not_reach_the_terminal(make_results):
    text = summary(make_results(["a\x1b[2J", "b\x07\u202e"], text="\x1b]0;title\x07"))
    assert "[2J" in text
    assert not set(text) & set("\x1b\x07\u202e")
