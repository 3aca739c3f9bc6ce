"""How many posts were kept, and why the others were dropped."""

from ringtrue.comparison.analysis import Analysis, all_sources
from ringtrue.core.tables import Count, Keys, Table


class CountRow(Keys):
    side: str
    status: str  # `kept`, or the reason for dropping
    posts: Count
    authors: Count


COUNTS = Table("counts", CountRow, by_event=False)
ANALYSIS = Analysis("counts", (COUNTS,), all_sources(lambda run: {COUNTS: run.counts.to_dicts()}))
