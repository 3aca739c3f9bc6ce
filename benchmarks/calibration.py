"""False alarms, coverage and power on halves of real people, split by author.

python benchmarks/calibration.py DATA_FOLDER [--splits 200] [--only tests|equivalence|detector]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import ringtrue
from ringtrue.comparison.allowances import Allowance
from ringtrue.comparison.closeness import closeness
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.corpus.sides import Comparison, Corpus
from ringtrue.comparison.detectors.accuracy import accuracy_difference, detection
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.quick import QuickDetector
from ringtrue.comparison.detectors.running import run_quick
from ringtrue.comparison.detectors.trials import Predictions, against_synthetic
from ringtrue.comparison.reviews.changes import Rivals, accuracy_change, outcome_of
from ringtrue.comparison.statistic import level_of_posts
from ringtrue.core.settings import DEFAULT_MARGIN, AuditSettings
from ringtrue.measures.measuring import measure
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import mean_difference, variance_ratio
from ringtrue.stats.shape import Distributions
from ringtrue.stats.significance import mann_whitney

PAPER_MEASURES = ("word_count", "uppercase_ratio", "punctuation_ratio")


def corpus_of(posts):
    """All posts as observed ones, to be dealt out to the sides later."""
    aligned = align(posts, posts.head(1).with_columns(source=pl.lit("s")), origins=("", ""), seed=0)
    return Corpus((posts := aligned.posts.filter(side=0)), ["s"], [], measure(posts))


def deal(corpus, first, second):
    side = np.zeros(corpus.posts.height, dtype=int)
    side[second] = 1
    dealt = replace(corpus, posts=corpus.posts.with_columns(side=side))
    return Comparison(dealt, "s", np.r_[first, second])


def halves(people, rng):
    return np.concatenate(people[::2]), np.concatenate(people[1::2])


def five_a_side(people, rng):
    return np.concatenate(people[:5]), np.concatenate(people[5:10])


def five_against_many(people, rng):
    return np.concatenate(people[:5]), np.concatenate(people[5:])


def one_dominant(people, rng):
    """One author wrote half of one side."""
    others = np.concatenate(people[1 : len(people) // 2])
    first = np.r_[people[0], rng.choice(others, len(people[0]), replace=False)]
    return first, np.concatenate(people[len(people) // 2 :])


def shuffled_authors(corpus, rng):
    codes = corpus.column("author_code")
    return [np.flatnonzero(codes == code) for code in rng.permutation(np.unique(codes))]


def test_rates(corpus, scheme, splits, rng):
    """Every null hypothesis is true here. Shares are of the tests that were made."""
    seen, ratios = defaultdict(list), defaultdict(list)
    for _ in range(splits):
        comparison = deal(corpus, *scheme(shuffled_authors(corpus, rng), rng))
        design = comparison.design
        for name in corpus.measures:
            values = comparison.values(name)
            if np.ptp(values) == 0:
                continue
            p, ratio = mean_difference(design, values).p_value.item(), variance_ratio(design, values)
            seen["no interval given"].append(np.isnan(p))
            if not np.isnan(p):
                seen["gap tests below 0.05"].append(p < 0.05)
            if not np.isnan(ratio.low):
                seen["variance ratio covered"].append(ratio.low <= 1 <= ratio.high)
                ratios[name].append(seen["variance ratio covered"][-1])
            if name in PAPER_MEASURES:
                seen["Mann-Whitney below 0.05"].append(mann_whitney(Distributions.of(design, values)) < 0.05)
        topics = mean_difference(design, corpus.measured.lexical.topics(comparison.rows))
        seen["topic tests below 0.05"] += list(topics.p_value[~np.isnan(topics.margin)] < 0.05)
    rates = {name: np.mean(values) for name, values in seen.items()}
    worst = min(ratios, key=lambda name: np.mean(ratios[name]))
    rates[f"least, for {worst}"] = np.mean(ratios[worst])
    return rates | {"difference covered": 1 - rates["gap tests below 0.05"]}


def power(corpus, splits, rng):
    found = []
    design = Design(np.arange(2000) >= 1000, np.zeros(2000, dtype=int))
    for _ in range(splits):
        rows = rng.choice(corpus.posts.height, 2000, replace=False)
        for name in (*PAPER_MEASURES, "sentiment"):
            everyone = corpus.values(name, np.arange(corpus.posts.height))
            found.append(
                mean_difference(design, everyone[rows] + 0.2 * everyone.std() * design.synthetic).p_value
                < 0.05
            )
    return {"planted 0.2 SD found": np.mean(found)}


def judged(comparison, values):
    gap = level_of_posts(comparison, values, AuditSettings())
    return closeness(comparison.design, values, gap, DEFAULT_MARGIN, has_spread=False, unknown=Allowance())


def rates_of(seen):
    worst = max(seen, key=lambda name: np.mean(seen[name]))
    return {
        "all measures": np.mean(np.concatenate(list(seen.values()))),
        f"most, {worst}": np.mean(seen[worst]),
    }


def at_the_margin(corpus, splits, rng):
    """How often a true gap of just the margin, up or down, passes as equivalent."""
    seen, everyone = defaultdict(list), np.arange(corpus.posts.height)
    for split in range(splits):
        comparison = deal(corpus, *halves(shuffled_authors(corpus, rng), rng))
        for name in corpus.measures:
            shift = (-1) ** split * DEFAULT_MARGIN * corpus.values(name, everyone).std()
            outcome = judged(comparison, comparison.values(name) + shift * comparison.design.synthetic)[
                "outcome"
            ]
            if outcome != "untested":
                seen[name].append(outcome == "equivalent")
    return rates_of(seen)


def equally_good(corpus, splits, rng):
    """How often one of two sources is closer or farther. Their true gaps are 0, equal, or opposite."""
    seen, everyone = defaultdict(list), np.arange(corpus.posts.height)
    for _ in range(splits):
        people = shuffled_authors(corpus, rng)
        real, before, after = (np.concatenate(people[start::3]) for start in range(3))
        comparison = deal(corpus, real, np.r_[before, after])
        is_after = np.isin(comparison.rows, after)
        rivals, is_before = Rivals(comparison, is_after), comparison.design.synthetic & ~is_after
        for name in corpus.measures:
            for gaps in ((0, 0), (0.5, 0.5), (-0.5, 0.5)):
                shifts = corpus.values(name, everyone).std() * (gaps[0] * is_before + gaps[1] * is_after)
                outcome = rivals.gap_change(comparison.values(name) + shifts)["outcome"]
                if outcome != "untested":
                    seen[f"gaps of {gaps[0]} and {gaps[1]}"].append(outcome != "undecided")
    return {name: np.mean(values) for name, values in seen.items()}


def equally_detectable(data, splits, rng):
    """The same for accuracy: GPT-4's two replies to each of 200 messages, dealt to two sources by a coin."""
    rows, moved = pl.read_csv(data / "paired/empathy.csv"), []
    for seed in range(splits):
        own = rows.sample(200, seed=seed)
        texts = rng.permuted(own.select("response_chatgpt", "response_chatgpt_empathy").to_numpy(), axis=1)
        # Six words, or the detector would be right nearly always.
        real, *made = (
            pl.DataFrame({"text": [" ".join(text.split()[:6]) for text in side], "pair": own["dialog_id"]})
            for side in (own["response_human"], *texts.T)
        )
        made = pl.concat(
            side.with_columns(source=pl.lit(name)) for name, side in zip("ab", made, strict=True)
        )
        aligned, settings = align(real, made, origins=("", ""), seed=seed), AuditSettings(seed=seed)
        corpus = Corpus(aligned.posts, aligned.sources, []).measure()
        samples = cohorts(list(map(corpus.comparison, "ab")), settings.sample)[0].samples
        outcomes = [run_quick(against_synthetic(one, settings)) for one in samples]
        accuracies = [detection(one, "synthetic", "")[0]["accuracy"] for one in outcomes]
        moved.append(outcome_of(accuracy_change(*accuracies, accuracy_difference(*outcomes))) != "undecided")
    return {"closer or farther": np.mean(moved)}


def detector_coverage(posts, splits, rng, *, altered):
    """20 authors a side, 15 posts each. With a share of one side put in lower case, the truth is the
    trained detectors' accuracy on the posts of other authors; with none, it is 0.5."""
    marked = pl.Series(rng.random(posts.height) < altered)
    changed = posts.with_columns(pl.when(marked).then(pl.col("text").str.to_lowercase()).otherwise("text"))
    corpus = corpus_of(pl.concat([posts, changed]))
    n, covered, widths = corpus.posts.height // 2, [], []
    for seed in range(splits):
        people = [rows[rows < n] for rows in shuffled_authors(corpus, rng)]
        first, second = halves([rng.choice(rows, 15, replace=False) for rows in people[:40]], rng)
        trial = against_synthetic(deal(corpus, first, second + n), AuditSettings(seed=seed))
        others = rng.choice(np.concatenate(people[40:]), 500 if altered else 0, replace=False)
        rows = np.r_[trial.posts.rows, others, others + n]
        labels, fresh = rows >= n, np.arange(len(trial.groups), len(rows))
        detector = QuickDetector(corpus.texts(rows), corpus.matrix(corpus.measures, rows))
        groups = np.r_[trial.groups, np.zeros(len(fresh), dtype=int)]
        both = [
            detector.predict(Fold(f.train, np.r_[f.test, fresh], f.seed), labels, groups) for f in trial.folds
        ]
        tested = [p[: len(fold.test)] for p, fold in zip(both, trial.folds, strict=True)]
        truth = np.mean([(p[-len(fresh) :] > 0.5) == labels[fresh] for p in both]) if altered else 0.5
        row = detection(Predictions("quick", trial, tested), "synthetic", "s")[0]
        covered.append(row["accuracy_low"] <= truth <= row["accuracy_high"])
        widths.append((row["accuracy"], row["accuracy_high"] - row["accuracy_low"]))
    accuracy, width = np.mean(widths, axis=0)
    return {"accuracy covered": np.mean(covered), "mean accuracy": accuracy, "mean width": width}


def show(title, rates):
    print(title, *(f"  {name:36}{value:7.1%}" for name, value in rates.items()), sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument("--only", choices=["tests", "equivalence", "detector"])
    arguments = parser.parse_args()
    posts = ringtrue.read(arguments.data / "replies" / "forum.csv")
    if arguments.only in (None, "equivalence"):
        corpus, rng = corpus_of(posts), np.random.default_rng(2)
        for check in (at_the_margin, equally_good):
            show(check.__name__, check(corpus, arguments.splits, rng))
        show("equally_detectable", equally_detectable(arguments.data, arguments.splits // 2, rng))
    if arguments.only in (None, "tests"):
        corpus, rng = corpus_of(posts), np.random.default_rng(0)
        for scheme in (halves, five_a_side, five_against_many, one_dominant):
            show(scheme.__name__, test_rates(corpus, scheme, arguments.splits, rng))
        show("independent posts", power(corpus, arguments.splits, rng))
    if arguments.only in (None, "detector"):
        for altered in (0, 0.5):
            rates = detector_coverage(posts, arguments.splits, np.random.default_rng(1), altered=altered)
            show(f"detector, {altered:.0%} of one side in lower case", rates)


if __name__ == "__main__":
    main()
