"""The `rate` verb: a Turing test with human judges."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from ringtrue.comparison.corpus.alignment import align
from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.options import flag, with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.record import JUDGES_FILE, SHEETS_FILE
from ringtrue.core.settings import AuditSettings
from ringtrue.core.version import VERSION
from ringtrue.core.words import counted, listed
from ringtrue.posts.joining.reading import files_of
from ringtrue.posts.joining.sides import Sides, read_sides
from ringtrue.posts.options import READING, Data, ReadOptions
from ringtrue.rating.answers import Answers, given, read_answers
from ringtrue.rating.asking import drawn, with_post_keys
from ringtrue.rating.items import draw_key
from ringtrue.rating.judging import judge, shareable, with_safe_labels
from ringtrue.rating.labelling import model_labels
from ringtrue.rating.tables import RatingRecord, Ratings, SheetsRecord
from ringtrue.selection.selecting import with_aims
from ringtrue.simulation.settings import ModelSettings, from_keywords
from ringtrue.workflows.rating_results import RatingResult, RatingSheets, saved

_MAX_RATERS, _MODEL_LABELLED = 1000, 2000


@with_help((*option.RATE, *READING))
def rate(
    posts: Data | None = None,
    synthetic: Data | Mapping[str, Data] | None = None,
    *,
    n_items: int = option.N_ITEMS.default,
    n_raters: int = option.N_RATERS.default,
    ask: str | None = None,
    model: str | None = None,
    server: str | None = None,
    answers: Data | Sequence[Data] | None = None,
    key: Data | None = None,
    source: str | None = None,
    observed: str | None = None,
    no_examples: bool = False,
    out: str | os.PathLike[str] | None = None,
    seed: int = option.SEED.default,
    quiet: bool = False,
    **reading: Any,
) -> RatingSheets | RatingResult:
    """Make blinded sheets for human judges or, given their `answers`, say how well they judged.

    `posts`, `synthetic` and `reading` are as for `ringtrue.audit`. `answers` is a file, a frame, or a list
    of those. Nothing is written without `out`, until the result is saved.
    """
    options = ReadOptions.of(reading)
    if (
        (ask is not None and (not str(ask).strip() or given(answers)))
        or (model and not ask)
        or (server and not model)
    ):
        raise InputError(
            "--ask takes a claim, --model goes with --ask, and --server with --model. Filled sheets of --ask "
            "go to `ringtrue audit --labels`, and not to --answers."
        )
    labeller = (
        from_keywords(
            ModelSettings,
            {"model": model, "server": server, "temperature": 0},
        )
        if model
        else None
    )
    result: RatingSheets | RatingResult
    if out is not None:
        Folder(expanded(out), JUDGES_FILE if given(answers) else SHEETS_FILE).claim()
    with quietly(quiet):
        if given(answers):
            chosen = {option.N_ITEMS: n_items, option.N_RATERS: n_raters, option.SEED: seed}
            idle = [flag(each.name) for each, value in chosen.items() if value != each.default]
            idle += [flag(name) for name in options.stated() if name not in ("encoding", "sheet")]
            if idle := idle + (["posts"] if posts is not None or synthetic is not None else []):
                raise InputError(
                    f"Only the making of sheets takes {listed(idle)}. With --answers, leave that out."
                )
            read = read_answers(answers, key, source=source, observed=observed, options=options)
            files = [each for each in (*given(answers), *given(key)) if isinstance(each, Path)]
            ratings = shareable(_ratings(with_safe_labels(read))) if no_examples else _ratings(read)
            result = RatingResult(ratings, [file.absolute() for file in files])
        elif posts is None or key is not None:
            raise InputError(
                "To write sheets, give real and synthetic posts: ringtrue rate real.csv synthetic.csv. "
                "To read them back, give the filled sheets: ringtrue rate --answers FILE... --key key.csv."
            )
        elif no_examples:
            raise InputError("Sheets show posts, so --no-examples is for their --answers. Leave it out here.")
        else:
            settings = AuditSettings.of({"seed": seed})
            sides = read_sides(posts, synthetic, source=source, observed_value=observed, options=options)
            inputs = [posts, *(synthetic.values() if isinstance(synthetic, Mapping) else [synthetic])]
            files = [file.absolute() for data in inputs for file in files_of(data)]
            sides = with_post_keys(sides) if ask else sides
            result = _sheets(
                sides, n_items, n_raters, settings, options, files, ask and str(ask).strip(), labeller
            )
    return result if out is None else saved(result, out)


def _sheets(
    sides: Sides,
    n_items: int,
    n_raters: int,
    settings: AuditSettings,
    options: ReadOptions,
    files: list[Path],
    claim: str | None,
    labeller: ModelSettings | None,
) -> RatingSheets:
    synthetic, oracles = with_aims(sides.synthetic)
    least = 2 * synthetic["source"].n_unique()
    if not isinstance(n_items, Integral) or n_items < least:
        raise InputError(f"--n-items must be a whole number of at least {least}, not {n_items!r}.")
    if not isinstance(n_raters, Integral) or not 1 <= n_raters <= _MAX_RATERS:
        raise InputError(f"--n-raters must be a whole number from 1 to {_MAX_RATERS:,}, not {n_raters!r}.")
    names = [record["name"] for record in sides.inputs]
    origins = names[0], ", ".join(names[1:] or names)
    aligned = align(sides.observed, synthetic, origins=origins, seed=settings.seed, ids=True)
    guesses = None
    if claim:
        size = int(n_items) // (len(aligned.sources) + 1)
        key, notes = (
            drawn(aligned, size),
            [f"{size:,} labels give a side's shares to within about {98 / size**0.5:.0f} points."],
        )
        if labeller:
            guesses, said = model_labels(drawn(aligned, max(size, _MODEL_LABELLED)), claim, labeller)
            notes.append(said)
    else:
        key, notes = draw_key(aligned, int(n_items), settings, oracles)
    if dropped := sides.observed.height + synthetic.height - aligned.posts.height:
        reasons = aligned.counts["status"].unique().sort().to_list()
        reasons.remove("kept")
        notes.insert(
            0, f"{counted(dropped, 'post')} could not be drawn: {listed(reasons, conjunction='or')}."
        )
    record = SheetsRecord(
        settings={"n_items": key.height, "n_raters": int(n_raters), "seed": settings.seed}
        | ({"claim": claim} if claim else {}),
        reading=options.stated(),
        versions={"ringtrue": VERSION},
        inputs=sides.inputs,
        notes=[*(each for each in aligned.notes if "intervals" not in each), *notes],
    )
    return RatingSheets(key, record, files, _guesses=guesses)


def _ratings(answers: Answers) -> Ratings:
    for each in answers.inputs:
        left_out = "".join(f"; {count:,} with {reason}" for reason, count in each["dropped"].items())
        note(f"Read {each['name']} ({each['format']}): {counted(each['rows'], 'row')}{left_out}.")
    tables, clustered_by, notes = judge(answers.rows)
    if not answers.rows["probability_synthetic"].count():
        notes.append(
            "The raters are not compared with a detector. That needs the key.csv of sheets that ringtrue "
            "wrote, from enough posts to train one."
        )
    record = RatingRecord(
        versions={"ringtrue": VERSION},
        inputs=answers.inputs,
        blinded=not answers.rows["author_cluster"].has_nulls(),
        clustered_by=clustered_by,
        spellings=answers.spellings,
        notes=[*answers.notes, *notes],
    )
    return Ratings(tables, record)
