"""Time the lexical measures beside vaderSentiment and empath, in one run.

    python benchmarks/score.py DATA [--posts 400000] [--large 1800000] [--beside SRC]

Our figure is the whole command, from a CSV file to Parquet, start-up included. The peers get their posts in
memory, already prepared, and only a sample of them. Peak memory is read as Linux reports it.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import polars as pl
from empath import Empath
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import ringtrue
from ringtrue import score
from ringtrue.core.schema import MAX_POST_CHARACTERS
from ringtrue.posts.text.prepare import prepare

OURS = Path(ringtrue.__file__).parents[1]
BESIDE = "the src folder of another checkout, to time in the same run"
MEASURE_ONLY = """
import sys, polars as pl
from ringtrue.measures.lexical import lexical_pass
from ringtrue.posts.text.prepare import prepare
posts = prepare(pl.read_csv(sys.argv[1], columns=["text"], n_rows=int(sys.argv[2]))["text"])
lexical_pass(posts["prepared"], posts["link_count"])
"""
# Each is repeated to the limit of a post's length.
FLOODS = [
    *("good but bad ", "not very GOOD ", "a", "é", "漢字", "!?.,", ". ", "a.", "a\n", " "),
    *("😀", "😀😭 ", "👨‍👩‍👧", "🇺", "@a", "@a.", "#", "#1", "RT @a: ", "Ã©", "â€™", "<U+0001F62D>"),
    *("<", "<b>", "<a href=", "[", "[a](", "&amp;", "&", "\\", "\\n", "http://", "www.", "x.com/("),
]


def run(label: str, posts: int, *arguments: object, source: Path = OURS) -> float:
    """Run Python in a process of its own; returns posts a second."""
    compileall.compile_dir(source / "ringtrue", quiet=2)  # as installing does
    command, environment = [sys.executable, *map(str, arguments)], os.environ | {"PYTHONPATH": str(source)}
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed.")
    print(
        f"{label}: {posts:,} posts in {seconds:.2f} s, {posts / seconds:,.0f} a second "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB)"
    )
    return posts / seconds


def compare(
    label: str, posts: int, command: Sequence[object], out: Path, beside: Path | None, repeats: int = 1
) -> list[float]:
    """The median rate of a command here, and then in the other checkout. They take turns."""
    if beside and not (beside / "ringtrue").is_dir():
        sys.exit(f"{beside} holds no ringtrue.")
    sources = {label: OURS} | ({f"{label}, in {beside}": beside} if beside else {})
    rates = {name: [] for name in sources}
    for _ in range(repeats):
        for name, source in sources.items():
            rates[name].append(run(name, posts, *command, "--out", out, source=source))
            # One release may refuse to replace what another wrote.
            (shutil.rmtree if out.is_dir() else os.remove)(out)
    medians = [median(own) for own in rates.values()]
    if beside:
        print(f"{label}: {medians[1] / medians[0]:.2f} of the other checkout's time")
    return medians


def peer_rate(label: str, analyse: Callable[[str], object], texts: list[str]) -> float:
    start, cpu = time.perf_counter(), time.process_time()
    for text in texts:
        analyse(text)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    rate = len(texts) / seconds
    print(f"{label}: {len(texts):,} posts in {seconds:.2f} s, {rate:,.0f} a second ({cpu:.1f} s of CPU)")
    return rate


def long_posts(words: str) -> None:
    score(["Load the lexicons."], no_models=True, quiet=True)
    seconds = {}
    for unit in [words, *FLOODS]:
        post = (unit * (MAX_POST_CHARACTERS // len(unit) + 1))[: MAX_POST_CHARACTERS - 1] + "a"
        start = time.perf_counter()
        score([post], no_models=True, quiet=True)
        seconds["real text" if unit is words else repr(unit)] = time.perf_counter() - start
    print(
        f"One post of {MAX_POST_CHARACTERS:,} characters, {len(seconds)} kinds. Real text, and the slowest:"
    )
    for kind in dict.fromkeys(["real text", *sorted(seconds, key=seconds.get, reverse=True)[:5]]):
        print(f"  {kind}: {seconds[kind]:.2f} s")


def write_corpus(data: Path, path: Path, posts: int) -> None:
    # Built in another process, because a child's peak memory starts from its parent's.
    script = Path(__file__).with_name("corpus.py")
    subprocess.run([sys.executable, script, data, path, "--posts", str(posts)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=400_000)
    parser.add_argument("--large", type=int, default=0, help="also prepare and measure this many posts")
    parser.add_argument("--beside", type=Path, help=BESIDE)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        posts, out = Path(folder, "posts.csv"), Path(folder, "scores.parquet")
        write_corpus(given.data, posts, given.posts)
        command = "-m", "ringtrue", "score", posts, "--no-models", "--quiet"
        rates = compare("ringtrue score", given.posts, command, out, given.beside, repeats=3)
        small = min(given.posts, 11_000)
        run("import, prepare and measure", small, "-c", MEASURE_ONLY, posts, small)
        texts = prepare(pl.read_csv(posts, n_rows=40_000)["text"])["prepared"].to_list()
        if given.large:
            write_corpus(given.data, posts, given.large)
            run("import, prepare and measure", given.large, "-c", MEASURE_ONLY, posts, given.large)
    vader = peer_rate("vaderSentiment", SentimentIntensityAnalyzer().polarity_scores, texts)
    lexicon = Empath()
    empath = peer_rate("empath", lambda text: lexicon.analyze(text, normalize=True), texts[:500])
    for whose, rate in zip(("This checkout", given.beside), rates, strict=False):
        both = rate / vader + rate / empath
        print(f"{whose}: {rate / vader:.1f} times vaderSentiment's rate; {both:.0f} times the two's.")
    long_posts(" ".join(texts[:2000]))


if __name__ == "__main__":
    main()
