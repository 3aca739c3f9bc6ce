"""What `squeue` says of a task, and what that means for it."""

import getpass
import re
import subprocess
from typing import NamedTuple

# States in which a task is over, and what to say of one that left no result.
ENDINGS = {
    "TIMEOUT": "reached its time limit",
    "OUT_OF_MEMORY": "ran out of memory",
    "PREEMPTED": "was preempted",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "CANCELLED": "was cancelled",
    "DEADLINE": "missed its deadline",
    "FAILED": "ended without a result",
    "COMPLETED": "ended without a result",
}
# The request itself breaks a rule, so the same request would wait for ever.
_NEVER = re.compile(
    r"(?:QOS|Assoc)Max\w+Per(?:Job|Node)(?:Limit)?|QOSMin\w+|(?:QOS|Account)NotAllowed|Invalid(?:Account|QOS)"
    r"|Partition(?:Config|TimeLimit)|MaxMemPerLimit|BadConstraints|DependencyNeverSatisfied"
)
# Limits on all of one user's jobs together. They lift when another job ends, if there is one.
_PER_USER = re.compile(r"QOSMax\w+PerUser(?:Limit)?|AssocMaxJobsLimit")
# These depend on other people, or on nodes that are down for now, so waiting may or may not help.
_SHARED = re.compile(
    r"(?:QOS|Assoc)\w+|Max\w+PerAccount|AccountingPolicy|JobHeld\w+|ReqNodeNotAvail"
    r"|Partition(?:Down|Inactive|NodeLimit)"
)
_BROKEN_LAUNCH = ("launch failed requeued held", "JobHoldMaxRequeue")


class Status(NamedTuple):
    state: str
    reason: str

    @property
    def is_running(self) -> bool:
        return self.state in ("RUNNING", "COMPLETING")

    @property
    def can_never_start(self) -> bool:
        return self.state == "PENDING" and bool(_NEVER.fullmatch(self.reason))

    @property
    def waits_for_own_jobs(self) -> bool:
        return bool(_PER_USER.fullmatch(self.reason))

    @property
    def waits_for_others(self) -> bool:
        return bool(_SHARED.match(self.reason)) and not self.waits_for_own_jobs

    @property
    def failed_to_launch(self) -> bool:
        return self.reason in _BROKEN_LAUNCH


def _squeue(selection: str) -> dict[str, Status]:
    # Without --all it leaves out hidden partitions, and without --states=all how a task ended.
    command = ["squeue", "--noheader", "--all", "--array", "--states=all", selection, "--format=%i|%T|%r"]
    lines = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    rows = (line.split("|", 2) for line in lines.splitlines())
    return {row[0]: Status(*row[1:]) for row in rows if len(row) == 3}


def tasks_named(name: str) -> dict[str, Status]:
    return _squeue(f"--name={name}")


def user_holds_resources() -> bool:
    """Whether any job of this user, ours or not, counts towards a limit for each user."""
    jobs = _squeue(f"--user={getpass.getuser()}").values()
    return any(job.state != "PENDING" and job.state not in ENDINGS for job in jobs)
