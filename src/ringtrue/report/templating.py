"""The templates. Whatever they insert is escaped, and stripped of control characters."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ringtrue.core.words import printable
from ringtrue.report.charts.svg import elements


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
    )
    environment.filters |= {"elements": elements, "kind": lambda block: type(block).__name__}
    environment.globals |= {"stylesheet": _stylesheet}
    return environment


def _stylesheet(*names: str) -> Markup:
    loader = PackageLoader("ringtrue.report", "templates/css")
    return Markup("\n".join(loader.get_source(_environment(), f"{name}.css")[0] for name in names))


def render_template(name: str, **context: object) -> str:
    return printable(_environment().get_template(name).render(context))
