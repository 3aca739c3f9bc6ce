"""The open benchmark's judges and its table."""

import numpy as np
import polars as pl
import torch
from scipy.stats import bootstrap

import ringtrue
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.encoder import EncoderDetector
from ringtrue.core.progress import note
from ringtrue.core.schema import BLOCK
from ringtrue.core.settings import EMBEDDING_MODEL, QUICK, RELATION
from ringtrue.models.linear import multiplies_bfloat16
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation import heeding
from ringtrue.stats.accuracy import balanced_accuracy, credit, training_inflation
from ringtrue.stats.design import Design

BERT_SEEDS = 3
AIMED_AT = "†"
_DETECTORS = {QUICK: "Reply detector", RELATION: "Message detector"}
_QUESTIONS = ("detectable", "equivalent", "subjects", "persons")


def _prepared(texts):
    return prepare(texts)["prepared"].to_list()


def _figure(value, low, high):
    if value is None:
        return "untested"
    interval = "no interval" if low is None or np.isnan(low) else f"{low:.2f} to {high:.2f}"
    return f"{value:.2f} ({interval})".replace("-", "−")


def _cell(table, column, **where):
    if not len(rows := table.filter(event="all", **where)):
        return "untested"
    figure = _figure(*rows[column, f"{column}_low", f"{column}_high"].row(0))
    return figure + AIMED_AT if rows["optimised"][0] else figure


def leads(posts):
    """Each reply's part of an audit's `relevance`."""
    return heeding.leads(posts["text", "parent_text"].rows(), EMBEDDING_MODEL, "auto")


def relevance(observed, replies):
    """As a share of the true replies' own, with an interval from resampling the authors."""
    sides = [
        posts.select("author", lead=leads(posts)).group_by("author").agg(pl.sum("lead"), pl.len())
        for posts in (replies, observed)
    ]
    sums = sides[0].join(sides[1], on="author").sort("author").drop("author").to_numpy().T

    def share(lead, n, true_lead, true_n):
        return lead.sum() / n.sum() / (true_lead.sum() / true_n.sum())

    return share(*sums), *bootstrap(sums, share, paired=True, rng=0).confidence_interval


def audited(observed, replies, reference):
    """One row of the table."""
    result = ringtrue.audit(observed, replies, reference=reference, quiet=True)
    for lacking in result.record["not_measured"]:
        print(f"Not measured: {lacking['measure']}. {lacking['reason']}")
    answers = dict(result.verdicts.select("question", "outcome").rows())
    row = {
        title: _cell(result.detection, "accuracy", detector=name, comparison="synthetic")
        for name, title in _DETECTORS.items()
    }
    return row | {
        "Cosine": _cell(result.similarity, "median", comparison="human_vs_synthetic"),
        "`retained`": _cell(result.persons, "retained", statistic="attribution"),
        "`relevance`": _figure(*relevance(observed, replies)),
        **{f"`{name}`": answers[name].replace("_", " ") for name in _QUESTIONS},
    }


def fine_tuned(observed, replies, model):
    """Each seed tests on other blocks of authors, so that every post is tested once."""
    pairs = observed.join(replies.select("pair", made="text"), on="pair").sort("pair")
    detector = EncoderDetector([*_prepared(pairs["text"]), *_prepared(pairs["made"])], model, device="cpu")
    authors, blocks = (np.tile(pairs[name].rank("dense").cast(pl.Int64) - 1, 2) for name in ("author", BLOCK))
    design = Design(np.arange(len(authors)) >= len(pairs), np.zeros_like(authors), (authors,))
    probabilities = np.zeros(len(authors))
    tests = [blocks % BERT_SEEDS == seed for seed in range(BERT_SEEDS)]
    for seed, tested in enumerate(tests):
        fold = Fold(np.flatnonzero(~tested), np.flatnonzero(tested), seed)
        # A cache of rounded weights would outlive the optimiser's steps.
        with torch.autocast("cpu", enabled=multiplies_bfloat16(), cache_enabled=False):
            probabilities[tested] = detector.predict(fold, design.synthetic, authors)
        note(f"Seed {seed}: {credit(design, probabilities)[tested].mean():.3f} on {tested.sum()} posts.")
    credits = credit(design, probabilities)
    inflation = training_inflation(len(authors), np.mean([(~tested).sum() for tested in tests]))
    accuracy = balanced_accuracy(design, credits, inflation)
    seeds = ", ".join(f"{credits[tested].mean():.2f}" for tested in tests)
    return {"BERT": _figure(accuracy.value, accuracy.low, accuracy.high), "Its seeds": seeds}


def markdown(rows):
    """`rows` maps each entry's name to its cells."""
    titles = list(next(iter(rows.values())))
    lines = [["Replies", *titles], *([name, *row.values()] for name, row in rows.items())]
    head, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([head, "|---" * (1 + len(titles)) + "|", *body])
