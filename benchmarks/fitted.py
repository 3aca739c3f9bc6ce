"""Write the candidates of the recipe `fitted`, for `selection.py` to judge.

    python benchmarks/fitted.py DATA OUT [--corpus pool|ubuntu|forum] [--split thread] [--authors 25]
        [--ways fitted examples uncut cut] [--candidates 20]

Each way of writing gets a folder in OUT. `pool` keeps the messages and the reference of DATA/pool, whose own
candidates for the same messages go to OUT/given. The other corpora are the files of DATA/replies.
"""

import argparse
from pathlib import Path

import polars as pl

import ringtrue
from ringtrue.simulation import fitted

MODEL = "HuggingFaceTB/SmolLM2-135M"
EXAMPLES = {"recipe": "examples", "n_examples": 5}
WAYS = {
    "fitted": {"recipe": "fitted"},
    "examples": EXAMPLES,
    "uncut": EXAMPLES | {"temperature": 1.0, "top_p": 1.0, "top_k": 0},
    "cut": {"recipe": "fitted", "temperature": 0.8, "top_p": 0.9, "top_k": 50},
}


def table(path):
    return pl.read_csv(path, infer_schema=False)


def pool_replies(data):
    """The pool's true replies and its reference as one table, with the threads that they came from."""
    keys = ["author", "parent_text", "text"]
    threads = table(data / "replies/ubuntu.csv").rename({"reply_text": "text"}).unique(keys, keep="first")
    tested = table(data / "pool/observed.csv").rename({"pair": "id"}).with_columns(training=0)
    taught = table(data / "pool/reference.csv").with_columns(
        id=pl.format("r{}", pl.int_range(pl.len())), training=1
    )
    both = pl.concat([tested, taught], how="diagonal")
    return both.join(threads.select(*keys, "thread_id"), on=keys, how="left", maintain_order="left")


def write(folder, candidates, result):
    folder.mkdir(exist_ok=True)
    candidates.write_csv(folder / "candidates.csv")
    result.observed.write_csv(folder / "observed.csv")
    result.reference.write_csv(folder / "reference.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--corpus", choices=["pool", "ubuntu", "forum"], default="pool")
    parser.add_argument("--split", choices=["random", "thread"], default="random")
    parser.add_argument("--authors", type=int)
    parser.add_argument("--messages", type=int, default=20, help="of each author, at most")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=["fitted"])
    parser.add_argument("--candidates", type=int, default=20)
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--no-leaning", action="store_true", help="needs an OUT of its own")
    given = parser.parse_args()
    if given.no_leaning:
        fitted._STRENGTHS = (0.0,)
    is_given = given.corpus == "pool" and given.split == "random"
    for way in given.ways:
        result = ringtrue.simulate(
            pool_replies(given.data)
            if given.corpus == "pool"
            else given.data / f"replies/{given.corpus}.csv",
            model=MODEL,
            split="given" if is_given else given.split,
            n_authors=given.authors,
            n_replies=given.messages,
            n_candidates=given.candidates,
            platform="forum" if given.corpus == "forum" else "chat",
            max_new_tokens=96 if given.corpus == "forum" else 64,
            dtype=given.dtype,
            out=given.out / "run",  # one folder, so that all ways share one adapter
            **WAYS[way],
        )
        print(result)
        write(given.out / way, result.candidates, result)
    if is_given:
        candidates = table(given.data / "pool/candidates.csv").join(result.observed, on="pair", how="semi")
        write(given.out / "given", candidates, result)


if __name__ == "__main__":
    main()
