"""Every check on the comparison, flagged or not."""

from ringtrue.comparison.analyses.checks import CHECKS
from ringtrue.comparison.analyses.examples import EXAMPLES
from ringtrue.core.schema import POOLED
from ringtrue.core.words import label, sentence
from ringtrue.report.doubts import check_title
from ringtrue.report.page import Block, Quotes, Table
from ringtrue.report.sections.examples import quotes
from ringtrue.report.source import Source

_RESULTS = {True: "flagged", False: "passed", None: "not tested"}
_EVENT_ROWS = 20


def blocks(source: Source) -> list[Block]:
    in_events = [row for row in source.event_rows(CHECKS) if row["flagged"]]
    rows = source.rows(CHECKS) + in_events[:_EVENT_ROWS]
    if not rows:
        return []
    cells = [
        [
            check_title(row["check"]) + (f" in {label(row['event'], 32)}" if row["event"] != POOLED else ""),
            _RESULTS[row["flagged"]],
            sentence(row["message"]),
        ]
        for row in rows
    ]
    caption = (
        f"checks.csv has all {len(in_events):,} flags in single events."
        if len(in_events) > _EVENT_ROWS
        else ""
    )
    columns, title = ["Check", "Result", "Finding"], "Checks on the comparison itself"
    examples = source.rows(EXAMPLES) + source.event_rows(EXAMPLES)
    flagged = dict.fromkeys(row["check"] for row in rows if row["flagged"])
    groups = [Quotes(f"{check_title(check)}: examples", quotes(examples, check)) for check in flagged]
    table = Table(source.named("checks"), title, columns, cells, caption, 3, subject=source.subject)
    return [table, *(group for group in groups if group.quotes)]
