"""The `load` verb."""

import os

from ringtrue.comparison.study_tables import STUDY_TABLES
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder, owner
from ringtrue.core.record import AUDIT_FILE, STUDY_FILE, StudyFindings, StudyRecord
from ringtrue.workflows.audit_result import AuditResult, load_findings
from ringtrue.workflows.stored import stored
from ringtrue.workflows.study_result import StudyResult


def load(folder: str | os.PathLike[str]) -> AuditResult | StudyResult:
    """Open the audit or the study that was saved in `folder`."""
    path = expanded(folder)
    # By the record that lists the report, since a file of the other's name may be a stranger's.
    record = owner(path / "report.html") or next(
        (path / name for name in (AUDIT_FILE, STUDY_FILE) if (path / name).exists()), path
    )
    if record.name != STUDY_FILE:
        return AuditResult(load_findings(path))
    return StudyResult(StudyFindings(*stored(Folder(path, STUDY_FILE), StudyRecord, STUDY_TABLES)))
