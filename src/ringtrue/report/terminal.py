"""The first screen of the report, as plain text."""

import textwrap
from collections.abc import Iterable

from ringtrue.core.record import Findings
from ringtrue.core.words import printable
from ringtrue.report.overview import overview
from ringtrue.report.sections.checks import Doubt
from ringtrue.report.source import sources_of

_WIDTH = 100


def summary(findings: Findings) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first = overview(findings, sources_of(findings))
    blocks = [wrapped(first.notice or "")]
    for question, answers in first.scorecard.questions.items():
        said = (": ".join(filter(None, [each.source, f"{each.word}. {each.sentence}"])) for each in answers)
        blocks.append(_titled(question, (wrapped(each, "  ") for each in said)))
    blocks.append(wrapped(first.scorecard.remark))
    if first.ranking:
        room = max(len(row.label) for row in first.ranking.rows)
        rows = (f"  {row.label:{room}} {row.value:>7}  {row.detail}".rstrip() for row in first.ranking.rows)
        blocks.append(_titled(first.ranking_title, rows))
    blocks.append(doubt_lines(first.doubts))
    for largest in first.largest:
        items = [
            wrapped(each.sentence, f"  {place}. ") + "\n" + wrapped("; ".join(each.details), " " * 5)
            for place, each in enumerate(largest.differences, 1)
        ]
        title = ": ".join(filter(None, ["The largest differences", largest.source]))
        blocks.append(_titled(title, items or [wrapped(largest.remarks, "  ")]))
    return printable("\n\n".join(filter(None, [*blocks, unmeasured_lines(first.not_measured)])))


def doubt_lines(doubts: list[Doubt]) -> str:
    return _titled(
        "What makes the comparison doubtful",
        (wrapped(f"{each.title}. {each.message}", "  ! ") for each in doubts),
    )


def unmeasured_lines(entries: list[tuple[str, str]]) -> str:
    return _titled("Not measured", (wrapped(" ".join(entry), "  - ") for entry in entries))


def _titled(title: str, items: Iterable[str]) -> str:
    return f"{title}\n{lines}" if (lines := "\n".join(items)) else ""


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
