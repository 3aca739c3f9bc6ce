from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.core.words import percent
from ringtrue.report.charts import POSITIVE, SHARE, Axis, PointRange, Row, RowChart, font, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.shapes import Arrow, Dot, Line, Text, place
from ringtrue.report.html import compose
from ringtrue.report.page import blocks_of

VALUES = st.lists(st.floats(-1e5, 1e5).map(lambda value: round(value, 5)), min_size=1, max_size=4)


def figure_of(results, name):
    return next(each for each in blocks_of(compose(results).sections, Figure) if each.name == name)


@given(VALUES, st.sampled_from([POSITIVE, SHARE, (-1, 1)]), st.integers(3, 10))
def test_an_axis_covers_the_values_and_stays_within_what_they_can_be(values, within, most):
    axis = Axis(ticks(values, most, within))
    assert within[0] <= axis.ticks[0] < axis.ticks[-1] <= within[1]
    assert not any(axis.beyond(value) for value in values if within[0] <= value <= within[1])


@given(VALUES, st.integers(3, 10), st.floats(250, 600))
def test_an_axis_shows_two_labels_or_more_that_differ_and_do_not_touch(values, most, width):
    labels = place(Axis(ticks(values, most), reference=0).labels().shapes, 0, 0, width)
    assert len({each.text for each in labels}) == len(labels) > 1
    for one, other in pairwise(labels):
        assert other.x - one.x > font.width(one.text + other.text, one.size) / 2


def test_ticks_are_not_rounded():
    labels = Axis([0, 0.005, 0.01, 0.015], show=percent).labels().shapes
    assert [each.text for each in labels] == ["0%", "0.5%", "1%", "1.5%"]


@pytest.mark.parametrize(
    ("estimate", "dots", "arrows"),
    [((1, 0, 2), 1, []), ((1, -3, 3), 1, [(180, False), (0, False)]), ((2.32, 1, 4), 0, [(0, True)])],
)
def test_what_lies_beyond_the_axis_is_marked_and_explained(estimate, dots, arrows):
    figure = Figure("name", "Title", RowChart(Axis([-2, 0, 2]), [Row("a", (PointRange(*estimate),))]))
    shapes = figure.draw().shapes
    assert sum(isinstance(each, Dot) for each in shapes) == dots
    assert [(each.angle, each.filled) for each in shapes if isinstance(each, Arrow)] == arrows
    assert any("arrowhead" in each.text for each in shapes if isinstance(each, Text)) == bool(arrows)


def test_breadth_is_never_negative_and_its_intervals_lie_on_no_other_line(make_results):
    means = {"": 9.0, "_low": -20.0, "_high": 38.0}
    cells = {f"mean_{side}{end}": means[end] for side in ("observed", "synthetic") for end in means}
    rows = [{"statistic": "breadth", "low": low} | cells for low in (2, 4)]
    chart = figure_of(make_results(rows={"conversation_sizes": rows}), "thread-sizes").chart.panels[0].chart
    assert chart.up.ticks[0] == 0
    lines = (each for each in chart.strip().shapes if isinstance(each, Line))
    upright = [each.x for each in lines if each.x == each.x2 and abs(each.y - each.y2) > 10]
    assert len(set(upright)) == len(upright) == 4


def test_a_contrast_is_printed_in_the_units_of_its_axis(make_results):
    names = {"group": "anti", "versus": "pro", "measure": "word_count", "outcome": "exaggerated"}
    row = names | {"contrast_observed": 10.0, "contrast_synthetic": 30.0, "excess": 20.0, "sd_observed": 20.0}
    chart = figure_of(make_results(rows={"groups": [row]}), "groups").chart
    assert [(each.label, each.value) for each in chart.rows] == [
        ("The mean of “anti” minus that of “pro”", ""),
        ("Word count", "+0.50 → +1.50"),
    ]
    far = make_results(rows={"groups": [row | {"sd_observed": 0.1}]})
    assert [each.value for each in figure_of(far, "groups-own-units").chart.panels[0].chart.rows] == [
        "10.0",
        "30.0",
    ]
