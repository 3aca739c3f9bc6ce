"""Filled sheets, or one long table, as a row for each judgement."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.record import InputRecord
from ringtrue.core.schema import POOLED
from ringtrue.core.words import counted, listed
from ringtrue.posts.joining.reading import labels
from ringtrue.posts.names import listing
from ringtrue.posts.opening import stem
from ringtrue.posts.options import ReadOptions
from ringtrue.rating.returned import Returned, folded, read_key, read_returned
from ringtrue.rating.tables import BLANK, CHOICES, HUMAN, KEY, MACHINE, OBSERVED, UNSURE

_NAMES = {
    "item": ["item", "item_id"],
    "answer": ["answer", "judgement", "judgment", "guess", "response", "rating"],
    "rater": ["rater", "rater_id", "judge", "annotator", "coder", "worker", "worker_id", "participant"],
    "source": ["source"],
    "text": ["text"],
}
_SHOWN = 10  # faults in one message


@dataclass(frozen=True)
class Answers:
    rows: pl.DataFrame  # `rater`, `answer`, and the columns of a key
    inputs: list[InputRecord]
    spellings: dict[str, list[str]]
    notes: list[str]


def given(data: object) -> list[object]:
    """Files and frames. Unlike for posts, a string in a list is a file's name."""
    items = data if isinstance(data, list | tuple) else [] if data is None else [data]
    return [expanded(item) if isinstance(item, str | os.PathLike) else item for item in items]


def read_answers(
    data: object, key: object, *, source: str | None, observed: str | None, options: ReadOptions
) -> Answers:
    names, inputs, notes = _NAMES | ({"source": [source]} if source else {}), [], list[str]()
    items = None
    for each in given(key)[:1]:
        items, record = read_key(each, str(each) if isinstance(each, Path) else "the key", names, options)
        inputs.append(record)
        # Ids and answers are plain letters, so it does not matter which code page Excel saved the posts in.
        options = replace(options, encoding=options.encoding or "latin-1")
    sheets = []
    for each, (name, rater) in zip(given(data), _names(given(data)), strict=True):
        returned = read_returned(each, name, names, ("item", "answer"), options)
        sheets.append(_judgements(returned, rater, items))
        inputs.append(returned.record)
        notes += _stray_answers(returned)
    rows = pl.concat(sheets, how="diagonal")
    _refuse_faults(rows, items, inputs[0]["name"])
    rows = _once(rows.filter(pl.col("answer") != EMPTY), notes)
    if rows.is_empty():
        raise InputError(
            f"There is no answer in {listed([name for name, _ in _names(given(data))])}. Give the sheets "
            "that the raters have filled in, with human, machine or unsure in the column 'answer'."
        )
    notes += _copies(rows)
    spellings = {each: rows.filter(answer=each)["typed"].unique().sort().to_list() for each in CHOICES}
    if items is not None:
        rows = rows.select("rater", "item", "answer").join(items, on="item")
    if observed is not None and "side" in rows:
        notes.append("--observed had no effect, since the key says which items are real.")
    rows = _with_sides(rows, observed, inputs[0]["name"])
    rows = rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in KEY.items() if name not in rows)
    rows = rows.select("rater", "answer", *KEY).with_columns(pl.col("event").fill_null(POOLED))
    # Results travel, and a path tells whose computer they were made on.
    inputs = [each | {"name": Path(each["name"]).name} for each in inputs]
    return Answers(rows.sort("side", "source", "rater", "item"), inputs, spellings, notes)


def _names(data: Sequence[object]) -> list[tuple[str, str]]:
    """What each input is called in a message, and whose it is unless a column says so."""
    files = [each for each in data if isinstance(each, Path)]
    labels(files)  # refuses a file that is given twice
    # A sheet and its twin in the other format are one rater's.
    twins = {file: file.with_name(f"{stem(file)}.csv") for file in files}
    distinct = list(dict.fromkeys(twins.values()))
    raters = dict(zip(distinct, labels(_from_common_folder(distinct)), strict=True))
    return [
        (str(each), raters[twins[each]]) if isinstance(each, Path) else (f"table {n}", f"rater {n}")
        for n, each in enumerate(data, 1)
    ]


def _from_common_folder(files: list[Path]) -> list[Path]:
    """A rater may be known by a folder of their own, but never by the path that leads to all of them."""
    places = [os.path.abspath(file) for file in files]  # noqa: PTH100 (a link keeps its own name)
    common = os.path.commonprefix([Path(place).parent.parts for place in places])  # noqa: RUF071 (of parts)
    return [Path(*Path(place).parts[len(common) :]) for place in places]


def _judgements(returned: Returned, rater: str, key: pl.DataFrame | None) -> pl.DataFrame:
    rows, record = returned.rows.rename({"answer": "typed"}), returned.record
    if key is None and "source" not in rows:
        raise InputError(
            f"{returned.name} does not say who wrote each item. Give the sheets' key with --key key.csv. "
            "A long table needs the columns rater, item, source and answer."
        )
    meanings = {typed: answer_of(typed) for typed in rows["typed"].unique()}
    rows = rows.with_columns(
        folded("item"),
        answer=pl.col("typed").replace_strict(meanings, default=None, return_dtype=pl.String),
        rater=pl.col("rater") if "rater" in rows else pl.lit(rater),
        file=pl.lit(returned.name),
    )
    is_known = pl.col("item").is_in(key["item"].implode()) if key is not None else pl.col("answer") != EMPTY
    # A title, or a remark on a line of its own, is no judgement.
    is_remark = ~is_known.fill_null(False) & (pl.col("is_above") | (pl.col("typed") == ""))
    is_remark &= ~pl.col("answer").is_in(CHOICES).fill_null(False)
    remarks, rows = rows.filter(is_remark), rows.filter(~is_remark)
    dropped = {"no judgement": remarks.height, "no answer": rows.filter(answer=EMPTY).height}
    if dropped["no answer"] == rows.height:
        dropped = {BLANK: returned.rows.height}
    record["dropped"] = {reason: count for reason, count in dropped.items() if count}
    if key is not None and "rater" not in record["columns"] and 0 < rows.height < key.height:
        record["notes"].append(f"It has {rows.height:,} of the key’s {key.height:,} items.")
    return rows


def _stray_answers(returned: Returned) -> list[str]:
    """A rater may have slipped into the next column, or several raters may have one each."""
    return [
        f"In {Path(returned.name).name}, {listing([column])} was not read, but seems to hold "
        f"{counted(count, 'answer')}. Move them into the first column of answers, or give each rater a file."
        for column, cells in returned.unread
        if (count := sum(len(cell) < 30 and answer_of(cell) in CHOICES for cell in cells)) > len(cells) / 2
    ]


def _letters(column: str) -> pl.Expr:
    """What is left of a post after any code page."""
    return pl.col(column).str.replace_all("[^A-Za-z]", "").str.head(200)


def _refuse_faults(rows: pl.DataFrame, key: pl.DataFrame | None, key_name: str) -> None:
    rows = rows.filter(pl.col("answer").ne_missing(EMPTY))
    _refuse(rows.filter(item=""), "the answer {typed} has no item", "Put the item's id back.")
    _refuse(rows.filter(rater=""), "the item {item} has no rater", "Fill it in.")
    if key is not None:
        _refuse(
            rows.filter(~pl.col("item").is_in(key["item"].implode())),
            "the item {item} is not in the key",
            f"Check that {key_name} was written with these sheets, and that no id was changed.",
        )
    else:
        _refuse(rows.filter(source=""), "the item {item} has no source", "Fill it in.")
        _refuse(
            rows.filter(folded("source") != folded("source").first().over("item")),
            "the item {item} has the source {source}, and another one further up",
            "An item is one post: give each its own id.",
        )
    if key is not None and "text" in key and "text" in rows:
        texts = key.select("item", own=_letters("text"))
        shown = rows.join(texts, on="item", maintain_order="left").with_columns(shown=_letters("text"))
        is_anothers = pl.col("shown").is_in(texts["own"].implode()) & (pl.col("shown").str.len_bytes() > 9)
        _refuse(
            shown.filter(pl.col("shown") != pl.col("own"), is_anothers),
            "the item {item} stands beside another item's text",
            "Some columns were sorted without the others. Put each id back beside its text, as in the key.",
        )
    _refuse(
        rows.filter(pl.col("answer").is_null()),
        "cannot understand the answer {typed} to the item {item}",
        "Type human, machine or unsure there, or leave the cell empty.",
    )
    _refuse(
        rows.filter(pl.col("answer").n_unique().over(folded("rater"), "item") > 1).sort(
            "item", "file", "row"
        ),
        "{rater} answers {typed} to the item {item}",
        "One rater has given two answers to one item. Keep one. If the file holds several raters' "
        "answers, name them in a column 'rater'.",
    )


def _refuse(wrong: pl.DataFrame, cause: str, fix: str) -> None:
    """All faults of a kind at once, so that they can be mended in one go."""
    lines = [
        f"{row['file']}, row {row['row']:,}: " + cause.format(**{name: listing([row[name]]) for name in row})
        for row in wrong.head(_SHOWN).iter_rows(named=True)
    ]
    if lines:
        more = [f"The same in {counted(wrong.height - _SHOWN, 'more row')}"] if wrong.height > _SHOWN else []
        raise InputError(".\n".join([*lines, *more, fix]))


def _once(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    rows = rows.with_columns(pl.col("rater").min().over(folded("rater")))
    once = rows.unique(["rater", "item"], keep="first", maintain_order=True)
    if repeats := rows.height - once.height:
        notes.append(f"Left out {counted(repeats, 'repeat')} of a rater’s own answer.")
    return once


def _copies(rows: pl.DataFrame) -> list[str]:
    """Each rater has an order of their own, so two sheets that agree in that too are likely one."""
    sheets = rows.group_by("rater", maintain_order=True).agg(
        pl.len(), pl.col("file").first(), content=pl.concat_str("item", "typed").str.join()
    )
    groups = sheets.filter(pl.col("len") >= 20).group_by("content", maintain_order=True).agg("rater", "file")
    return [
        f"The sheets of {listed(raters)} hold the same answers in the same order. "
        "If one is a copy, leave it out."
        for raters, files in groups.select("rater", "file").rows()
        if len(set(files)) > 1
    ]


def _with_sides(rows: pl.DataFrame, observed: str | None, name: str) -> pl.DataFrame:
    if "side" not in rows:
        rows = rows.with_columns(pl.col("source").min().over(folded("source")))
        sources = listing(rows["source"].unique().sort())
        is_real = folded("source") == str(OBSERVED if observed is None else observed).strip().lower()
        if rows.filter(is_real).is_empty():
            cause = "Say" if observed is None else f"No answered item has the source {observed!r}. Say"
            raise InputError(f"{cause} with --observed which source in {name} is the real one: {sources}.")
    else:
        is_real = folded("side") == OBSERVED
    rows = rows.with_columns(side=pl.when(is_real).then(pl.lit(OBSERVED)).otherwise(pl.lit("synthetic")))
    if rows["side"].n_unique() < 2:
        raise InputError(
            f"By {name}, every item that has an answer is {rows['side'][0]}. An accuracy needs answers to "
            "both real and synthetic posts."
        )
    return rows


EMPTY = ""

_SPELLINGS = {
    HUMAN: "human humans h hum real realhuman person realperson people mensch humain humano umano",
    MACHINE: "machine m ai bot robot chatbot llm gpt chatgpt computer model languagemodel synthetic "
    "artificial generated fake maschine ki ia maquina macchina",
    UNSURE: "unsure u notsure uncertain notcertain unclear undecided unknown dontknow donotknow dunno idk dk "
    "noidea canttell cannottell cantsay cannotsay unsicher",
    EMPTY: "na nan null none skip skipped",
}
_ANSWERS = {word: answer for answer, words in _SPELLINGS.items() for word in words.split()}
_FILLER = (
    r"^(?:(?:i[’']?m|i|an?|probably|likely|definitely|written by)\s+(?=\w))+"
    r"|[\s-]+(?:written|made|generated)$"
)


def answer_of(typed: str) -> str | None:
    """One of the three answers, or `EMPTY`. None for anything else, such as "yes", "1" or "not human"."""
    typed = unicodedata.normalize("NFKD", typed).strip().casefold()  # so that accents go with the punctuation
    if word := re.sub(r"[\W_]+", "", re.sub(_FILLER, "", typed)):
        return _ANSWERS.get(word)
    if re.fullmatch(r"[\s'’\-–—\x96\x97]*", typed):  # the last two are Windows's dashes, read as Latin-1
        return EMPTY
    return UNSURE if re.fullmatch(r"[\s?¿]+", typed) else None
