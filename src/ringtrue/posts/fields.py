"""What a field or a table seems to hold, by the words of its name and by a sample of its values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

import polars as pl

from ringtrue.posts.names import NAMES, UNSPACED_SCRIPT, key

SAMPLE = 200
SENTENCE = rf"[^\W\d]\S*\s+\S+\s+\S*[^\W\d]|{UNSPACED_SCRIPT}{{4}}"

PERSON = (
    "author user username owner sender creator poster account handle nickname nick speaker participant "
    "persona agent commenter writer actor character member bot who by from"
)
WEAK = ("name", "role", "source")  # only their values can show that they are the author
LINK = "reply replies replied replying parent answers responding responds target ref reference"
# Of what a post is addressed to or is about, and so not of the post itself.
OTHER = (
    f"{LINK} to mentioned mentions quoted retweeted referenced original like liked followee followed "
    "recipient receiver editor root seen context previous observation feed timeline input"
)
# Sentences that nobody posted.
NOT_POSTED = (
    "prompt prompts request instruction instructions system params config settings bio biography profile "
    "persona personas description memory memories thought thoughts thinking reason reasoning rationale "
    "reflection reflections explanation error errors survey surveys interview interviews summary goal"
)
_WRAPPERS = (
    r"(?:data|payload|\w*args|arguments|param(?:eter)?s|details|info|meta(?:data)?|event|action|entry|"
    r"result|object)"
)

POSTS, COMMENTS, MESSAGES, THREADS, PEOPLE = "posts", "comments", "messages", "threads", "people"
_KINDS = {
    POSTS: "post|tweet|status|toot|submission|threadpost",
    COMMENTS: "comment|reply|replie|answer",
    MESSAGES: "message|utterance|turn",
    THREADS: "thread|conversation|discussion|dialog|dialogue|debate|topic|question",
    PEOPLE: "user|agent|author|account|participant|persona|member|profile|people|node|speaker|user mgmt|bot|"
    "character",
}
_BEFORE_A_KIND = "all|sim|simulated|generated|forum|social|blog|auth|reddit|twitter|agent|user|post|thread"
_NOUNS = (
    "post|tweet|status|toot|comment|reply|message|msg|utterance|utt|turn|entry|item|note|content|contribution"
)
_SAID = f"(?:{'|'.join(PERSON.split())})"
# Names that `NAMES` lacks, as their words with spaces between.
_PATTERNS = {
    "text": rf"(?:(?:{_NOUNS}) )(?:text|content|body)",
    "id": rf"(?:(?:{_NOUNS}) )?(?:id|uuid|guid|key|no|num|number|index|idx)|turn",
    "author": rf"(?:(?:source|src|acting|posted|written|created|sent|{_NOUNS}) )?{_SAID}(?: {_SAID})?"
    r"(?: (?:(?:display |screen |user )?name|id))?|(?:display )?name|role|source|op|asker|replier|responder",
    "time": rf"(?:(?:{_NOUNS}|sim|simulated|simulation) )?(?:ts|when|time|timestamp|date|datetime|"
    r"(?:posted|sent|written|created|published)(?: (?:at|on|time|ts|date))?)",
    "thread": r"(?:thread|conv|convo|conversation|discussion|dialog|dialogue|debate|root(?: post)?)"
    r"(?: (?:id|no|num|number|index|idx|key))?|thread (?:title|name)",
}


@lru_cache(1 << 14)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name))


@lru_cache(1 << 14)
def says(name: str, some: str) -> bool:
    return not set(words(name)).isdisjoint(some.split())


@lru_cache(4096)
def kind_of(name: str) -> str | None:
    """What a table or a list of this name holds."""
    spelled = re.sub(rf"^(?:{_BEFORE_A_KIND}) (?!mgmt)", "", " ".join(words(name)))
    return next((kind for kind, own in _KINDS.items() if re.fullmatch(f"(?:{own})(?:e?s)?", spelled)), None)


def posts_and_comments(names: Sequence[str]) -> list[str]:
    """Of tables that hold texts, the one of posts and those that answer it. None if that is unclear."""
    by_kind = {kind: [name for name in names if kind_of(name) == kind] for kind in _KINDS}
    if len(by_kind[THREADS]) == 1 and (answers := by_kind[POSTS] + by_kind[COMMENTS] or by_kind[MESSAGES]):
        return by_kind[THREADS] + answers
    posts = by_kind[POSTS] or by_kind[MESSAGES]
    if len(posts) == 1 or (not posts and len(by_kind[COMMENTS]) == 1):
        return posts + by_kind[COMMENTS]
    return list(names) if len(names) == 1 else []


def describes_a_person(fields: Iterable[str]) -> bool:
    return any(key(field) in ("age", "gender", "bio", "persona", "occupation") for field in fields)


def are_edges(name: str, fields: Collection[str]) -> bool:
    """Whether a table or a list may say which post answers which."""
    return (
        (
            says(name, "edge edges link links reply replies tree relations")
            or named_for("parent_id", fields) != []
        )
        and not says(name, f"{PERSON} follow follows friend social network repost retweet quote like")
        and any(says(field, "target dst to parent") for field in fields)
        and not named_for("text", fields)
    )


def unwrapped(path: str, home: str = "") -> str:
    """`data.user.name` is `user.name`. So is `post.user.name`, if the text is at `home`, in `post`."""
    return re.sub(rf"(?i)^(?:{_WRAPPERS}\.)+", "", path.removeprefix(f"{home}.") if home else path)


@lru_cache(1 << 14)
def rank(role: str, path: str, home: str = "") -> int | None:
    """How usual a name this is for the role, 0 being the most; None if it is no name for it."""
    if path.startswith("\0"):
        return None
    usual, inner = NAMES[role], unwrapped(path, home)
    if key(path) in usual:
        return usual.index(key(path))
    if role == "text" and "." in path:
        way, _, inner = path.rpartition(".")
        if says(way, f"{NOT_POSTED} {PERSON} {OTHER}") and key(way) != "reply":
            return None
    if role not in ("pair", "event", "source") and key(inner) in usual:
        return len(usual) + usual.index(key(inner))
    return 2 * len(usual) if re.fullmatch(_PATTERNS.get(role, "\0"), " ".join(words(inner))) else None


def is_listed(role: str, path: str, home: str = "") -> bool:
    """Whether it has one of the role's own `NAMES`, and not only one that is built like them."""
    return rank(role, path, home) not in (None, 2 * len(NAMES[role]))


def named_for(role: str, columns: Iterable[str], home: str = "") -> list[str]:
    """The likeliest first."""
    ranks = {name: found for name in columns if (found := rank(role, name, home)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def sample_of(cells: pl.Series) -> list[str]:
    values = (value[:300].strip() for value in cells.drop_nulls().head(SAMPLE).to_list())
    return [value for value in values if value not in ("", "NA") and not value.startswith(("[", "{"))]


def share_of(values: list[str], pattern: str) -> float:
    return sum(1 for _ in filter(re.compile(pattern).search, values)) / max(len(values), 1)


def _is_prompt(name: str) -> bool:
    is_asked = says(name, "prompt prompts request instruction instructions system input params")
    is_answered = says(name, "response reply answer output completion generated")
    return (is_asked and not is_answered) or name.startswith("body.messages")


def likely_texts(columns: Mapping[str, pl.Series]) -> list[str]:
    """The columns that hold sentences, the longest and most varied first. A prompt is nobody's post."""
    samples = {name: sample_of(cells) for name, cells in columns.items() if not _is_prompt(name)}
    sizes = {
        name: sum(map(len, set(values)))
        for name, values in samples.items()
        if share_of(values, SENTENCE) >= 0.3 and share_of(values, r"^\w{3},? \w{2,3} \w{2,3} \d\d") < 0.5
    }
    return sorted(sizes, key=lambda name: (says(name, NOT_POSTED), -sizes[name]))


def may_be_posted(name: str) -> bool:
    """Of a field with sentences and no usual name."""
    return not name.startswith("\0") and not says(name, f"{NOT_POSTED} title topic subject name location")
