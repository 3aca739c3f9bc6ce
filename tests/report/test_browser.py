"""A real audit's report in headless Chromium."""

import polars as pl
import pytest
from fixtures.layout import CHROMIUM
from playwright.sync_api import sync_playwright

import ringtrue
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.report.html import compose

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


def show_scorecard(page, make_results, sources, width, **own):
    """`own` has the cells in which a source's verdict on a question differs."""
    rows = [
        {"source": source, "question": question.name, "outcome": "not_shown", "standing": "undecided"}
        | {"sentence": f"{source}, so. " * 25, "brief": "A detector sorts 97% of unseen posts rightly."}
        | own.get(f"{source}_{question.name}", {})
        for source in sources
        for question in QUESTIONS
    ]
    page.set_viewport_size({"width": width, "height": 800})
    results = make_results(list(sources), rows={"verdicts": rows, "changes": [], "progress": []})
    page.set_content(compose(results).html())
    return page.locator("header .scorecard").bounding_box()


@pytest.mark.parametrize("width", [390, 1280])
def test_nine_answers_fit_one_screen_and_each_has_its_word_sign_and_colour(page, make_results, width):
    good, bad = {"standing": "pass"}, {"standing": "fail"}
    own = {"a_detectable": bad, "a_equivalent": bad, "a_subjects": good, "a_opinions": good}
    box = show_scorecard(page, make_results, "a", width, **own)
    assert box["y"] + box["height"] < 800
    chips = page.locator(".scorecard .outcome")
    assert chips.all_inner_texts() == ["✗ No"] * 2 + ["✓ Yes"] * 2 + ["? Undecided"] * 5
    fills = chips.evaluate_all("all => all.map(a => getComputedStyle(a).backgroundColor)")
    assert fills[0] == fills[1] != fills[2] == fills[3] != fills[4] != fills[0]


@pytest.mark.parametrize("width", [390, 1280])
def test_several_sources_fit_one_screen_and_keep_their_flags_in_sight(page, make_results, width):
    box = show_scorecard(page, make_results, "abc", width, b_detectable={"flags": "copying"})
    assert box["y"] + box["height"] < 800
    sources = page.locator(".answers .heads strong").all_inner_texts()
    cells = page.locator(".answers summary").first.locator("> span").all_inner_texts()
    assert [source for source, cell in zip(sources, cells, strict=True) if "copying" in cell] == ["b"]
    assert page.locator("header .answers .outcome").count() == 27
    assert "c, so." not in page.inner_text("header")
    page.locator(".answers summary").first.click()
    assert page.inner_text("header").count("c, so.") == 25


def test_untested_questions_share_one_line_and_link_nowhere(page, make_results):
    lacking = {"outcome": "untested", "standing": "untested", "sentence": "Give --group."}
    show_scorecard(page, make_results, "a", 1280, a_groups=lacking, a_persons=lacking)
    assert page.locator(".lacking").bounding_box()["height"] < 32
    page.click(".lacking summary")
    assert page.inner_text(".lacking").count("Give --group.") == 2
    assert page.locator(".scorecard .outcome").count() == 7 and page.locator(".lacking a").count() == 0
