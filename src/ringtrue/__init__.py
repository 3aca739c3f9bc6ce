"""Measure how far LLM-written posts are from real people's, see where they differ, and close the gap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.version import VERSION as __version__

if TYPE_CHECKING:
    from ringtrue.studies.download import download
    from ringtrue.studies.study import study
    from ringtrue.workflows.audit import audit
    from ringtrue.workflows.demo import demo
    from ringtrue.workflows.generate import generate
    from ringtrue.workflows.load import load
    from ringtrue.workflows.rate import rate
    from ringtrue.workflows.read import read
    from ringtrue.workflows.results import AuditResult
    from ringtrue.workflows.score import score
    from ringtrue.workflows.select import select
    from ringtrue.workflows.selector import Selector
    from ringtrue.workflows.simulate import simulate

# Imported on first use, so that `ringtrue --help` answers at once.
_HOMES = {
    "AuditResult": "workflows.results",
    "Selector": "workflows.selector",
    "audit": "workflows.audit",
    "demo": "workflows.demo",
    "download": "studies.download",
    "generate": "workflows.generate",
    "load": "workflows.load",
    "rate": "workflows.rate",
    "read": "workflows.read",
    "score": "workflows.score",
    "select": "workflows.select",
    "simulate": "workflows.simulate",
    "study": "studies.study",
}

__all__ = ["AuditResult", "ExternalError", "InputError", "Selector", "__version__"]
__all__ += [
    "audit",
    "demo",
    "download",
    "generate",
    "load",
    "rate",
    "read",
    "score",
    "select",
    "simulate",
    "study",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ringtrue' has no attribute {name!r}")
    return getattr(import_module(f"ringtrue.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
