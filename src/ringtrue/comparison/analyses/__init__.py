"""Every analysis that answers no question. The runner, `save`, `load` and a study all read this tuple."""

from ringtrue.comparison.analyses import (
    examples,
    gaps,
    importance,
    markers,
    ranking,
    robustness,
    similarity,
    topics,
    yardsticks,
)
from ringtrue.comparison.case import Analysis, JointAnalysis
from ringtrue.comparison.checks import running as checks

# The longest come first, so that no core waits for them at the end.
ANALYSES: tuple[Analysis | JointAnalysis, ...] = (
    yardsticks.ANALYSIS,
    gaps.ANALYSIS,
    topics.ANALYSIS,
    checks.ANALYSIS,
    markers.ANALYSIS,
    similarity.ANALYSIS,
    importance.ANALYSIS,
    robustness.ANALYSIS,
    ranking.ANALYSIS,
    examples.ANALYSIS,
)
