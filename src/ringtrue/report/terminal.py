"""The first screen of the report, as plain text."""

import textwrap

from ringtrue.core.record import Findings
from ringtrue.core.words import printable
from ringtrue.report.overview import overview
from ringtrue.report.source import sources_of

_WIDTH = 100


def summary(findings: Findings) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first = overview(findings, sources_of(findings))
    blocks = [[wrapped(first.notice)]] if first.notice else []
    for question, answers in first.scorecard.questions.items():
        named = (f"{each.source}: {each.word}" if each.source else each.word for each in answers)
        items = [wrapped(f"{name}. {each.sentence}", "  ") for name, each in zip(named, answers, strict=True)]
        blocks.append([question, *items])
    blocks += [[wrapped(first.scorecard.remark)]] if first.scorecard.remark else []
    if first.ranking:
        room = max(len(row.label) for row in first.ranking.rows)
        items = [f"  {row.label:{room}} {row.value:>7}  {row.detail}".rstrip() for row in first.ranking.rows]
        blocks.append([first.ranking_title, *items])
    if first.doubts:
        items = [wrapped(f"{doubt.title}. {doubt.message}", "  ! ") for doubt in first.doubts]
        blocks.append(["What makes the comparison doubtful", *items])
    for largest in first.largest:
        items = [
            wrapped(each.sentence, f"  {place}. ") + "\n" + wrapped("; ".join(each.details), " " * 5)
            for place, each in enumerate(largest.differences, 1)
        ]
        title = "The largest differences" + f": {largest.source}" * bool(largest.source)
        blocks.append([title, *(items or [wrapped(largest.remarks, "  ")])])
    if first.not_measured:
        blocks.append(["Not measured", *(wrapped(" ".join(entry), "  - ") for entry in first.not_measured)])
    return printable("\n\n".join("\n".join(lines) for lines in blocks))


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
