"""Compare the paper protocol's sentiment with vaderSentiment, and its topics with empath, on real text.

    python benchmarks/agreement.py DATA

Takes every distinct cell of the CSV files under DATA, and every post and parent of the exports under
DATA/exports, both as written and as prepared. empath is slow, so it gets a sample. Exits 1 on a difference.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
import polars as pl
from empath import Empath
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import ringtrue
from ringtrue.measures.lexical import lexical_pass
from ringtrue.measures.topics import topic_names
from ringtrue.posts.text.prepare import prepare


def distinct_texts(data: Path) -> pl.Series:
    texts = set()
    for path in data.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file, delimiter=";" if path.parent.name == "tweepfake" else ",")
            texts.update(cell for row in rows for cell in row)
    for path in sorted(data.glob("exports/*/*")):
        try:
            posts = ringtrue.read(path, quiet=True)
        except ringtrue.InputError as error:
            print(f"Left out: {error}")
        else:
            texts.update(posts["text"], posts["parent_text"].drop_nulls())
    written = pl.Series(list(texts))
    return pl.concat([written, prepare(written)["prepared"].alias("")]).unique().sort()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    texts = distinct_texts(parser.parse_args().data)
    ours = lexical_pass(
        texts, pl.zeros(len(texts), eager=True), topic_tokens="package", sentiment_text="as_typed"
    )

    analyzer = SentimentIntensityAnalyzer()
    theirs = np.array([analyzer.polarity_scores(text)["compound"] for text in texts])
    sentiment = np.abs(ours.values["sentiment"].to_numpy() - theirs).max()
    print(f"Sentiment, {len(texts):,} texts: largest difference {sentiment:g}")

    lexicon = Empath()
    rows = np.random.default_rng(0).permutation(np.flatnonzero(ours.values["word_count"] > 1))[:2000]
    scores = [lexicon.analyze(text, normalize=True) for text in texts.gather(rows)]
    theirs = np.array([[rates[name] for name in topic_names()] for rates in scores])
    topics = np.abs(ours.topics(rows).toarray() - theirs).max()
    print(f"Topics, {len(rows):,} texts: largest difference {topics:g}")
    sys.exit(int(sentiment > 1e-4 or topics > 0))


if __name__ == "__main__":
    main()
