"""The templates. Whatever they insert is escaped, and stripped of control characters."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ringtrue.core.words import printable
from ringtrue.report.charts.rendering import elements
from ringtrue.report.writing import direction, in_order, reads_from_right


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ringtrue.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        # What is marked up or escaped already, such as a quoted post, passes as it is.
        finalize=lambda value: in_order(value) if type(value) is str else value,
    )
    environment.filters |= {"elements": elements, "kind": lambda block: type(block).__name__}
    environment.filters |= {"direction": direction, "directed": _directed}
    environment.globals |= {"stylesheet": _stylesheet}
    return environment


def _directed(label: str) -> str:
    return Markup('<bdi dir="rtl">{}</bdi>').format(label) if reads_from_right(label) else label


def _stylesheet(*names: str) -> Markup:
    loader = PackageLoader("ringtrue.report", "templates/css")
    return Markup("\n".join(loader.get_source(_environment(), f"{name}.css")[0] for name in names))


def render_template(name: str, **context: object) -> str:
    return printable(_environment().get_template(name).render(context))
