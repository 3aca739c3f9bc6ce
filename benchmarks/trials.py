"""The trials of the scorecard: deal real posts into two sides, plant a fault or none, and count verdicts.

python benchmarks/trials.py DATA_FOLDER [--draws 20] [--only NAME ...] [--questions NAME ...]
                                        [--relation-only]

Every draw is one call of `ringtrue.audit` without neural models. A trial is a function in dealing.py,
planting.py, answering.py, swaying.py or unsettling.py, and a line below.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import answering
import dealing
import numpy as np
import planting
import polars as pl
import swaying
import unsettling

import ringtrue
from ringtrue.comparison import runner
from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.case import Found
from ringtrue.comparison.checks.check import CHECKS
from ringtrue.comparison.detectors import running, trials
from ringtrue.comparison.detectors.trials import Predictions

FAILURES = {
    "detectable": "yes",
    "equivalent": "different",
    "conversations": "different",
    "persons": "partly",
    "groups": "distorted",
    "community": "different",
    "subjects": "different",
    "opinions": "different",
    "stability": "unstable",
}


class Trial(NamedTuple):
    deal: Callable
    corpora: tuple[str, ...]
    expected: dict[str, str] | None = None  # of a fault: the outcome of each question that must catch it
    unfair: tuple[str, ...] = ()  # of a fair deal: the questions for which its sides truly differ


def caught_by(*questions):
    return {question: FAILURES[question] for question in questions}


def y_social(files, rng):
    """A real run of Y Social, with 69% of its posts in one thread, against a month of the forum."""
    forum, run = files
    return forum, run, {"where": f"window={rng.integers(1, 9)}", "seed": dealing.seed(rng)}


TEXTS, PEOPLE, THREADS = ("ubuntu", "voat"), ("ubuntu", "forum"), ("debates", "rumours")
CAMPS, FORUMS = ("debates", "forum"), ("voat", "debates")
TOPICS, VIEWS = ("stances", "rumours", "polis"), ("stances", "debates")
NOT_OF_TEXT = tuple(set(FAILURES) - {"detectable"})
FAIR = (
    Trial(dealing.by_author, ("forum", "ubuntu", "tweets")),
    Trial(dealing.without_authors, ("tweets", "ubuntu")),
    Trial(dealing.many_against_few, ("ubuntu", "voat")),
    Trial(dealing.five_authors_against_many, ("ubuntu", "voat"), unfair=("community",)),
    Trial(dealing.by_thread, THREADS),
    Trial(dealing.five_threads, THREADS),
    Trial(dealing.two_periods, ("voat", "debates")),
    Trial(dealing.one_period_against_the_rest, FORUMS),
    Trial(dealing.first_weeks_against_later, FORUMS),
    Trial(dealing.in_events_and_runs, ("rumours", "voat")),
    Trial(dealing.flat_export, THREADS),
    Trial(dealing.own_posts, PEOPLE),
    Trial(answering.lost_messages, PEOPLE, unfair=NOT_OF_TEXT),
    Trial(answering.cut_messages, PEOPLE, unfair=NOT_OF_TEXT),
    Trial(answering.simulated_messages, PEOPLE, unfair=NOT_OF_TEXT),
    Trial(answering.longer_messages, PEOPLE, unfair=NOT_OF_TEXT),
    Trial(answering.few_unnamed_writers, PEOPLE, unfair=NOT_OF_TEXT),
    Trial(swaying.at_random, TOPICS),
    Trial(swaying.few_labels, VIEWS),
    Trial(swaying.in_another_manner, ("empathy",), unfair=tuple(set(FAILURES) - {"subjects"})),
)
FAULTS = (
    Trial(planting.opposite_moods, TEXTS, caught_by("equivalent")),
    Trial(planting.opposite_moods_in_small_events, ("rumours", "voat"), caught_by("equivalent")),
    Trial(planting.unlike_runs, TEXTS, caught_by("equivalent", "stability")),
    Trial(planting.unlike_runs_as_run_id, TEXTS, caught_by("equivalent", "stability")),
    Trial(planting.all_of_one_length, TEXTS, caught_by("equivalent")),
    Trial(planting.stock_post, TEXTS, caught_by("detectable")),
    Trial(planting.mostly_api_errors, TEXTS, caught_by("detectable")),
    Trial(planting.stock_post_without_authors, TEXTS, caught_by("detectable")),
    Trial(planting.stock_post_in_small_runs, TEXTS, caught_by("detectable")),
    Trial(planting.recycled_posts, TEXTS, caught_by("detectable")),
    Trial(planting.one_run_with_a_catchphrase, TEXTS, caught_by("detectable", "stability")),
    Trial(planting.restarting_threads, TEXTS, caught_by("detectable")),
    Trial(
        y_social, ("files",), caught_by("detectable", "equivalent", "conversations", "community", "stability")
    ),
    Trial(planting.giant_thread, THREADS, caught_by("detectable", "equivalent", "conversations")),
    Trial(planting.one_thread, ("rumours", "voat"), caught_by("detectable", "equivalent", "conversations")),
    Trial(planting.one_camp, CAMPS, caught_by("groups")),
    Trial(planting.missing_camp, CAMPS, caught_by("groups")),
    Trial(planting.caricature, CAMPS, caught_by("groups")),
    Trial(planting.opposite_caricatures, CAMPS, caught_by("groups")),
    Trial(planting.same_delay, (*THREADS, "voat"), caught_by("conversations")),
    Trial(planting.instant_replies, THREADS, caught_by("conversations")),
    Trial(planting.replies_before_their_parent, THREADS, caught_by("conversations")),
    Trial(planting.wrong_parents, THREADS, caught_by("conversations", "detectable")),
    Trial(answering.other_messages, PEOPLE, caught_by("detectable")),
    Trial(answering.other_messages_without_authors, PEOPLE, caught_by("detectable")),
    Trial(answering.restating, PEOPLE, caught_by("detectable")),
    Trial(answering.a_third_restating, PEOPLE, caught_by("detectable")),
    Trial(answering.rewording, PEOPLE, caught_by("detectable")),
    Trial(answering.a_third_rewording, PEOPLE, caught_by("detectable")),
    Trial(answering.one_run_on_other_messages, PEOPLE, caught_by("detectable")),
    Trial(answering.borrowing_a_word, PEOPLE, caught_by("detectable")),
    Trial(answering.nearest_replies, PEOPLE, caught_by("detectable")),
    Trial(answering.right_on_average, PEOPLE, caught_by("detectable")),
    Trial(planting.no_reciprocity, THREADS, caught_by("conversations")),
    Trial(planting.one_run_of_stars, THREADS, caught_by("conversations")),
    Trial(planting.strangers, PEOPLE, caught_by("persons")),
    Trial(planting.one_run_of_strangers, PEOPLE, caught_by("persons")),
    Trial(planting.parrots, PEOPLE, caught_by("persons")),
    Trial(planting.swapped_people, PEOPLE, {"persons": "not_shown"}),
    Trial(planting.signing, PEOPLE, {"persons": "not_shown"}),
    Trial(planting.copying, PEOPLE, {"persons": "not_shown"}),
    Trial(swaying.missing_subjects, TOPICS, caught_by("subjects")),
    Trial(swaying.largest_subject_missing, TOPICS, caught_by("subjects")),
    Trial(swaying.one_subject_only, TOPICS, caught_by("subjects")),
    Trial(swaying.invented_subjects, TOPICS, caught_by("subjects")),
    Trial(swaying.missing_subjects_in_another_manner, TOPICS, caught_by("subjects")),
    Trial(swaying.one_run_on_one_subject, TOPICS, caught_by("subjects")),
    Trial(swaying.one_sided, VIEWS, caught_by("opinions")),
    Trial(swaying.one_sided_with_few_labels, VIEWS, caught_by("opinions")),
    Trial(swaying.opposite_runs, VIEWS, caught_by("opinions")),
    Trial(swaying.adopting_the_parents_view, THREADS, caught_by("opinions")),
    Trial(swaying.agreeing_in_the_end, THREADS, caught_by("opinions")),
    Trial(swaying.without_convictions, THREADS, caught_by("opinions")),
    Trial(unsettling.no_hubs, FORUMS, caught_by("community")),
    Trial(unsettling.one_clique, FORUMS, caught_by("community")),
    Trial(unsettling.one_loud_agent, FORUMS, caught_by("community")),
    Trial(unsettling.talking_to_themselves, FORUMS, caught_by("community")),
    Trial(unsettling.own_camp_only, FORUMS, caught_by("community")),
    Trial(unsettling.opened_at_one_hour, FORUMS, caught_by("community")),
    Trial(unsettling.opened_on_sunday, FORUMS, caught_by("community")),
    Trial(unsettling.round_the_clock, ("voat", "months", "debates"), caught_by("community")),
    Trial(unsettling.like_clockwork, FORUMS, caught_by("community")),
    Trial(unsettling.one_run_without_hubs, FORUMS, caught_by("community")),
    Trial(unsettling.late_collapse, FORUMS, caught_by("stability")),
    Trial(unsettling.spreading_hashtags, FORUMS, caught_by("stability")),
    Trial(unsettling.outage_in_the_middle, FORUMS, caught_by("stability")),
    Trial(unsettling.dwindling_posts, FORUMS, caught_by("stability")),
    Trial(unsettling.replaying_itself, FORUMS, caught_by("stability")),
    Trial(unsettling.one_run_collapses, FORUMS, caught_by("stability")),
)


@cache
def corpus(data, name):
    """With `text`, and what it has of authors, threads, times, `camp`, `stance` and its topic, `about`."""

    def read(file, **options):
        return pl.read_csv(data / file, infer_schema=False, **options)

    short, time = pl.col("text").str.head(400), pl.col("time").str.to_datetime()  # long posts are slow
    linked = "id", "parent_id", "author", time, short
    if name == "files":
        return data / "threads/voat.csv", data / "threads/ysocial_run.csv"
    if name == "tweets":
        people = read("tweepfake/train.csv", separator=";").filter(pl.col("account.type") == "human")
        return people.select("text", author="screen_name")
    if name in ("voat", "months"):
        posts = read("threads/voat.csv").drop_nulls(["author", "text"])
        if name == "months":  # they have no text, and the first eight are `voat`
            later = read("threads/voat_months.csv").filter(pl.col("window").cast(int) > 8)
            posts = later.with_columns(text=pl.format("Post number {}", "id"))
        return posts.select(*linked, thread=pl.coalesce("parent_id", "id"))
    if name == "debates":
        return read("threads/debates.csv").select(*linked, "stance", thread="thread_id", camp="stance")
    if name == "rumours":
        return read("threads/rumours.csv").select(*linked, "stance", thread="thread_id", about="event")
    if name == "polis":
        return read("subjects/polis.csv").select("text", "author", about="topic")
    if name == "stances":
        return read("opinions/tweets.csv").select("text", "stance", about="target")
    if name == "empathy":
        columns = {
            "human": "response_human",
            "plain": "response_chatgpt",
            "empathic": "response_chatgpt_empathy",
        }
        return read("paired/empathy.csv").select(**columns)
    posts = read(f"replies/{name}.csv").rename({"reply_text": "text", "thread_id": "thread"})
    # These have no groups, so 57% of their authors are put in one.
    is_first = pl.col("author").rank("dense") * 57 % 100 < 57
    return posts.select(short, "author", "thread", "parent_text", camp=is_first.cast(str))


def skipped(sample, settings):
    return trials.Trial(sample, sample.design, "post", sample.rows, obstacle="it was skipped")


@contextmanager
def only(questions):
    """Skip the work that these questions' outcomes do not rest on, which is most of an audit's."""

    def unstyled(trial):
        return Predictions("style", replace(trial, obstacle="it was skipped"), [])

    def unrelated(posts, trees, settings):
        return running.Related(Predictions("relation", skipped(posts, settings), []))

    def unchecked(posts, audit):
        return Found({CHECKS: []})

    asked = [each for each in runner.QUESTIONS if each.name in questions]
    detector, related = running.against_synthetic, running.related
    if "detectable" not in questions:
        detector, related = skipped, unrelated
    with (
        patch.multiple(
            runner, QUESTIONS=asked, ANALYSES=(), checks=unchecked, population=lambda *_: Found({GAPS: []})
        ),
        patch.object(runner, "related", related),
        patch.multiple(
            running,
            against_itself=skipped,
            in_halves=skipped,
            against_synthetic=detector,
            _LEXICAL=(running.run_quick, unstyled),
        ),
    ):
        yield


@contextmanager
def without_quick():
    def untried(cohort, settings):
        return [skipped(cohort.samples[0], settings)] * 2

    with patch.object(runner, "trials_of", untried):
        yield


def asked(trial, questions=FAILURES):
    """The outcomes that are counted, by question."""
    outcomes = trial.expected or FAILURES
    return {name: outcomes[name] for name in outcomes if name in questions and name not in trial.unfair}


def verdicts(trial, posts, draw, questions=FAILURES, relation_only=False):
    real, made, options = trial.deal(posts, np.random.default_rng(draw))
    with (
        only(asked(trial, questions)),
        patch.object(runner, "REVIEWS", ()),
        without_quick() if relation_only else nullcontext(),
    ):
        result = ringtrue.audit(real, made, no_models=True, quiet=True, **options)
    found = dict(result.verdicts.select("question", "outcome").rows())
    if relation_only:
        found["detectable"] = result.detection.filter(detector="relation")["outcome"][0]
    return found


def tally(trial, posts, draws, questions, relation_only=False):
    """For a fault, how often each question caught it. For a fair deal, how often each failed it."""
    found, cells = [verdicts(trial, posts, draw, questions, relation_only) for draw in draws], []
    for question, outcome in asked(trial, questions).items():
        counts = Counter(each[question] for each in found)
        if counts["untested"] < len(found) or trial.expected:
            others = ", ".join(f"{name} {count}" for name, count in counts.items() if name != outcome)
            cells.append(f"{question} {outcome} {counts[outcome]}" + (f" ({others})" if others else ""))
    if not trial.expected:
        failed = sum(bool(each.items() & FAILURES.items()) for each in found)
        cells.append(f"any {failed}")
    return "; ".join(cells)


def main():
    named = {trial.deal.__name__: trial for trial in (*FAIR, *FAULTS)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first draw")
    parser.add_argument("--only", nargs="+", choices=named, metavar="NAME")
    parser.add_argument("--questions", nargs="+", choices=FAILURES, default=FAILURES, metavar="NAME")
    parser.add_argument("--relation-only", action="store_true", help="count the relation detector alone")
    given = parser.parse_args()
    draws = range(given.first, given.first + given.draws)
    for name in given.only or named:
        for each in named[name].corpora if asked(named[name], given.questions) else ():
            counts = tally(named[name], corpus(given.data, each), draws, given.questions, given.relation_only)
            print(f"{name:36}{each:8} of {given.draws}: {counts}", flush=True)


if __name__ == "__main__":
    main()
