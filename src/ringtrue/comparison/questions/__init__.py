"""Every question, in the order of the scorecard. The runner, the report and a study all read this tuple."""

from ringtrue.comparison.questions import (
    community,
    conversations,
    detectable,
    equivalent,
    groups,
    opinions,
    persons,
    stability,
    subjects,
)

QUESTIONS = (
    detectable.QUESTION,
    equivalent.QUESTION,
    subjects.QUESTION,
    opinions.QUESTION,
    persons.QUESTION,
    groups.QUESTION,
    conversations.QUESTION,
    community.QUESTION,
    stability.QUESTION,
)
