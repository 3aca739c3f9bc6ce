"""Shapes as SVG elements, and as a one-page PDF that embeds its fonts and holds no date."""

import unicodedata
from collections.abc import Callable, Iterable
from itertools import groupby

from markupsafe import Markup, escape

from ringtrue.core.words import listed, printable
from ringtrue.report.charts import font
from ringtrue.report.charts.shapes import INK, PAPER, Arrow, Box, Canvas, Dot, Line, Shape, Text
from ringtrue.report.writing import han_language, in_order, reads_from_right, script

# In pixels: the size of a strip's text on the page, and the widths at which rows.css lets more of it show.
_PAGE_SIZE = 10.5
_WIDTHS = 70, 100, 125, 150, 190, 240, 300, 400, 560


def elements(shapes: Iterable[Shape], stretched: bool = False) -> Markup:
    """In a `stretched` strip, x becomes a percentage of whatever width the page gives it."""
    return Markup("".join(_element(shape, _percentage if stretched else _points) for shape in shapes))


def _points(value: float) -> str:
    return f"{round(value, 2):g}"


def _percentage(value: float) -> str:
    return f"{round(100 * value, 2):g}%"


def _centred(label: Text) -> Text:
    """Programs disagree on where a text from the right starts and ends, but not on where its middle is."""
    along = (0.5 - _SHIFT[label.anchor]) * font.width(label.text, label.size, label.bold)
    x, y = (label.x, label.y - along) if label.upright else (label.x + along, label.y)
    return label._replace(x=x, y=y, anchor="middle")


def _element(shape: Shape, across: Callable[[float], str]) -> str:
    if isinstance(shape, Text) and across is _points and reads_from_right(shape.text):
        shape = _centred(shape)
    x, y = across(shape.x), _points(shape.y)
    match shape:
        case Line(_, _, x2, y2, colour, weight):
            ends = f'x1="{x}" y1="{y}" x2="{across(x2)}" y2="{_points(y2)}"'
            return f'<line {ends} stroke="{colour}" stroke-width="{weight:g}"/>'
        case Box(left, top, x2, y2, colour, opacity):
            size = f'width="{across(x2 - left)}" height="{_points(y2 - top)}"'
            return f'<rect x="{x}" y="{y}" {size} fill="{colour}" fill-opacity="{opacity:g}"/>'
        case Dot(_, _, colour, hollow, radius):
            paint = f'fill="{PAPER if hollow else colour}" stroke="{colour}" stroke-width="1.25"'
            return f'<circle cx="{x}" cy="{y}" r="{radius:g}" {paint}/>'
        case Arrow(_, _, angle, colour, filled):
            outline = f'd="M-7-4 0 0-7 4z" fill="{colour}"' if filled else 'd="M-3-3 0 0-3 3" fill="none"'
            path = f'<path {outline} stroke="{colour}" stroke-width="1.25" transform='
            if across is _points:
                return f'{path}"translate({x} {y}) rotate({angle:g})"/>'
            # A path takes no percentages.
            return f'<svg x="{x}" y="{y}" overflow="visible">{path}"rotate({angle:g})"/></svg>'
        case Text(_, _, text, colour, anchor, size, bold, upright, needs):
            style = f'fill="{colour}" text-anchor="{anchor}" font-size="{size:g}"'
            style += (' font-weight="bold"' if bold else "") + (
                f' transform="rotate(-90 {x} {y})"' if upright else ""
            )
            if (least := needs * _PAGE_SIZE / size) > _WIDTHS[0]:
                style += f' class="from-{next((each for each in _WIDTHS if each >= least), _WIDTHS[-1])}"'
            return f'<text x="{x}" y="{y}" {style}>{_directed(text)}</text>'


def _directed(text: str) -> str:
    if reads_from_right(text):
        return f'<tspan direction="rtl" unicode-bidi="embed">{escape(text)}</tspan>'
    return escape(in_order(text))


_SHIFT = {"start": 0, "middle": 0.5, "end": 1}
_NOTE_MARGIN = 10
_NOTE_LINE = 11


def to_pdf(drawing: Canvas, title: str, name: str) -> bytes:
    """Text that no font covers is numbered, which keeps two names apart, and a note points to `name`.svg."""
    numbers = {part: f"[{number}]" for number, part in enumerate(without_font(drawing), 1)}
    labels = [
        label._replace(text="".join(numbers.get(part, part) for part in _parts(label.text)))
        for label in _labels(drawing)
    ]
    height = drawing.height
    if numbers:
        note = (
            f"Numbers in brackets stand for text ({scripts_of(list(numbers))}) that no font covered on the "
            f"machine that drew this figure. {name}.svg has it in full."
        )
        for line in font.wrapped(note, drawing.width - 2 * _NOTE_MARGIN, 8):
            labels.append(Text(_NOTE_MARGIN, height, line, INK, size=8))
            height += _NOTE_LINE
    marks = elements(shape for shape in drawing.shapes if not isinstance(shape, Text))
    page = f'viewBox="0 0 {drawing.width} {height}" stroke-linecap="round"'
    text = "".join(label.text for label in labels)
    installed = not _is_plain(text)
    return font.typeset(
        han_language(text) if installed else "en",
        installed,
        title=printable(title),
        width=drawing.width,
        height=height,
        marks=f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{marks}</svg>',
        labels=list(map(_setting, labels)),
    )


def without_font(drawing: Canvas) -> list[str]:
    """The parts of its labels that no font on this machine can show."""
    parts = dict.fromkeys(part for label in _labels(drawing) for part in _parts(label.text))
    others = [part for part in parts if not _is_plain(part)]
    if not others or font.has_font(" ".join(others)):
        return []
    return [part for part in others if not font.has_font(part)]


def scripts_of(parts: list[str]) -> str:
    names = {script(each).title() if each.isalpha() else "" for each in "".join(parts)}
    names = {name.replace("Cjk", "Chinese characters") for name in names if name}
    return listed(sorted(names) or ["emoji or other symbols"])


def _labels(drawing: Canvas) -> list[Text]:
    texts = (shape for shape in drawing.shapes if isinstance(shape, Text))
    return [each._replace(text=printable(each.text).translate(font.STAND_INS)) for each in texts]


def _is_plain(text: str) -> bool:
    return text.isascii() or all(map(font.is_bundled, text))


def _parts(text: str) -> list[str]:
    """Stretches that Roboto has and that it lacks, by turns. A joiner stays with what it joins."""
    if _is_plain(text):
        return [text]
    runs = groupby(text, lambda each: font.is_bundled(each) and unicodedata.category(each) != "Cf")
    return ["".join(run) for _, run in runs]


def _setting(label: Text) -> dict[str, object]:
    from_right = reads_from_right(label.text)
    return label._asdict() | {
        "text": label.text if from_right else in_order(label.text),
        "from_right": from_right,
        "shift": _SHIFT[label.anchor],
        "width": font.width(label.text, label.size, label.bold),
        "estimated": not _is_plain(label.text),
    }
