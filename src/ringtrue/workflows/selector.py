"""`Selector`: one reply at a time, for a simulation that is running."""

import json
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.files import atomic_path, expanded, file_digest
from ringtrue.core.folders import keep_copy, remember, vouch_for
from ringtrue.core.options import ProtocolName
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.schema import BLOCK, OPTIMISED, POST_SCHEMA, REFERENCE, SELECTION
from ringtrue.core.seeds import derive_seed
from ringtrue.core.streams import has_surrogate
from ringtrue.core.tables import Frame
from ringtrue.core.version import FORMAT_VERSION, VERSION
from ringtrue.models.scoring import Loaded, keeping
from ringtrue.posts.joining.reading import read_real
from ringtrue.posts.options import Data, ReadOptions
from ringtrue.posts.rows.cells import columns_of
from ringtrue.selection import pool as pools
from ringtrue.selection.block import MAX_REFERENCE, Encoder
from ringtrue.selection.method import SelectionSettings
from ringtrue.selection.methods import FIRST, population
from ringtrue.selection.provenance import reference_cells
from ringtrue.selection.quick_features import prepared
from ringtrue.selection.selecting import aims_of, check_selection
from ringtrue.selection.steering import Memory, Steering

_ALONE = 30  # choices, after which an only author is taken to stay so
_NEARLY_ALL = 0.9  # of the choices
_KEPT = dict.fromkeys(("text", "parent_text", "author", "prepared", "parent"), pl.String)


class _ChosenReply(NamedTuple):
    text: str
    author: str | None
    parent_id: str | None
    parent_text: str | None
    pair: str | None
    prepared: str
    block: int


class Selector:
    """Chooses among candidate replies as they come, so that all its choices together are like real replies.

    It learns once from `reference`, real replies that no audit will use. The options are those of `select`.
    One Selector serves all agents of a run, from any number of threads.
    """

    def __init__(
        self,
        reference: Data,
        *,
        method: str = option.METHOD.default,
        protocol: ProtocolName = option.PROTOCOL.default,
        no_models: bool = False,
        seed: int = option.SEED.default,
        device: str = option.DEVICE.default,
        quiet: bool = False,
        **reading: Any,
    ) -> None:
        settings = SelectionSettings(method, None, seed, not no_models, device, protocol)
        if check_selection(settings) not in (population.METHOD, FIRST):
            raise InputError(
                f"The method {method} needs the whole pool at once, so only `select` has it. "
                "A Selector takes population or first."
            )
        with quietly(quiet):
            if protocol == "paper":
                note("protocol='paper' changes nothing for a Selector.")
            real = pools.usable(read_real(reference, ReadOptions.of(reading)).posts, "reference replies")
            if (n_events := real["event"].drop_nulls().n_unique()) > 1:
                note(f"A Selector steers towards the replies of all {n_events:,} events together.")
            real = pools.sample_reference(real, 2 * MAX_REFERENCE, derive_seed(seed, "reference"))
            self._fit(real.select(*_KEPT), settings)

    def _fit(self, reference: pl.DataFrame, settings: SelectionSettings) -> None:
        self._reference, self._settings, self._lock = reference, settings, Lock()
        self._models: Loaded = {}
        self._choices: list[_ChosenReply] = []
        self._authors = Counter[str | None]()
        self._blocks: dict[tuple[str | None, str | None], int] = {}
        self._steering, self._warned = None, set[str]()
        self._answered = set(reference["parent"].drop_nulls())
        self._sizes = Counter(dict.fromkeys(range(pools.MIN_BLOCKS), 0))
        if settings.method == population.METHOD.name:
            encoder = Encoder.of(reference["prepared"], settings)
            self._steering = Steering(reference, encoder.embed if encoder else None)

    def choose(
        self,
        candidates: Iterable[str | None],
        parent: str | None = None,
        author: object = None,
        *,
        pair: object = None,
        parent_id: object = None,
    ) -> str:
        """One of `candidates`, unchanged. `parent` is the text that they answer, and `author` their writer.

        `pair` and `parent_id` only go into the table of choices, where an audit finds the true reply by them.
        """
        texts = _checked(candidates, parent)
        name, pair, parent_id = (None if each is None else str(each) for each in (author, pair, parent_id))
        *plain, answered = prepared([*texts, parent])
        usable = [(text, own) for text, own in zip(texts, plain, strict=True) if text and own]
        if not usable:
            cause = "all are empty, deleted or only a link" if texts else "the list is empty"
            raise InputError(f"There is no candidate to choose: {cause}. Give at least one with a text.")
        with self._lock, quietly(), keeping(self._models):
            block, best, is_copy = self._block_of(name, parent), 0, False
            if self._steering:
                best, is_copy = self._steering.choose([own for _, own in usable], answered, name, block)
            text, own = usable[best]
            self._remember(_ChosenReply(text, name, parent_id, parent, pair, own, block))
            if is_copy:
                self._warn_once(
                    "every candidate copies its parent or a reference reply, so a copy was chosen"
                )
            if self._steering and answered in self._answered:
                self._warn_once(
                    "the reference holds a real reply to this very parent, which flatters a comparison with "
                    "the true reply. For that, give a reference of replies to other messages"
                )
        return text

    def _warn_once(self, cause: str) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            warn(f"Warning: in choice {len(self._choices):,}, {cause}. This is said only once.")

    def _block_of(self, author: str | None, parent: str | None) -> int:
        """A new author, or else a new parent, joins the block that has the fewest choices."""
        return self._blocks.get(self._group(author, parent), min(self._sizes, key=self._sizes.__getitem__))

    def _group(self, author: str | None, parent: str | None) -> tuple[str | None, str | None]:
        # One author alone would make one block, which an audit must split. That fakes a low accuracy.
        is_alone = self._authors[author] >= max(_ALONE, _NEARLY_ALL * len(self._choices))
        return (author, None) if author and not is_alone else (None, parent)

    def _remember(self, choice: _ChosenReply) -> None:
        if any(group := self._group(choice.author, choice.parent_text)):
            self._blocks[group] = choice.block
        self._choices.append(choice)
        self._authors[choice.author] += 1
        self._sizes[choice.block] += 1

    def choices(self) -> pl.DataFrame:
        """The replies chosen so far, as a posts table with the columns that `select` adds for an audit."""
        with self._lock:
            chosen = list(self._choices)
        schema = dict.fromkeys(_ChosenReply._fields, pl.String) | {"block": pl.Int64}
        table = pl.DataFrame(chosen, schema, orient="row").with_columns(
            id=pl.format("choice-{}", pl.int_range(1, pl.len() + 1)), source=pl.lit("selector")
        )
        posts = columns_of(table, *POST_SCHEMA).with_columns(
            (table["block"] + 1).cast(pl.String).alias(BLOCK),
            pl.lit(self._settings.method).alias(SELECTION),
            pl.lit(aims_of(self._settings), pl.String).alias(OPTIMISED),
        )
        learned = self._reference if self._steering else self._reference.clear()
        cells = reference_cells(learned, posts.clear(), posts["text"])
        return Frame(posts.with_columns(cells.alias(REFERENCE)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, from which `load` goes on exactly here. It holds the reference's text."""
        with self._lock:
            record = {
                "settings": asdict(self._settings),
                "reference": self._reference.rows(),
                "choices": self._choices,
            }
            _write_saved(expanded(path), record, self._steering.memory.arrays() if self._steering else {})

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, device: str | None = None) -> Self:
        """The Selector that `save` wrote; on another `device`, if one is given."""
        record, arrays = _read_saved(file := expanded(path))
        try:
            settings = SelectionSettings(**record["settings"])
            reference = pl.DataFrame(record["reference"], _KEPT, orient="row")
            choices = [_ChosenReply(*row) for row in record["choices"]]
        except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError):
            raise _damaged(file) from None
        selector = cls.__new__(cls)
        with quietly():
            selector._fit(reference, replace(settings, device=device or settings.device))
        if steering := selector._steering:
            if _shapes(arrays) != _shapes(steering.memory.arrays()):
                raise _damaged(file)
            steering.memory = Memory(**arrays)
        for choice in choices:
            selector._remember(choice)
            if steering:
                steering.count(choice.prepared, choice.block)
        return selector

    def __repr__(self) -> str:
        return f"<Selector: {len(self._choices):,} choices, by {len(self._reference):,} reference replies>"


def _shapes(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: (array.shape, array.dtype) for name, array in arrays.items()}


def _checked(candidates: Iterable[str | None], parent: object) -> list[str | None]:
    if isinstance(candidates, str | bytes | Mapping) or not isinstance(candidates, Iterable):
        raise InputError(f"`candidates` takes a list of texts, not one {type(candidates).__name__}.")
    texts = list(candidates)
    for role, text in [*(("Each candidate", text) for text in texts), ("`parent`", parent)]:
        if not isinstance(text, str | None):
            raise InputError(f"{role} must be a text, not of type {type(text).__name__}. Give its content.")
        if text and has_surrogate(text):
            raise InputError(
                f"{role} must be whole text, but {text[:40]!a} holds a lone surrogate, half of a character. "
                "Remove it."
            )
    return texts


_RECORD = "selector.json"


def _is_ours(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if not name.endswith(".npy")] == [_RECORD]


def _write_saved(path: Path, record: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """A zip of JSON and NumPy arrays, none of which can run code when it is read."""
    if path.exists() and not (path.is_file() and not path.stat().st_size):
        if not (path.is_file() and _is_ours(path)):
            raise InputError(
                f"{path} exists and is not a saved Selector, or holds other files too. "
                "Move it, or give another file name."
            )
        if not vouch_for(path):
            keep_copy(path)
    with (
        atomic_path(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(
            _RECORD, json.dumps({"format_version": FORMAT_VERSION, "ringtrue": VERSION, **record})
        )
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as stream:
                np.save(stream, array, allow_pickle=False)
    remember(path, file_digest(path))


def _read_saved(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            record = json.loads(archive.read(_RECORD))
            if (version := record["format_version"]) <= FORMAT_VERSION:
                names = [name for name in archive.namelist() if name != _RECORD]
                return record, {name[:-4]: np.load(archive.open(name), allow_pickle=False) for name in names}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a file from Selector.save.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise _damaged(path) from None
    raise InputError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade ringtrue."
    )


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a saved Selector, or is damaged. Give a file from Selector.save.")
