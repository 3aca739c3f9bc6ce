"""Every cause that a finding can name, with its advice. A cause comes before what may be its symptom."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ringtrue.comparison.corpus.sides import Place
from ringtrue.stats.arrays import Codes


@dataclass(frozen=True)
class Cause:
    name: str  # in the table. Causes that differ only in their advice share it
    title: str
    advice: str


@dataclass(frozen=True, eq=False)
class Fault:
    """One thing that a check or a question found wrong."""

    cause: Cause
    sentence: str  # it can be quoted alone: each figure names its side, and the real one comes first
    about: str = ""  # a measure, a statistic or a check
    place: Place | None = None
    q_value: float = 0
    aim: str = ""  # follows the advice, with figures of the real posts
    row: Any = None  # the figures that it rests on
    distorts: tuple[str, ...] = ()  # measures that it accounts for
    culprits: Codes = field(default_factory=lambda: np.arange(0))  # rows of the corpus that show it


FAILED = Cause(
    "failed_generations",
    "Failed generations",
    "Test each answer of the model before it is posted. Ask again when it is empty, an error or a refusal, "
    "and report how often that happened.",
)
ARTEFACTS = Cause(
    "artefacts",
    "Artefacts of the pipeline",
    "Mend the step that turns the model’s answer into a post, so that only the post’s own text is kept, "
    "whole and unchanged.",
)
EXPORT = Cause(
    "artefacts",
    "Artefacts of the export",
    "Export the real posts again as they were written, or treat both sides in the same way.",
)
LANGUAGE = Cause(
    "language",
    "Another language",
    "Name the language in the prompt and ask again when an answer is in another, or audit one language at "
    "a time with --language.",
)
COPYING = Cause(
    "copying",
    "Copied posts",
    "Ask again when a post repeats its message or an example in the prompt. Leave out of the audit any real "
    "posts that seeded the run.",
)
DRIFT = Cause(
    "drift",
    "Drift through the run",
    "Agents imitate what they have just read. Show them fewer simulated posts, repeat their persona in "
    "every prompt, or end the run before the change.",
)
ODD_RUN = Cause(
    "odd_run",
    "A run that stands out",
    "Compare that run’s prompt, model and settings with the others’. If only its seed differs, add runs and "
    "report their range, not one run.",
)
REPETITION = Cause(
    "repetition",
    "Repetition",
    "Give every post a prompt of its own, with a different person and message, and ask again when a post "
    "nearly repeats an earlier one or uses a stock phrase.",
)
THREADS = Cause(
    "threads",
    "The shape of threads",
    "Set the chances of opening a thread, answering its first post and answering a reply from the real "
    "threads, and let old threads drop out of the feed.",
)
ACTIVITY = Cause(
    "activity",
    "Who posts how much",
    "Draw each agent’s rate of posting from the real people’s numbers of posts, and let agents join and "
    "leave during the run.",
)
NETWORK = Cause(
    "network",
    "Who answers whom",
    "Set the feed so that an agent answers the replies to its own posts, itself and other groups as often "
    "as real people do.",
)
TIMING = Cause(
    "timing",
    "When people post",
    "Draw the times of new threads and the delays of replies from the real ones. If the times are the "
    "computer’s and not simulated, give --time none.",
)
GROUPS = Cause(
    "groups",
    "The mix of groups",
    "Give each group its real share of the agents and of the turns, and see whether one group’s answers "
    "fail more often.",
)
RELEVANCE = Cause(
    "relevance",
    "Replies miss their message",
    "Check that each reply is stored under the message that its agent saw, and put that message last in the "
    "prompt.",
)
ECHO = Cause(
    "relevance",
    "Replies echo their message",
    "Tell the agents not to restate or sum up what they answer, and show them real messages with their "
    "replies.",
)
SUBJECTS = Cause(
    "subjects",
    "Other subjects",
    "Start threads or prompts from real posts or headlines, drawn in the real subjects’ shares, and do not "
    "leave the subject to the model.",
)
OPINIONS = Cause(
    "opinions",
    "Other views",
    "Give each agent a position, drawn in the real shares. State it in every prompt, and say that the agent "
    "may keep it and disagree.",
)
CARICATURE = Cause(
    "caricature",
    "Distorted groups",
    "Describe each agent by a few real posts of one person, and not by the label of a group.",
)
VOICES = Cause(
    "voices",
    "Agents lack their person’s voice",
    "Put several of the person’s own posts into each prompt, or fine-tune on them. Check that each agent is "
    "matched to the right person.",
)
OWN_MEASURE = Cause(
    "measure",
    "One of your own measures",
    "Give each agent a real person’s value of it, and show it real posts that have that value.",
)
LENGTH = Cause(
    "length",
    "Length",
    "For each post, draw a length from the real posts and ask for that many words; or write several drafts "
    "and keep the nearest. Do not cut posts off.",
)
TONE = Cause(
    "tone",
    "Tone",
    "For each post, draw a real post and ask for its mood, so that kind and harsh posts come as often "
    "as among people. Take any call for one mood out of the prompt.",
)
CONVENTIONS = Cause(
    "conventions",
    "Hashtags, mentions, links and emoji",
    "Decide by lot, at the real rates, whether a post has a hashtag, mention, link or emoji, and say so in "
    "its prompt.",
)
TYPING = Cause(
    "typing",
    "Typing",
    "Show each agent real posts as they were typed, and ask it to type like them. Take any rule on how "
    "neatly to write out of the prompt.",
)
WORDING = Cause(
    "wording",
    "Wording",
    "Put a few real posts into each prompt, or fine-tune on real posts. Write several drafts, and keep "
    "those most like real ones, as ringtrue select does.",
)
OTHER = Cause("other", "", "See which statistics are off in its table, and set those from the real posts.")

PIPELINE = FAILED, ARTEFACTS, EXPORT, LANGUAGE, COPYING
COLLAPSE = DRIFT, ODD_RUN, REPETITION
SOCIETY = THREADS, ACTIVITY, NETWORK, TIMING, GROUPS
CONTENT = RELEVANCE, ECHO, SUBJECTS, OPINIONS, CARICATURE, VOICES, OWN_MEASURE, OTHER
STYLE = LENGTH, TONE, CONVENTIONS, TYPING, WORDING
CAUSES = *PIPELINE, *COLLAPSE, *SOCIETY, *CONTENT, *STYLE
