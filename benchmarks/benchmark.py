"""The open benchmark: simulate the people of some real chats, and print how real the replies look.

    python benchmarks/benchmark.py                 ringtrue's own recipes; run it again to resume
    python benchmarks/benchmark.py --quick         the same with a third of the people
    python benchmarks/benchmark.py --messages      only write the reference and the messages to answer
    python benchmarks/benchmark.py REPLIES ...     score your own files, which have `pair` and `text`

docs/benchmark.md has the protocol and the results.
"""

import argparse
import os
import sys
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import chats
import numpy as np
import polars as pl
import standings

import ringtrue
from ringtrue.core.files import atomic_path
from ringtrue.core.schema import BLOCK, OPTIMISED, REFERENCE, SELECTION
from ringtrue.core.settings import BERT
from ringtrue.core.table_files import write_posts
from ringtrue.core.words import listed
from ringtrue.models.linear import multiplies_bfloat16
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation.packing import TrainingText
from ringtrue.simulation.split import Reply

FOLDER = Path("ringtrue-benchmark")
MODEL = "HuggingFaceTB/SmolLM2-135M"
DTYPE = "bfloat16" if multiplies_bfloat16() else "float32"
PEOPLE = "The same people, in other chats"
QUICK = 8  # people
PROMPTING = {"platform": "chat", "max_new_tokens": 64}
# The slowest first, since two run at once.
RECIPES = {
    "fitted": ({"n_candidates": 10}, ("first", "population")),
    "examples": ({"n_candidates": 10, "n_examples": 5}, ("first", "population")),
    "baseline": ({"n_candidates": 2}, ("first",)),  # the second, in case the first is only a link
}


def posts_of(replies, part):
    """The judges' folds follow `block`, which is the same as a selection's."""
    posts = replies.filter(part=part).drop("part")
    if part == "reference":
        return posts
    posts = posts.with_columns(pair="id")
    return posts.join(
        ringtrue.select(posts, method="first", quiet=True)["pair", BLOCK], on="pair", maintain_order="left"
    )


def to_simulate(replies, part):
    """One table, as `simulate --split given` takes it."""
    wanted = replies.filter(pl.col("part").is_in(["reference", part]))
    return wanted.with_columns(training=pl.col("part") == "reference").drop("part")


def write_messages(replies, folder):
    tables = {"reference.csv": posts_of(replies, "reference")}
    for part in chats.PARTS:
        tables[f"{part}/messages.csv"] = posts_of(replies, part).drop("id", "text")
    for name, table in tables.items():
        with atomic_path(folder / name) as temporary:
            write_posts(table, temporary)


def simulate(recipe, replies, part, folder, model):
    """Each selection's file. `simulate` resumes message by message."""
    options, methods = RECIPES[recipe]
    run = ringtrue.simulate(
        to_simulate(replies, part),
        model=model,
        recipe=recipe,
        split="given",
        n_replies=chats.EACH[part],
        device="cpu",
        dtype=DTYPE,
        out=folder / "runs" / recipe,  # the parts share it, and so the adapter
        **PROMPTING | options,
    )
    files = {method: folder / part / f"{recipe}-{method}.csv" for method in methods}
    for method, file in files.items():
        reference = None if method == "first" else run.reference
        ringtrue.select(run.candidates, reference=reference, method=method, device="cpu", out=file)
    return {f"`{recipe}`, `{method}`": file for method, file in files.items()}


def own_entries(replies, part, folder, model, jobs):
    # One thread for each recipe, so that the number of cores changes no reply.
    os.environ["OMP_NUM_THREADS"] = "1"
    with get_context("spawn").Pool(jobs, maxtasksperchild=1) as pool:
        work = partial(simulate, replies=replies, part=part, folder=folder, model=model)
        done = pool.map(work, RECIPES, chunksize=1)
    return {name: file for files in reversed(done) for name, file in files.items()}


def read_entry(file, observed):
    """One reply to every message, since leaving out the hard ones would pay. All but the text is ours."""
    entry = ringtrue.read(file, quiet=True)
    if entry["pair"].null_count() == len(entry):
        raise ringtrue.InputError(f"{file} has no column `pair`. Copy it from messages.csv.")
    entry = entry.filter(prepare(entry["text"])["dropped"].is_null())
    given = entry.select(pl.col("pair").fill_null("(empty)"))
    faults = {
        "replies to messages that are not in this part": (
            given.join(observed, on="pair", how="anti"),
            "Check --part, and copy `pair` from its messages.csv.",
        ),
        "several replies to a message": (
            given.filter(given.is_duplicated()),
            "Keep one for each, as `ringtrue select` does.",
        ),
        "no usable reply to some messages": (
            observed.join(given, on="pair", how="anti"),
            "Answer each one with more than a link.",
        ),
    }
    for fault, (rows, fix) in faults.items():
        if pairs := rows["pair"].unique().sort().to_list():
            raise ringtrue.InputError(f"{file} has {fault}: {listed(pairs, 2)}. {fix}")
    kept = pl.selectors.by_name("pair", "text", SELECTION, OPTIMISED, REFERENCE, require_all=False)
    return observed.drop("id", "text").join(entry.select(kept), on="pair", maintain_order="left")


def table(replies, part, files, *, with_people):
    observed, reference = posts_of(replies, part), posts_of(replies, "reference")
    entries = {name: read_entry(file, observed) for name, file in files.items()}
    if with_people and part == "test":
        entries[PEOPLE] = posts_of(replies, "development").drop("pair")
    known = TrainingText(
        Reply("", "", *row, None, "", None, None, None) for row in replies["author", "text"].rows()
    )
    rows = {
        name: standings.audited(observed.drop(BLOCK), entry, reference) for name, entry in entries.items()
    }
    for name in files:
        # Copied text is human text, and would get past the detectors.
        rows[name]["Copied"] = f"{np.mean([text in known for text in entries[name]['text']]):.0%}"
    if PEOPLE in rows:  # they answer other messages
        rows[PEOPLE] |= {"Cosine": "", "Copied": ""}
    return rows


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="REPLIES")
    parser.add_argument("--part", choices=chats.PARTS, default="test")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--messages", action="store_true")
    parser.add_argument("--bert", action="store_true", help="judge the files by fine-tuned BERT instead")
    parser.add_argument("--jobs", type=int, choices=(1, 2, 3), default=2, help="recipes that run at once")
    given = parser.parse_args(arguments)
    if given.bert and not given.files:
        parser.error("--bert needs a file of replies, such as ringtrue-benchmark/test/fitted-population.csv")
    replies, part, folder = chats.deal(chats.fetch(given.folder)), given.part, given.folder
    if given.quick:
        replies, folder = replies.filter(pl.col("author").rank("dense") <= QUICK), folder / "quick"
    write_messages(replies, folder)
    if given.messages:
        print(f"Answer {folder / part / 'messages.csv'}. Learn from {folder / 'reference.csv'} alone.")
        return
    files = {str(file): file for file in given.files} or own_entries(replies, part, folder, MODEL, given.jobs)
    if given.bert:
        observed = posts_of(replies, part)
        entries = {name: read_entry(file, observed) for name, file in files.items()}
        rows = {name: standings.fine_tuned(observed, entry, BERT) for name, entry in entries.items()}
    else:
        rows = table(replies, part, files, with_people=not given.files)
    print(standings.markdown(rows))
    if not given.bert:
        print(f"\n{standings.AIMED_AT} A selection aimed at this figure, so it is flattered.")
    if not given.files:
        print(f"The replies were written in {DTYPE}. Another precision draws others.")


if __name__ == "__main__":
    try:
        main()
    except (ringtrue.InputError, ringtrue.ExternalError) as error:
        sys.exit(f"Error: {error}")
