"""The names that people give their columns, and those of the columns that serve the reading."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ringtrue.core.schema import POST_COLUMNS, RUN, STEP

# Column of the posts table -> its usual names as `key` spells them, best first.
USUAL: dict[str, tuple[str, ...]] = {
    column: tuple(names.split())
    for column, names in {
        "text": "fulltext text replytext body message content rawcontent tweet tweettext posttext "
        "commenttext commentbody messagetext textoriginal generatedtext generatedreply response "
        "responsetext reply comment post utterance completion",
        "id": "idstr id commentid replyid tweetid statusid messageid utteranceid postid",
        "author": "author username screenname userscreenname userusername authorusername authorhandle handle "
        "authorname authordisplayname speaker user sender authorid userid agent agentid",
        "parent_text": "parenttext parentbody parentmessage parentcontent parentcomment parentpost "
        "replytotext inreplytotext parent replyto inreplyto",
        "parent_id": "parentid inreplytostatusidstr inreplytostatusid inreplytotweetid inreplytoid replytoid "
        "replytomessageid parentcommentid parent replyto inreplyto",
        "pair": "pair pairid",
        "event": "event eventname",
        "time": "createdat createdutc datetime timestamp time date publishedat postedat created",
        "source": "source",
        "thread": "thread threadid conversationid conversationidstr linkid",
    }.items()
}
EVERY_USUAL = frozenset(name for column in POST_COLUMNS for name in USUAL[column])
# Names of single tools. Such a column fills a role that has no other, and also keeps its own name.
_RARER = {
    "id": "cid tweetidstr msgid uri",
    "author": "uniqueid authoruniqueid useruniqueid ownerusername postownerusername accountacct acct "
    "accountusername authorscreenname authornickname authoruser userhandle userlogin fromuser fromusername "
    "sendername senderusername profilename commenter commentername commentauthor "
    "postedby creatorname creatorusername twitterhandle senderid fromname agentname speakername poster "
    "nickname account participantid owneruserid postauthor",
    "parent_id": "replytostatusid replytosid replytotweetid repliedtoid repliedtotweetid repliestoid "
    "replytocid replytocommentid replytopostid replytomsgid inreplytopostid inreplytocommentid isreplyto "
    "parentpostid parenttweetid parentmessageid commentparentid totweetid commentto",
    "time": "creationtime creationdate createtimeiso createtime createdtime createddate createdon "
    "datecreated publishdate publisheddate publishtime publishedtime published datepublished pubdate "
    "postdate posttime posteddate dateposted postcreated sentat takenat timestampms timestamputc "
    "unixtimestamp tweettime tweetcreatedat commentdate commenttime commentcreatedat "
    "dateutc datetimeutc createdatutc",
}
NAMES = {column: (*usual, *_RARER.get(column, "").split()) for column, usual in USUAL.items()}
EVERY_NAME = frozenset(name for column in POST_COLUMNS for name in NAMES[column])
# Of a simulation's runs and steps.
SIMULATED = {
    role: tuple(names.split())
    for role, names in {
        RUN: "run runid runnumber runno runindex runidx runname simulationrun simrun replicate replicateid "
        "replication repetition seed randomseed rngseed runseed",
        STEP: "step timestep simulationstep simstep stepnumber stepnum stepid stepindex round roundnumber "
        "roundnum roundno roundid roundindex tick iteration",
    }.items()
}
# Where a script or a server says why a request gave no text.
ERRORS = ("error", "error_message", "errorMessage", "exception")

# Thai, Japanese and Chinese put no space between words.
UNSPACED_SCRIPT = r"[\u0e00-\u0e7f\u3040-\u9fff]"


@lru_cache(1 << 14)
def key(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one name."""
    if name.startswith("\0"):  # a working column, which no name of a user's may find
        return name
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def find(name: str, columns: Iterable[str]) -> str | None:
    """The column that `name` means: itself if it is there, else one spelled like it."""
    columns = list(columns)
    return name if name in columns else next((column for column in columns if key(column) == key(name)), None)


def listing(values: Iterable[object], limit: int = 15) -> str:
    """Users' names or cells, shortened to fit a message."""
    shown = [repr(text if len(text := str(value)) <= 60 else text[:57] + "...") for value in values]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit:,} more" if len(shown) > limit else "")


PLACE = "\0place"  # a row's line or number in its file, for messages
SKIP = "\0skip"  # why a platform's record is no post; null for a post
ACCOUNT = "\0account"  # the author's id, where people may share a name
FILE = "file"  # of a folder, which a post is from
LOST = "[missing]"  # the parent of a comment that names none

Row = dict[str, Any]


def given(role: str) -> str:
    """The column in which a reader fills a role itself. It goes before any column of the input."""
    return f"\0{role}"
