"""Time the embedding and a classifier measure beside their usual tools, with an empty cache.

    python benchmarks/neural.py DATA

DATA holds events/utah_observed.csv. Our times include loading the model; the peers' do not.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sentence_transformers import SentenceTransformer
from transformers import pipeline

import ringtrue
from ringtrue.core.settings import EMBEDDING_MODEL
from ringtrue.measures.classifier import Classifier, classify
from ringtrue.measures.embedding import embed
from ringtrue.models.files import locate
from ringtrue.models.loading import pick_device
from ringtrue.posts.text.prepare import prepare

SENTIMENT = Classifier("positive", "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "POSITIVE")


def race(title, texts, ours, peer, clock):
    """Each side goes first on half of the posts."""
    for run in (ours, peer):
        run(["warming up"])
    seconds, values = {ours: 0.0, peer: 0.0}, {ours: [], peer: []}
    for half, order in ((texts[::2], (ours, peer)), (texts[1::2], (peer, ours))):
        for run in order:
            start = clock()
            values[run].extend(run(half))
            seconds[run] += clock() - start
    print(
        f"{title}, {len(texts)} posts: ringtrue {len(texts) / seconds[ours]:.1f} a second, "
        f"peer {len(texts) / seconds[peer]:.1f}, ratio {seconds[peer] / seconds[ours]:.2f}; "
        f"largest difference {np.abs(np.subtract(values[ours], values[peer])).max():.1e}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=4000, help="to embed; a tenth are classified")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    options = parser.parse_args()
    device, clock = pick_device(options.device), time.process_time if options.cpu_time else time.perf_counter
    posts = prepare(ringtrue.read(options.data / "events/utah_observed.csv", quiet=True)["text"])
    distinct = posts.filter(pl.col("dropped").is_null())["prepared"].unique().sort()
    texts = distinct.sample(min(options.posts, len(distinct)), shuffle=True, seed=0).to_list()

    encoder = SentenceTransformer(str(locate(EMBEDDING_MODEL).path), device=device)
    race(
        "Embedding against encode",
        texts,
        lambda some: embed(some, device=device).values,
        encoder.encode,
        clock,
    )

    classifier = pipeline("text-classification", str(locate(SENTIMENT.model).path), device=device)

    def piped(some):
        results = classifier(some, batch_size=20, truncation=True, top_k=None)
        return [entry["score"] for post in results for entry in post if entry["label"] == SENTIMENT.label]

    race(
        "Classifier against pipeline",
        texts[: options.posts // 10],
        lambda some: classify(some, SENTIMENT, device=device).values,
        piped,
        clock,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["RINGTRUE_CACHE"] = empty
        main()
