"""The first screen of the report, as plain text."""

import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from ringtrue.core.record import Results
from ringtrue.core.words import printable
from ringtrue.report.overview import overview
from ringtrue.report.scorecard import CHANGE, Scorecard
from ringtrue.report.sections.advice import Advice
from ringtrue.report.sections.checks import Doubt
from ringtrue.report.source import sources_of

_WIDTH, _ANSWER = 100, 11


def summary(results: Results) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first = overview(results, sources_of(results))
    card = first.scorecard
    blocks = [wrapped(first.notice or ""), card.headline]
    blocks += ["\n".join(_lines(card)), wrapped(card.quiet_line), *map(advice_lines, first.advice)]
    blocks += [doubt_lines(first.doubts), unmeasured_lines(first.not_measured), wrapped(first.remark)]
    if first.ranking:
        room = max(cell_len(row.label) for row in first.ranking.rows)
        rows = (
            f"  {set_cell_size(row.label, room)} {row.value:>7}  {row.detail}".rstrip()
            for row in first.ranking.rows
        )
        blocks.append(_titled(first.ranking_title, rows))
    for largest in first.largest:
        items = [
            wrapped(f"{each.sentence} ({'; '.join(each.details)})", "  - ") for each in largest.differences
        ]
        title = ": ".join(filter(None, ["The largest differences", largest.source]))
        blocks.append(_titled(title, items or [wrapped(largest.remarks, "  ")]))
    return printable("\n\n".join(filter(None, blocks)))


def _lines(card: Scorecard) -> Iterator[str]:
    for question, answers in (card.answered | ({CHANGE: card.changes} if card.changes else {})).items():
        yield question
        for each in answers:
            said = [
                f"{each.source}:" if each.source else "",
                each.brief,
                *(f"{mark}." for mark in each.marks),
            ]
            yield wrapped(" ".join(filter(None, said)), f"  {each.word:<{_ANSWER}}")


def advice_lines(advice: Advice) -> str:
    items = [
        wrapped(f"{row['title']}. {row['sentence']}", f"  {row['rank']}. ")
        + "\n"
        + wrapped(row["advice"], "     > ")
        for row in advice.first
    ]
    title = ": ".join(filter(None, ["What to change next", advice.source]))
    return _titled(title, filter(None, [*items, wrapped(advice.remark, "  ")]))


def doubt_lines(doubts: list[Doubt]) -> str:
    return _titled(
        "What makes the comparison doubtful",
        (wrapped(f"{each.title}. {each.message}", "  ! ") for each in doubts),
    )


def unmeasured_lines(entries: list[tuple[str, str]]) -> str:
    return _titled("Not measured", (wrapped(" ".join(entry), "  - ") for entry in entries))


def _titled(title: str, items: Iterable[str]) -> str:
    return f"{title}\n{lines}" if (lines := "\n".join(items)) else ""


def wrapped(text: str, bullet: str = "", indent: str = "") -> str:
    indent = indent or " " * len(bullet)
    return textwrap.fill(
        text, _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
