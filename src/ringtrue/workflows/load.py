"""The `load` verb."""

import os
from pathlib import Path

from ringtrue.core.record import STUDY_FILE, StudyFindings, StudyRecord
from ringtrue.core.tables import STUDY_TABLES
from ringtrue.report.tables import read_tables
from ringtrue.workflows.audit_result import AuditResult, load_findings
from ringtrue.workflows.study_result import StudyResult
from ringtrue.workflows.tabled import stored_record


def load(folder: str | os.PathLike[str]) -> AuditResult | StudyResult:
    """Open the audit or the study that was saved in `folder`."""
    path = Path(folder).expanduser()
    if not (path / STUDY_FILE).is_file():
        return AuditResult(load_findings(path))
    record, files = stored_record(path / STUDY_FILE, StudyRecord.__annotations__)
    return StudyResult(StudyFindings(read_tables(path, STUDY_TABLES, files), record))
