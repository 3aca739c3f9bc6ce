"""A real audit's report in headless Chromium."""

from dataclasses import replace

import polars as pl
import pytest
from fixtures.layout import CHROMIUM
from playwright.sync_api import sync_playwright

import ringtrue
from ringtrue.report.html import compose
from ringtrue.report.scorecard import Answer, Scorecard

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH; on Debian: apt install chromium")

SOURCE = '<img src="source.png"><b id="planted">$x$'
EVENT = '</style></svg><i id="planted">'
# Escaped, because preparing a post removes tags that are not.
POST = '&amp;lt;script&amp;gt; a <3 b && c > d "{{ 7 * 7 }}" $5 and $6 \\frac 你好 😀'


def posts(words):
    texts = [f"{POST} {words} number {index} {'so ' * (index % 7)}" for index in range(40)]
    return pl.DataFrame({"text": texts, "event": [EVENT, "calm"] * 20})


@pytest.fixture(scope="module")
def result():
    synthetic = {SOURCE: posts("What a wonderful idea!"), "W" * 300: posts("Perhaps.")}
    return ringtrue.audit(posts("nah"), synthetic, no_models=True, quiet=True)


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    return result.save(tmp_path_factory.mktemp("audit") / "out").as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    # The page's own policy would block a request before we could see it.
    page = browser.new_page(bypass_csp=True, offline=True)
    yield page
    page.close()


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_no_error_no_request_and_markup_stays_text(browser, report, bypass_csp):
    page, requests, problems = browser.new_page(bypass_csp=bypass_csp, offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.goto(report)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    text = page.inner_text("body")
    assert (requests, problems) == ([report], [])
    assert page.locator("#planted, img, script").count() == 0
    assert all(expected in text for expected in (SOURCE, EVENT, 'a <3 b && c > d "{{ 7 * 7 }}"', "你好 😀"))


@pytest.mark.parametrize("width", [360, 800, 1440])
def test_the_page_never_scrolls_sideways(page, report, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_folded_source_prints_only_its_answers_and_says_so(page, report):
    def printed():
        text = page.inner_text("body")
        return text.count("Gaps in means"), text.count("Only its answers are printed")

    page.goto(report)
    page.emulate_media(media="print")
    assert printed() == (1, 1)
    page.locator(".chapter > summary").last.click()
    assert printed() == (2, 0)


def test_every_link_has_a_target_and_opens_a_folded_source(page, report):
    page.goto(report)
    assert page.evaluate("[...document.links].every(a => document.querySelectorAll(a.hash).length == 1)")
    last = page.locator(".chapter .opening").last
    assert not last.is_visible()
    page.locator(".contents .minor").last.click()
    assert last.is_visible()


def test_the_notebook_view_styles_nothing_outside_itself(page, result):
    neighbours = '<div id="next"><p class="caption label rows">a <code>b</code> <b>c</b></p></div>'
    styles = """[...document.querySelectorAll('body, #next *')].map(each => {
        const style = getComputedStyle(each);
        const { font, color, margin, display, background, boxSizing } = style
        return [font, color, margin, display, background, boxSizing].join()
    })"""
    page.set_content(neighbours)
    before = page.evaluate(styles)
    page.set_content(result._repr_html_() + neighbours)
    assert page.evaluate(styles) == before
    assert SOURCE in page.inner_text(".ringtrue")
    assert page.locator("#planted, img").count() == 0


def show_scorecard(page, results, outcomes, width):
    sentence = (
        "The accuracy of the quick detector on unseen posts is 97% (96% to 98%), and 95% by style alone. "
    )
    answers = {
        f"Are the differences between groups {number} exaggerated?": [
            Answer("", outcome, "Give --group.", "")
            if outcome == "untested"
            else Answer("", outcome, sentence + sentence[:50], "detection")
        ]
        for number, outcome in enumerate(outcomes)
    }
    report = compose(results)
    first = replace(report.overview, scorecard=Scorecard("The posts can be told apart.", answers, ""))
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(replace(report, overview=first).html())


@pytest.mark.parametrize("width", [390, 1366])
def test_five_answers_fit_one_screen_and_only_a_finding_is_coloured(page, make_results, width):
    outcomes = ["yes", "distorted", "equivalent", "recognisable", "not_shown"]
    show_scorecard(page, make_results(), outcomes, width)
    box = page.locator(".scorecard").bounding_box()
    assert box["y"] + box["height"] < 800
    fills = page.locator(".outcome").evaluate_all("all => all.map(a => getComputedStyle(a).backgroundColor)")
    assert fills[0] == fills[1] != fills[2] == fills[3] != fills[4] == "rgba(0, 0, 0, 0)"


@pytest.mark.parametrize("width", [390, 1366])
def test_several_sources_fit_one_screen_and_keep_their_flags_in_sight(page, make_results, width):
    questions = ["detectable", "equivalent", "conversations", "persons", "groups"]
    rows = [
        {"source": source, "question": question, "outcome": "not_shown", "sentence": f"{source}, so. " * 25}
        | {"flags": "copying" if (source, question) == ("b", "detectable") else None}
        for source in "abc"
        for question in questions
    ]
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(compose(make_results(list("abc"), rows={"verdicts": rows})).html())
    assert page.locator(".reasons").first.bounding_box()["y"] < 600
    lines = page.locator(".answers > div")
    sources = lines.first.locator("strong").all_inner_texts()
    cells = lines.nth(1).get_by_role("cell").all_inner_texts()
    assert [source for source, cell in zip(sources, cells, strict=True) if "copying" in cell] == ["b"]
    assert page.locator(".answers .outcome").count() == 15 and "c, so." not in page.inner_text("header")
    page.locator(".reasons summary").first.click()
    assert page.inner_text("header").count("c, so.") == 5 * 25


def test_untested_questions_share_one_line_and_link_nowhere(page, make_results):
    show_scorecard(page, make_results(), ["yes", "untested", "untested"], 1366)
    assert page.locator(".lacking").bounding_box()["height"] < 32
    page.click(".lacking summary")
    assert page.inner_text(".lacking").count("Give --group.") == 2
    assert page.locator(".scorecard a").all_inner_texts() == ["Yes"]
