"""Time whole audits, from CSV files to every table and the report.

    python benchmarks/audit.py DATA [--posts 1800000] [--models] [--own] [--beside SRC]

Two thirds of the posts are observed, as in the Caricature paper, in nine events of unequal size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from score import BESIDE, compare, run


def own_measures(files):
    """Adds 13 columns of numbers to the files. The example dictionary gives seven more measures."""
    rng, names = np.random.default_rng(0), [f"rating{number}" for number in range(13)]
    for file in files:
        posts = pl.read_csv(file, infer_schema=False)
        posts.with_columns(pl.Series(name, rng.normal(size=len(posts)).round(2)) for name in names).write_csv(
            file
        )
    dictionary = Path(__file__).parents[1] / "examples/dictionary.csv"
    return ["--dictionary", dictionary, *(part for name in names for part in ("--measure", name))]


def write_sides(data, folder, observed, synthetic, events=9):
    sizes = {"observed": observed, "synthetic": synthetic}
    files = [Path(folder, f"{kind}.csv") for kind in sizes]
    script = [sys.executable, Path(__file__).with_name("corpus.py"), data, "--events", str(events)]
    for file, (kind, size) in zip(files, sizes.items(), strict=True):
        subprocess.run([*script, file, "--kind", kind, "--posts", str(size)], check=True)
    return files


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=1_800_000, help="0 leaves out the large audits")
    parser.add_argument("--models", action="store_true", help="also audit Utah with neural models, twice")
    parser.add_argument("--own", action="store_true", help="also time twenty measures of the user's own")
    parser.add_argument("--beside", type=Path, help=BESIDE)
    given = parser.parse_args()
    utah = [given.data / f"events/utah_{kind}.csv" for kind in ("observed", "synthetic")]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RINGTRUE_CACHE"] = folder
        audit, out = ("-m", "ringtrue", "audit", "--quiet"), Path(folder, "out")

        def lexical(label, posts, *arguments, repeats=1):
            compare(label, posts, [*audit, *arguments, "--no-models"], out, given.beside, repeats)

        run("--help", 1, "-m", "ringtrue", "--help")
        lexical("200 posts a side", 400, *write_sides(given.data, folder, 200, 200, events=1), repeats=5)
        lexical("Utah, --no-models", 11_257, *utah)
        for attempt in ("first", "second") if given.models else ():
            run(f"Utah, {attempt} run", 11_257, *audit, *utah, "--out", Path(folder, "neural"))
        for posts in (given.posts // 10, given.posts) if given.posts else ():
            files = write_sides(given.data, folder, posts - posts // 3, posts // 3)
            lexical("Nine events, --no-models", posts, *files)
            if given.own:
                lexical("With twenty own measures", posts, *files, *own_measures(files))


if __name__ == "__main__":
    main()
