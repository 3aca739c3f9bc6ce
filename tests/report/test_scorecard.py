"""How the page, the notebook and the terminal show the scorecard and the findings."""

import html
import re

import pytest

from ringtrue.comparison.questions import QUESTIONS
from ringtrue.report.html import compose, notebook_html
from ringtrue.report.terminal import summary

GOOD = dict.fromkeys((each.name for each in QUESTIONS), "equivalent") | {"persons": "recognisable"}
GOOD |= dict.fromkeys(("detectable", "groups", "stability"), "not_shown")
BAD = dict.fromkeys(GOOD, "different")
BAD |= {"detectable": "yes", "persons": "partly", "groups": "distorted", "stability": "unstable"}


def first_screen(results):
    return re.search("<header.*</header>", compose(results).html(), re.DOTALL)[0]


def answered(make_results, outcomes, sources=("llama",), **cells):
    rows = [
        {"source": source, "question": name, "outcome": outcome, "sentence": "Because."} | cells
        for source in sources
        for name, outcome in outcomes.items()
    ]
    return make_results(sources, rows={"verdicts": rows, "changes": []})


@pytest.mark.parametrize(
    ("outcomes", "chip", "headline"),
    [(GOOD, ("pass", "✓", "Yes"), "passes all 9"), (BAD, ("fail", "✗", "No"), "fails all 9")],
)
def test_good_news_has_one_word_colour_and_sign_and_so_has_bad(make_results, outcomes, chip, headline):
    page = first_screen(answered(make_results, outcomes, standing=chip[0]))
    assert re.findall(r'class="outcome (\w+)"><b[^>]*>(.)</b> (\w+)', page) == [chip] * 9
    assert f"The simulation {headline} questions tested." in page


def test_a_flattered_pass_of_an_earlier_release_is_no_good_news(make_results):
    assert "outcome pass" in first_screen(answered(make_results, GOOD))
    for cells in ({"flags": "copying"}, {"optimised": True}):
        assert "outcome pass" not in first_screen(answered(make_results, GOOD, **cells))


@pytest.mark.parametrize("sources", ["a", "abc", "abcd"])
def test_untested_questions_share_one_line(make_results, sources):
    outcomes = GOOD | {"groups": "untested", "opinions": "untested"}
    results = answered(make_results, outcomes, list(sources), reason="missing input")
    line = "Not tested: opinions (needs --stance) and groups (needs --group)."
    assert line in summary(results).splitlines() and line in first_screen(results)
    assert "outcome untested" not in first_screen(results)


@pytest.mark.parametrize("show", [first_screen, notebook_html, summary])
def test_every_view_has_the_same_first_three_findings(make_results, show):
    rows = [
        {"rank": rank, "title": f"Cause {rank}", "sentence": f"Seen <{rank}>.", "advice": f"Do {rank}."}
        for rank in range(1, 5)
    ]
    shown = html.unescape(show(make_results(rows={"findings": rows})))
    assert re.findall(r"Seen <\d>|Do \d", shown) == [
        each for n in "123" for each in (f"Seen <{n}>", f"Do {n}")
    ]
    assert "After these: cause 4." in shown
