"""What researchers' own tools leave: the results of the CHAT paper's code, ConvoKit corpora, and surveys."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from ringtrue.core.schema import SELECTION
from ringtrue.core.seeds import content_key
from ringtrue.posts.names import SKIP, Row
from ringtrue.posts.platforms.declaration import Coded, Declared, Drop

CHAT_FORMAT = "CHAT results"
CHAT_HUMAN = "human"
CHAT_POOL = "candidates"
_CHOSEN = {"response": "first", "ML_best_response": "forest", "cosine_best_response": "cosine"}


def _is_chat(record: dict[str, Any]) -> bool:
    has_replies = "response" in record or "all_valid_responses" in record
    return has_replies and {"user", "reply_to", "original_message"} <= record.keys()


def _chat_posts(record: dict[str, Any]) -> Iterator[Row]:
    """A record holds the real reply, the chosen replies and the pool."""
    # By content, so that the files of several models agree on it.
    pair = content_key(record["user"], record["reply_to"], record["original_message"])[:16]
    shared = {"author": record["user"], "parent_text": record["reply_to"], "pair": pair}
    yield {"id": f"{pair}:{CHAT_HUMAN}", "text": record["original_message"], "source": CHAT_HUMAN, **shared}
    for field, selection in _CHOSEN.items():
        if record.get(field) is not None:
            yield {
                "id": f"{pair}:{field}",
                "text": _reply_text(record[field]),
                "source": field,
                SELECTION: selection,
                **shared,
            }
    for number, candidate in enumerate(record.get("all_valid_responses") or (), 1):
        yield {"id": f"{pair}:{number}", "text": _reply_text(candidate), "source": CHAT_POOL, **shared}


def _reply_text(reply: Any) -> Any:
    return reply["response"] if isinstance(reply, dict) else reply


CHAT = Coded(
    CHAT_FORMAT,
    "Their JSON list",
    _is_chat,
    _chat_posts,
    note="Its sources are `human`, each selection, and `candidates`. Each command takes those that it needs",
    global_ids=False,
)


def _is_convokit(record: dict[str, Any]) -> bool:
    has_reply = "reply-to" in record or ("reply_to" in record and ("meta" in record or "speaker" in record))
    return has_reply and {"id", "text"} <= record.keys() and ("conversation_id" in record or "root" in record)


def _convokit_posts(record: dict[str, Any]) -> Iterator[Row]:
    """Older corpora say `user` and `root`."""
    parent = record.get("reply-to", record.get("reply_to"))
    speaker = record.get("speaker", record.get("user"))
    row = {
        "id": record["id"],
        "text": record["text"],
        "author": speaker["id"] if isinstance(speaker, dict) else speaker,
        "parent_id": parent,
        "time": record.get("timestamp"),
        "kind": "post" if parent is None or parent != parent else "comment",
        "thread_id": record.get("conversation_id", record.get("root")),
    }
    meta = (record.get("meta") or {}).items()
    # A corpus's own `source` or `event` need not mean what ours does.
    taken = row.keys() | {"parent_text", "pair", "event", "source"}
    yield row | {
        f"meta_{name}" if name in taken else name: value
        for name, value in meta
        if not isinstance(value, dict | list)
    }


CONVOKIT = Coded("ConvoKit", "The corpus folder or zip", _is_convokit, _convokit_posts, global_ids=False)

# Under a survey's header stand further rows of it, such as the questions' wording and ids.
IMPORT_ID = r"^\{\W?ImportId"

QUALTRICS = Declared(
    "Qualtrics",
    "Responses as CSV, TSV or xlsx",
    ("ResponseId RecordedDate", "StartDate EndDate Progress Finished", "ResponseId StartDate EndDate"),
    {"id": "ResponseId", "time": "RecordedDate EndDate"},
    (
        Drop("header row", "RecordedDate EndDate", r"^\D+$"),
        Drop("preview", "DistributionChannel", "^(?:preview|test)$"),
        Drop("preview", "Status", "^Survey (?:Preview|Test)$"),
    ),
    "`--text Q3` names the question",
)
SURVEYMONKEY = Declared(
    "SurveyMonkey",
    "Responses as CSV or xlsx",
    ("RespondentID CollectorID",),
    {"id": "RespondentID", "time": "EndDate"},
    (Drop("header row", "RespondentID", "^$"),),
    "`--text` takes the question's wording",
)


def without_header_rows(batch: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """Mark Qualtrics' in a first batch, whichever columns were exported. Also the zone of its times."""
    for number, row in enumerate(batch.head(2).iter_rows(), 1):
        if ids := [cell for cell in row if isinstance(cell, str) and re.match(IMPORT_ID, cell)]:
            zone = re.search(r'"timeZone":\s*"([^"]+/[^"]+)"', " ".join(ids))
            reason = pl.when(pl.int_range(pl.len()) < number).then(pl.lit("header row"))
            return batch.with_columns(reason.alias(SKIP)), zone[1] if zone else None
    return batch, None
