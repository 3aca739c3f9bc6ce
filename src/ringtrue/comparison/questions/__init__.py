"""Every question, in the order of the scorecard. The runner, the report and a study all read this tuple."""

from ringtrue.comparison.questions import (
    community,
    conversations,
    detectable,
    equivalent,
    groups,
    persons,
    stability,
)

QUESTIONS = (
    detectable.QUESTION,
    equivalent.QUESTION,
    conversations.QUESTION,
    persons.QUESTION,
    groups.QUESTION,
    community.QUESTION,
    stability.QUESTION,
)
