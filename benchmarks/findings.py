"""The trials of the findings: a planted fault should be named among the first three, and a fair deal by none.

python benchmarks/findings.py DATA_FOLDER [--draws 20] [--only NAME ...]

The deals are those of trials.py. A trial's draws go to its corpora in turn. A fair deal is asked every
question. To save time, a fault is not asked those whose findings would all rank after its own, and meets
only the relation detector: the others give `wording`, which ranks last.
"""

import argparse
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import trials

import ringtrue
from ringtrue.comparison import runner
from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.causes import CAUSES
from ringtrue.comparison.checks.check import CHECKS
from ringtrue.comparison.detectors import running

# The faults by their cause. A fault that truly has two is under both, and either counts.
_FAULTS = {
    "failed_generations": "mostly_api_errors outage_in_the_middle",
    "artefacts": "restarting_threads",
    "copying": "parrots copying restating a_third_restating right_on_average",
    "drift": "late_collapse spreading_hashtags dwindling_posts replaying_itself one_run_collapses y_social",
    "odd_run": "unlike_runs unlike_runs_as_run_id one_run_with_a_catchphrase",
    "repetition": "stock_post stock_post_without_authors stock_post_in_small_runs recycled_posts",
    "threads": "giant_thread one_thread one_run_of_stars",
    "activity": "no_hubs one_clique one_loud_agent one_run_without_hubs no_reciprocity",
    "network": "talking_to_themselves own_camp_only no_reciprocity",
    "timing": (
        "same_delay instant_replies replies_before_their_parent opened_at_one_hour opened_on_sunday "
        "round_the_clock like_clockwork"
    ),
    "groups": "one_camp missing_camp",
    "relevance": (
        "wrong_parents other_messages other_messages_without_authors restating a_third_restating rewording "
        "a_third_rewording one_run_on_other_messages borrowing_a_word nearest_replies right_on_average"
    ),
    "subjects": (
        "missing_subjects largest_subject_missing one_subject_only invented_subjects "
        "missing_subjects_in_another_manner one_run_on_one_subject"
    ),
    "opinions": (
        "one_sided one_sided_with_few_labels opposite_runs adopting_the_parents_view agreeing_in_the_end "
        "without_convictions"
    ),
    "caricature": "caricature opposite_caricatures",
    "voices": "strangers one_run_of_strangers swapped_people signing",
    "length": "all_of_one_length",
    "tone": "opposite_moods opposite_moods_in_small_events",
}
_NAMES = list(dict.fromkeys(each.name for each in CAUSES))
# The first cause that each question can name, but for the repetition that the checks find too.
_FIRST = {
    "stability": "drift",
    "conversations": "threads",
    "community": "threads",
    "groups": "groups",
    "detectable": "relevance",
    "subjects": "subjects",
    "opinions": "opinions",
    "persons": "voices",
    "equivalent": "length",
}
FAIR = [trial for trial in trials.FAIR if not trial.unfair]


def causes(trial):
    return {cause for cause, names in _FAULTS.items() if trial.deal.__name__ in names.split()}


@contextmanager
def asking(questions):
    """Skip the other questions, and the tables and baselines that no finding reads."""
    checks, population = runner.checks, runner.population
    gaps = {"population": population} if "equivalent" in questions else {}
    described = [each for each in runner.ANALYSES if {GAPS, CHECKS} & set(each.tables)]
    lexical = patch.object(running, "_LEXICAL", running._LEXICAL)  # findings read the style detector
    with trials.only(questions), lexical, patch.multiple(runner, checks=checks, ANALYSES=described, **gaps):
        yield


def rivals(trial):
    """The questions that can give this fault's finding, or one that ranks before it."""
    last = max((_NAMES.index(name) for name in causes(trial)), default=len(_NAMES))
    asked = {question for question, first in _FIRST.items() if _NAMES.index(first) <= last}
    return asked | set(trial.expected) - {"detectable"}


def findings(trial, posts, draw, every=False):
    real, made, options = trial.deal(posts, np.random.default_rng(draw))
    is_whole = every or not trial.expected
    with (
        asking(trials.FAILURES if is_whole else rivals(trial)),
        nullcontext() if is_whole else trials.without_quick(),
    ):
        return ringtrue.audit(real, made, no_models=True, quiet=True, **options).findings


def main():
    named = {trial.deal.__name__: trial for trial in (*FAIR, *trials.FAULTS)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first draw")
    parser.add_argument("--only", nargs="+", choices=named, metavar="NAME")
    parser.add_argument("--show", action="store_true", help="print each finding's sentence")
    parser.add_argument("--every", action="store_true", help="ask every question of a fault too")
    given = parser.parse_args()
    for name in given.only or named:
        trial, hits, lists = named[name], Counter(), Counter()
        for draw in range(given.first, given.first + given.draws):
            corpus = trial.corpora[draw % len(trial.corpora)]
            found = findings(trial, trials.corpus(given.data, corpus), draw, given.every)
            names = found["finding"].to_list()
            hits[corpus] += bool(causes(trial) & set(names[:3])) if trial.expected else not names
            lists[" ".join(names) or "none"] += 1
            for row in found.to_dicts() if given.show else ():
                print(f"    {corpus} {draw}, {row['finding']}: {row['sentence']}")
        by_corpus = ", ".join(f"{corpus} {count}" for corpus, count in hits.items())
        commonest = "; ".join(f"{each} {count}" for each, count in lists.most_common(5))
        print(f"{name:36}{hits.total():3} of {given.draws} ({by_corpus}): {commonest}", flush=True)


if __name__ == "__main__":
    main()
