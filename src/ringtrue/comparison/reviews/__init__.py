"""What is made from the verdicts: what to change next, and whether a change helped."""

from ringtrue.comparison.question import Review
from ringtrue.comparison.reviews import changes, findings

REVIEWS: tuple[Review, ...] = (findings.REVIEW, changes.REVIEW)
