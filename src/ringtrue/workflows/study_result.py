"""What `study` returns."""

from dataclasses import dataclass

from ringtrue.comparison.study_tables import STUDY_TABLES
from ringtrue.core.record import StudyFindings
from ringtrue.core.streams import Shown, encodable
from ringtrue.report.study.page import notebook_html, summary
from ringtrue.workflows.stored import Tabled


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(Tabled, tables=STUDY_TABLES):
    """An audit's tables with `model`, `recipe` and `selection`, and those that compare a study's cells."""

    _findings: StudyFindings

    def __repr__(self) -> str:
        return encodable(summary(self._findings))

    def _repr_html_(self) -> str:
        return notebook_html(self._findings)


@dataclass(frozen=True, repr=False)
class StudyPlan(Shown):
    n_cells: int
    n_to_run: int
