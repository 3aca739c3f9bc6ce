"""The `load` verb."""

import os

from ringtrue.core.files import expanded
from ringtrue.core.folders import owner
from ringtrue.core.record import AUDIT_FILE, JUDGES_FILE, SHEETS_FILE, STUDY_FILE
from ringtrue.workflows.rating_results import RatingResult, RatingSheets, load_ratings, load_sheets
from ringtrue.workflows.results import AuditResult, StudyResult, load_results, load_study


def load(folder: str | os.PathLike[str]) -> AuditResult | StudyResult | RatingResult | RatingSheets:
    """Open the audit, the study, or the judges' results or sheets that were saved in `folder`."""
    path = expanded(folder)
    records = (path / name for name in (AUDIT_FILE, STUDY_FILE, JUDGES_FILE, SHEETS_FILE))
    # By the record that lists the report, since a file of another's name may be a stranger's.
    record = owner(path / "report.html") or next((each for each in records if each.exists()), path)
    if record.name == STUDY_FILE:
        return StudyResult(load_study(path))
    if record.name == JUDGES_FILE:
        return load_ratings(path)
    return load_sheets(path) if record.name == SHEETS_FILE else AuditResult(load_results(path))
