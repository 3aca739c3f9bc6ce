"""Reports and their saved figures, as Chromium and Firefox lay them out on a phone and on a laptop."""

import re
import tarfile
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from fixtures import layout
from fixtures.threaded import invented

import ringtrue
from ringtrue.report.charts import Heatmap, TintedCell
from ringtrue.report.charts.figure import Figure
from ringtrue.report.html import write_figures
from ringtrue.report.study.page import write_study

WIDTHS = 390, 1280
RELEASED = Path(__file__).parents[1] / "released"
BROWSERS = [
    pytest.param(layout.in_chromium, marks=pytest.mark.skipif(not layout.CHROMIUM, reason="no Chromium")),
    pytest.param(layout.in_firefox, marks=pytest.mark.skipif(not layout.FIREFOX, reason="no Firefox")),
]
# Each is planted in a real report, and must be found.
PLANTED = {
    "small": "svg text { font-size: 9px !important }",
    "overprinted": "h1 { margin-bottom: -40px !important }",
    "clipped": "h1 { height: 12px; overflow: hidden }",
    "sideways": "h1 { width: 500px }",
    "no sign": "[aria-hidden] { display: none !important }",
}


def society():
    """Half of a forum against the other half, with hashtags that real people hardly ever use."""
    posts = invented(n_threads=90, n_authors=30)
    is_real = pl.col("thread").rank("dense") % 2 == 0
    tagged = pl.when(pl.int_range(pl.len()) % 3 > 0).then(pl.col("text") + " #so #good!").otherwise("text")
    made = posts.filter(~is_real).with_columns(text=tagged)
    return ringtrue.audit(posts.filter(is_real), made, group="camp", no_models=True, quiet=True)


def with_cosines(study):
    """The stored study loaded no model. These cosines crowd its points together."""
    cells = study.tables["ranking"].select("source", "event", "model", "recipe", "selection", "oracle")
    spots = {"p05": 0.1, "q1": 0.2, "median_low": 0.25, "median": 0.3, "median_high": 0.35, "q3": 0.4}
    rows = cells.with_columns(**spots, p95=0.6, comparison=pl.lit("human_vs_synthetic"))
    similarity = pl.concat([study.tables["similarity"], rows], how="diagonal")
    return replace(study, tables=study.tables | {"similarity": similarity})


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """An audit of one source with every kind of figure, one of several sources, a study, and judges."""
    root = tmp_path_factory.mktemp("layout")
    for path in (RELEASED / "0.2.0.tar.xz", RELEASED / "rate" / "0.2.0.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(root / "stored", filter="data")
    stored = {name: next(root.rglob(f"{name}.json")).parent for name in ("audit", "study", "judges")}
    (study := root / "study").mkdir()
    write_study(with_cosines(ringtrue.load(stored.pop("study"))._results), study, latex=False)
    results = {"society": society()} | {name: ringtrue.load(path) for name, path in stored.items()}
    return {name: result.save(root / name).parent for name, result in results.items()} | {"study": study}


def test_the_reports_hold_the_figures_that_are_hard_to_lay_out(folders):
    names = {path.stem for folder in folders.values() for path in folder.glob("figures/*.svg")}
    assert {"trees", "thread-sizes", "drift", "author-means", "groups", "stability", "trade-off"} <= names
    assert {"equivalence-own-units", "sources", "judges-raters"} <= names


@pytest.mark.parametrize("browser", BROWSERS)
def test_no_text_is_small_overprinted_or_clipped_unless_that_is_planted(browser, folders, tmp_path):
    pages = {}
    for name, folder in folders.items():
        report = (folder / "report.html").read_text(encoding="utf-8")
        pages |= {f"{name} at {width}": (report, width) for width in WIDTHS}
        pages[f"{name} as saved"] = layout.saved_figures(folder), WIDTHS[-1]
    names = "فنادق القاهرة", "שלום (2024)", "北京的酒店" * 9, "W" * 60
    cells = Heatmap([*names, *"abcdefgh"], [(name, [TintedCell("+0.25")] * 12) for name in names])
    write_figures([Figure("names", "Awkward names", cells)], tmp_path)
    pages["awkward names"] = layout.saved_figures(tmp_path), WIDTHS[-1]
    judges = pages["judges at 390"][0]
    pages |= {fault: (f"{judges}<style>{style}</style>", 390) for fault, style in PLANTED.items()}
    pages["no sign"] = pages["no sign"][0] + "<style>table { min-width: 600px }</style>", 390
    found = dict(zip(pages, browser(pages.values(), tmp_path), strict=True))
    for fault in PLANTED:
        assert any(each.startswith(fault) for each in found.pop(fault)), fault
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_a_gap_where_real_posts_hardly_vary_is_drawn_in_its_own_units(folders):
    def words(name):
        return re.findall(r">([^<]+)</text>", (folders["society"] / "figures" / name).read_text("utf-8"))

    own = words("equivalence-own-units.svg")
    assert "Hashtags" in own and "Hashtags" not in words("equivalence.svg")
    assert re.search("in the figure equivalence-own-units: [^.]*Hashtags", " ".join(words("equivalence.svg")))
    assert own.index("Observed") < own.index("Synthetic")
