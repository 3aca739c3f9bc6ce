"""What to change next: the first findings of a source, for the page, the notebook and the terminal."""

from dataclasses import dataclass

from ringtrue.comparison.checks.check import CHECKS
from ringtrue.comparison.question import FAIL, VERDICTS
from ringtrue.comparison.reviews.findings import FINDINGS, FindingRow
from ringtrue.core.tables import cell_list
from ringtrue.report.page import Block, PageTable
from ringtrue.report.source import Source

_FIRST = 3
_NEEDED = "rank", "title", "sentence", "advice"


@dataclass(frozen=True)
class Advice:
    source: str  # empty where the page has already named it
    first: list[FindingRow]
    remark: str
    anchor: str

    @property
    def checks(self) -> set[str]:
        return {name for row in self.first for name in cell_list(row["checks"])}


def _rows(source: Source) -> list[FindingRow]:
    return [row for row in source.rows(FINDINGS) if all(row.get(name) for name in _NEEDED)]


def advice(source: Source, *, named: bool = False) -> Advice:
    rows, standings = _rows(source), {row["standing"] for row in source.rows(VERDICTS)}
    if rest := [row["title"][0].lower() + row["title"][1:] for row in rows[_FIRST:]]:
        remark = f"After these: {'; '.join(rest)}."
    elif rows:
        remark = ""
    elif not standings - {None}:
        remark = (
            f"ringtrue {source.results.record['versions']['ringtrue']} gave no findings. Run the audit again."
        )
    elif FAIL in standings:
        remark = "No finding: a question failed, but no cause is clear enough to name. See its figures."
    elif any(row["flagged"] for row in source.rows(CHECKS)):
        remark = "No finding, but see what makes the comparison doubtful."
    else:
        remark = "No finding: nothing was shown to be wrong."
    return Advice(
        source.title if named else "", rows[:_FIRST], remark, source.named("findings") if rows else ""
    )


def blocks(source: Source) -> list[Block]:
    records = [
        {
            "Finding": f"{row['rank']}. {row['title']}",
            "What was found": row["sentence"],
            "What to change": row["advice"],
        }
        for row in _rows(source)
    ]
    caption = (
        "A cause comes before what may be its symptom, and a gap that an earlier finding accounts for is "
        "left "
        "out. Mend the first, and audit again."
    )
    return [PageTable("findings", "All findings", records, caption, 3)]
