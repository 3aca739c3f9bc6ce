"""Carry out the first finding's advice on the posts of three real simulations, and audit them again.

python benchmarks/advice.py DATA_FOLDER

None of them can be run again here, so each step does to the stored posts what the advice would have done.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import ringtrue
from ringtrue.measures.copies import RUN_WORDS
from ringtrue.measures.near_copies import near_copies
from ringtrue.posts.text.language import words

_SHARED, _STOCK = 0.3, 0.045  # of a post's runs of words; of the posts


def _ends(text):
    own = words(text)
    return [(end, *part) for size in (1, 2, 3) for end, part in (("start", own[:size]), ("end", own[-size:]))]


def without_repeats(posts, real):
    """Refuse a post that nearly repeats an earlier one, or uses a stock phrase. None replaces it."""
    texts, usual = posts["text"].to_list(), Counter(end for text in real["text"] for end in _ends(text))
    copies, seen, kept = near_copies(texts), set(), np.zeros(len(texts), dtype=bool)
    for row, own in enumerate(map(words, texts)):
        runs = [tuple(own[start : start + RUN_WORDS]) for start in range(max(len(own) - RUN_WORDS + 1, 1))]
        if not (kept[copies[[row]].indices].any() or np.mean([each in seen for each in runs]) > _SHARED):
            kept[row] = True
            seen.update(runs)
    posts = posts.filter(kept)
    while True:  # as some phrases go, others take a larger share
        used = Counter(end for text in posts["text"] for end in _ends(text))
        shares = {end: count / len(posts) for end, count in used.items()}
        if not (stock := {end for end in used if shares[end] > max(_STOCK, 4 * usual[end] / len(real))}):
            return posts
        posts = posts.filter(pl.Series([stock.isdisjoint(_ends(text)) for text in posts["text"]]))


def with_spaces(posts, real):
    """Put back the space that the simulator took from after each full stop."""
    texts = pl.selectors.by_name("text", "parent_text")
    return posts.with_columns(texts.str.replace_all(r"([.!?])(\p{Lu})", "$1 $2"))


def simulations(data):
    def read(name, **options):
        return ringtrue.read(data / name, quiet=True, **options)

    pairs = pl.read_csv(data / "paired/empathy.csv", infer_schema=False)
    human, gpt = (
        pairs.select(text=column, parent_text="speaker_uttr", pair="dialog_id")
        for column in ("response_human", "response_chatgpt")
    )
    yield "Utah", read("events/utah_observed.csv"), read("events/utah_synthetic.csv"), without_repeats
    yield "empathy", human, gpt, without_repeats
    yield "Y Social", read("threads/voat.csv", where="window=1"), read("threads/ysocial_run.csv"), with_spaces


def main(data):
    for name, real, made, mend in simulations(data):
        sources = {"before": made, "after": mend(made, real)}
        result = ringtrue.audit(real, sources, against="before", no_models=True, quiet=True)
        print(f"{name}, {mend.__name__}")
        for source, posts in sources.items():
            found = result.findings.filter(source=source)
            accuracy = result.detection.filter(source=source, event="all")["accuracy"][0]
            print(f"  {source}: {len(posts):,} posts, accuracy {accuracy:.3f}, {found['finding'].to_list()}")
            print(f"    {found['sentence'][0]}")
        print("  {outcome}: {sentence}".format(**result.progress.row(0, named=True)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
