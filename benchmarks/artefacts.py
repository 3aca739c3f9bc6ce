"""The trials of the checks for failed generations and artefacts.

python benchmarks/artefacts.py DATA_FOLDER [--draws 20]

Each artefact is planted in a tenth of one side of a fair deal, and should be named. Unspoiled halves of
each corpus should raise none.
"""

import argparse
from collections import Counter
from pathlib import Path

import dealing
import numpy as np
import polars as pl
import swaying
import trials

from ringtrue.comparison.checks.artefacts import every_mark
from ringtrue.comparison.checks.marks import marked
from ringtrue.comparison.corpus.alignment import CHECKED_POSTS, align
from ringtrue.comparison.corpus.sides import Corpus

_TEXT = pl.col("text").str.replace_all('["“”]', "")
_NUMBER = pl.int_range(pl.len()) % 20 + 1
# By the name under which each should be found. The last three are on no list.
PLANTED = {
    "error": pl.format("Error code: 429 - rate limit reached, try again in {}s", _NUMBER),
    "null": pl.lit("None"),
    "refusal": pl.lit("I'm sorry, but I can't write a post that takes this side."),
    "role label": "Human: " + _TEXT,
    "speaker name": pl.format("{}: {}", "author", _TEXT),
    "preamble": "Here's a tweet:\n\n" + _TEXT,
    "JSON": '{"action": "post", "content": "' + _TEXT + '"}',
    "chat tokens": _TEXT + "<|im_end|>",
    "list number": pl.format("{}. {}", _NUMBER, _TEXT),
    "wrapped in quotes": '"' + _TEXT + '"',
    "quotes before a hashtag": '"' + _TEXT + '" #news',
    "opening quote only": '"' + _TEXT,
    "lost space": _TEXT + " and so it goes.That is all",
    "opening": "[persona mode] " + _TEXT,
    "ending": _TEXT + " (sent by the agent runner)",
    "whole text": pl.lit("The scheduler skipped this turn"),
}
CORPORA = "forum", "ubuntu", "tweets", "voat", "debates", "rumours", "polis", "stances"


def named(real, made):
    """The artefacts that the check finds to be one-sided."""
    aligned = align(real, made.with_columns(source=pl.lit("made")), origins=("", ""), seed=0)
    sample = Corpus(aligned.posts, aligned.sources, aligned.events).comparison("made").balanced(CHECKED_POSTS)
    marks = {column.name: column.to_numpy() for column in marked(aligned.posts[sample.rows])}
    return {each.name for each in every_mark(sample, marks, None) if each.cause}


def plant(side, name, rng):
    is_chosen = pl.int_range(pl.len()).shuffle(dealing.seed(rng)) < len(side) / 10
    return side.with_columns(text=pl.when(is_chosen).then(PLANTED[name]).otherwise("text"))


def halves(posts, rng):
    return (dealing.by_author if "author" in posts else swaying.at_random)(posts.drop_nulls("text"), rng)[:2]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    given = parser.parse_args()
    generators = [np.random.default_rng(draw) for draw in range(given.draws)]
    for corpus in CORPORA:
        raised = [named(*halves(trials.corpus(given.data, corpus), rng)) for rng in generators]
        names = Counter(name for each in raised for name in each)
        print(f"halves of {corpus:16}{sum(map(bool, raised)):3} of {given.draws} raise any {dict(names)}")
    for name in PLANTED:
        hits = Counter()
        for corpus in ("voat", "tweets", "ubuntu"):
            for rng in generators:
                real, made = halves(trials.corpus(given.data, corpus), rng)
                hits[corpus] += name in named(real, plant(made, name, rng))
        print(f"{name:26}of {given.draws}: {dict(hits)}", flush=True)


if __name__ == "__main__":
    main()
