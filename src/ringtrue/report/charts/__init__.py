"""Charts as plain shapes, laid out once for the page and once for an SVG or PDF file.

A plotting library takes longer to import than all the figures of an audit take to draw this way.
"""

from ringtrue.report.charts.axis import ANY, POSITIVE, SHARE, Axis, ticks
from ringtrue.report.charts.figure import BOTH_SIDES, HIGHER_IN, NOISE, SIDES, Panel, Panels
from ringtrue.report.charts.plots import (
    Heatmap,
    Histogram,
    HistogramBin,
    ThreadTree,
    Tiles,
    TintedCell,
)
from ringtrue.report.charts.rows import (
    BOX_CAPTION,
    Band,
    Bar,
    BoxPlot,
    Overlay,
    PointRange,
    Row,
    RowChart,
    joined,
)
from ringtrue.report.charts.scatter import Point, Scatter
from ringtrue.report.charts.shapes import (
    FAINT,
    GOOD,
    INK,
    OBSERVED,
    SIDE_COLOURS,
    SYNTHETIC,
    side_colour,
)
