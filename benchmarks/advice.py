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

_SHARED, _STOCK = 0.2, 0.02  # of a post's runs of words; of the posts so far


def without_repeats(posts):
    """Refuse a post that nearly repeats an earlier one, or uses a stock phrase. None replaces it."""
    texts = posts["text"].to_list()
    copies, seen, ends, kept = near_copies(texts), set(), Counter(), np.zeros(len(texts), dtype=bool)
    for row, own in enumerate(map(words, texts)):
        runs = [tuple(own[start : start + RUN_WORDS]) for start in range(max(len(own) - RUN_WORDS + 1, 1))]
        phrases = [("start", *own[: 1 + (len(own[0] if own else "") < 4)]), ("end", *own[-2:])]
        is_stock = any(ends[each] > max(_STOCK * kept.sum(), 1) for each in phrases)
        is_repeat = kept[copies[[row]].indices].any() or np.mean([each in seen for each in runs]) > _SHARED
        if not (is_stock or is_repeat):
            kept[row] = True
            seen.update(runs), ends.update(phrases)
    return posts.filter(kept)


def with_spaces(posts):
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
        sources = {"before": made, "after": mend(made)}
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
