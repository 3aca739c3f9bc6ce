"""A simulation's runs and steps. They are found last, as only a whole input shows what a column is."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import polars as pl

from ringtrue.core.schema import RUN, STEP, THREAD
from ringtrue.posts.fields import says, unwrapped
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.names import SIMULATED, find, key
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import COUNTER, columns_of, known

_FLAG = r"^(?i:true|false|t|f|yes|no|y|n)$"
_SEED = r"^\S*\d\S*$|^(?i:seed) \d+$"
_DISCUSSIONS = (
    "thread threads conv convo conversation conversations discussion discussions dialog dialogs dialogue "
    "dialogues debate debates chat chats transcript transcripts"
)
_PIECES = "run seed replicate rep part batch chunk shard page day week step round train test agent user"
_MANY_RUNS, _SMALL_RUN = 50, 10  # more runs than this, of fewer posts than that, are single requests
_RARE = 0.25  # runs are of like size, and a flag marks few posts
_CROSSING = 0.1  # of the replies


def run_names(cells: pl.Series) -> pl.Series:
    # pandas writes whole numbers as floats once one is missing.
    names = pl.first().str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")
    return cells.to_frame().select(known(names)).to_series().alias(RUN)


def step_numbers(cells: pl.Series) -> pl.Series:
    """Null for a cell that is no number."""
    return (
        cells.str.extract(r"^\s*(-?\d{1,7}(?:\.\d+)?)\s*$")
        .str.replace(r"\.0*$|(\.\d*[1-9])0+$", "$1")
        .alias(STEP)
    )


def find_run(posts: pl.DataFrame, request: Request, notes: list[str], *, is_export: bool) -> str | None:
    """In a platform's export, a `run_id` is the scraper's, and only `run` itself is taken."""
    if RUN in posts:
        return RUN
    if is_export:
        return None

    def doubt(name: str) -> str | None:
        runs = run_names(posts[name])
        # To an audit, one reply to each message under each seed is so many runs. To `select`, it is one pool.
        may_be_pool = request.is_pool or ("seed" in key(name) and not request.lean)
        if may_be_pool and _numbers_candidates(runs, posts):
            return "it tells apart the candidates for one message"
        return _run_doubt(key(name), runs, posts)

    return _first_fit(RUN, posts, notes, doubt)


def find_step(posts: pl.DataFrame, notes: list[str]) -> str | None:
    def doubt(name: str) -> str | None:
        is_numbered = step_numbers(posts[name]).count() > run_names(posts[name]).count() / 2
        return None if is_numbered else "it holds no numbers"

    return _first_fit(STEP, posts, notes, doubt)


def candidates(role: str, columns: Iterable[str]) -> list[str]:
    names = [(key(unwrapped(column)), column) for column in columns]
    return [column for usual in SIMULATED[role] for spelled, column in names if spelled == usual]


def _first_fit(
    role: str, posts: pl.DataFrame, notes: list[str], doubt: Callable[[str], str | None]
) -> str | None:
    for column in candidates(role, posts.columns):
        if run_names(posts[column]).count():
            if not (reason := doubt(column)):
                return column
            notes.append(f"The column {column!r} was not taken as the {role}: {reason}.")
    return None


def _numbers_candidates(runs: pl.Series, posts: pl.DataFrame) -> bool:
    paired = posts.select("source", "event", "pair", runs).drop_nulls(["pair", RUN])
    return paired.drop(RUN).is_duplicated().any() and not paired.is_duplicated().any()


def _run_doubt(name: str, runs: pl.Series, posts: pl.DataFrame) -> str | None:
    values = runs.drop_nulls()
    count = values.n_unique()
    if values.str.contains(_FLAG).all():
        return "it only says yes or no"
    if "seed" in name and not values.str.contains(_SEED).all():
        return "it holds words"
    if count > 1 and values.len() < count * (_SMALL_RUN if count > _MANY_RUNS else 2):
        return "it differs for nearly every post"
    rows = posts.with_columns(runs).drop_nulls(RUN)
    if count == 1 or rows.select(pl.col(RUN).n_unique().over("id") > 1).to_series().sum() > rows.height / 2:
        return None  # the ids start again with each value
    if "seed" in name and set(values.unique()) == {"0", "1"} and (values == "1").sum() < _RARE * values.len():
        return "it marks a few posts with 1, as a flag does"
    if rows.select(RUN, "author").n_unique() == count == rows["author"].drop_nulls().n_unique():
        return "each author has their own"
    return "replies have another than the posts that they answer" if _is_crossed(rows) else None


def _is_crossed(rows: pl.DataFrame) -> bool:
    """A run is a world of its own. A reply that brings its parent's text, or a pair, answers a real post."""
    replies = rows.filter(pl.col("parent_text").is_null(), pl.col("pair").is_null()).select(RUN, "parent_id")
    parents = rows.select(RUN, parent_id="id")
    replies = replies.join(parents, on="parent_id", how="semi")
    crossing = replies.join(parents, on=[RUN, "parent_id"], how="anti").height
    # Where ids start again, a reply whose parent a filter left out meets that id in another run.
    return crossing > max(_CROSSING * replies.height, 2 * int(rows["id"].is_duplicated().sum()))


def role_of_files(posts: pl.DataFrame, scan: Scan, name: str, taken: Mapping[str, str]) -> str | None:
    """Files that number their posts or threads anew are runs, or threads if each has one opening post."""
    piece, is_linked = pl.col(str(scan.piece)), posts["parent_id"].count() > 0
    has_ids = "id" in taken
    rows = columns_of(posts, "id", THREAD, "parent_id", "text", str(scan.piece))
    files = rows.group_by(piece).agg(
        openings=pl.col("parent_id").null_count(), threads=pl.col(THREAD).n_unique()
    )
    if files.height < 2 or scan.global_ids:
        return None
    if rows[THREAD].n_unique() == files.height and (files["threads"] == 1).all():
        return None
    if rows[THREAD].count() and not has_ids:
        again = (
            rows.select((piece.n_unique().over(THREAD) > 1).mean() > 0.5).item()
            and rows[THREAD].str.contains(COUNTER).all()
        )
    else:
        again = has_ids and rows.select((pl.col("text").n_unique().over("id") > 1).mean() > 0.1).item()
    labels = files[str(scan.piece)].to_list()
    is_bare = not (is_linked or rows[THREAD].count()) and rows.height > files.height
    if is_bare and _are_discussions(labels, Path(name).name, [*taken.values(), *posts.columns]):
        scan.notes.append(f"Each {scan.piece} was taken as one thread. --thread none turns that off.")
        return THREAD
    if again:
        is_one_each = (
            (files["threads"] == 1).all()
            if rows[THREAD].count()
            else is_linked and (files["openings"] <= 1).all()
        )
        scan.notes.append(
            f"Its ids start again in each {scan.piece}, so each is a {THREAD if is_one_each else RUN}."
        )
        return THREAD if is_one_each else RUN
    if is_bare:
        scan.notes.append("If each file is one discussion, give --thread file; if it is a run, --run file.")
    if "author" not in taken and rows.height > files.height:
        scan.notes.append("If each file is one person's, give --author file.")
    return None


def _are_discussions(files: list[str], folder: str, columns: list[str]) -> bool:
    """By their names, or else by their folder's, or else since their rows are turns."""
    if all(says(file, _DISCUSSIONS) for file in files):
        return True
    if any(says(file, _PIECES) or re.search(r"\d{4}-?\d\d-?\d\d$", file) for file in files):
        return False
    return says(folder, _DISCUSSIONS) or any(says(each, "turn speaker utterance") for each in columns)


def with_roles(posts: pl.DataFrame, columns: Mapping[str, str | None]) -> pl.DataFrame:
    """Fill each role from its column, which keeps its own name too. None turns a role off."""
    for role, column in columns.items():
        if role in posts and role != column:
            posts = _set_aside(posts, role)
        if column and column in posts and not role == column == STEP:
            posts = posts.with_columns(
                (step_numbers if role == STEP else run_names)(posts[column]).alias(role)
            )
    return posts


def own_column(name: str, posts: pl.DataFrame) -> str | None:
    """The column that a user names, also if it had to make way for a role."""
    aside = f"original_{key(name)}"
    return aside if key(name) in SIMULATED and aside in posts else find(name, posts.columns)


def _set_aside(posts: pl.DataFrame, column: str) -> pl.DataFrame:
    name = column
    while name in posts:
        name = f"original_{name}"
    return posts.rename({column: name})
