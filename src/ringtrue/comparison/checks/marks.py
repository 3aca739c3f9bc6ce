"""The marks that a failed generation, a pipeline or an export leaves on a post."""

from dataclasses import dataclass

import polars as pl

from ringtrue.comparison.causes import ARTEFACTS, EXPORT, FAILED, TYPING, Cause
from ringtrue.comparison.checks import patterns
from ringtrue.measures.catalogue import MEASURES
from ringtrue.posts.text.mentions import PSEUDONYM

# As read, since preparing removes what looks like a tag.
_TEXT = pl.col("text").str.strip_chars().str.replace_all("’", "'")
_PREPARED = pl.col("prepared")
_LOWER, _AUTHOR = (
    _TEXT.str.to_lowercase(),
    pl.col("author").cast(pl.String).str.strip_chars().str.to_lowercase(),
)

_DANGLING = "the|a|an|and|or|but|of|that's|my|your|their|our|because|which|its|than|into"
_OPENING, _CLOSING = '["“„«「]', '["”“»」]'
_QUOTES = _TEXT.str.count_matches('["“”„«»「」]')

_PUNCTUATION = "punctuation_count", "punctuation_ratio"
_CAPITALS = "uppercase_count", "uppercase_ratio"
_SENTENCES = "sentence_count", "sentence_length_variance", "clauses_per_sentence"
_LENGTH = "word_count", "char_count"
ADDED_WORDS = *_LENGTH, *_PUNCTUATION, *_CAPITALS


@dataclass(frozen=True)
class Mark:
    name: str
    deed: str  # in words that follow "12% of posts"
    found: pl.Expr
    distorts: tuple[str, ...]
    causes: tuple[Cause, Cause] = (EXPORT, ARTEFACTS)  # where the real side has it, and the simulated
    fix: str = ""


def _failure(name: str, deed: str, pattern: str) -> Mark:
    return Mark(name, deed, _TEXT.str.contains(pattern), tuple(MEASURES), (EXPORT, FAILED))


_HABIT = TYPING, ARTEFACTS  # people do it too
_STRIP = "Strip it from the posts that you have."
MARKS = (
    _failure("error", "are error messages", patterns.ERROR),
    _failure("null", "are only a word for nothing, such as “None”", patterns.NOTHING),
    _failure("refusal", "are refusals", patterns.REFUSAL),
    Mark(
        "role label",
        "have a label such as “Reply:” or “Human:”",
        _TEXT.str.contains(patterns.ROLE_LABEL),
        ADDED_WORDS,
        fix=_STRIP,
    ),
    Mark(
        "speaker name",
        "start with their speaker’s name",
        (_LOWER.str.extract(r"^[\s*\[<@]*([^\n:\]>*]{1,60})[*\]>]*:").str.strip_chars() == _AUTHOR).fill_null(
            False
        )
        | _TEXT.str.contains(r"(?i)^\W*(?:user|agent) ?@?\S+ (?:posted|said|says|wrote|replied|writes):"),
        ADDED_WORDS,
        fix=_STRIP,
    ),
    Mark(
        "preamble",
        "start with a preamble such as “Here’s a tweet:”",
        _TEXT.str.contains(patterns.PREAMBLE),
        (*ADDED_WORDS, *_SENTENCES),
        fix=_STRIP,
    ),
    Mark(
        "afterword",
        "end with a remark on the post, such as its length",
        _TEXT.str.contains(patterns.AFTERWORD),
        (*ADDED_WORDS, *_SENTENCES),
        fix=_STRIP,
    ),
    Mark(
        "JSON",
        "are raw JSON or another data structure",
        _TEXT.str.contains(patterns.STRUCTURED),
        (*ADDED_WORDS, "avg_word_length"),
        fix="Parse it, and keep the field that holds the text.",
    ),
    Mark(
        "chat tokens",
        "hold think tags or chat tokens",
        _TEXT.str.contains(patterns.CHAT_TOKENS),
        tuple(MEASURES),
        fix="Keep only the text of the final answer.",
    ),
    Mark(
        "placeholder",
        "hold a placeholder such as “[Name]”",
        _TEXT.str.contains(patterns.PLACEHOLDER),
        _PUNCTUATION,
    ),
    Mark(
        "name and colon",
        "start with a name and a colon",
        _TEXT.str.contains(patterns.NAME),
        ADDED_WORDS,
        _HABIT,
        _STRIP,
    ),
    Mark(
        "list number",
        "start with a list’s number or bullet",
        _TEXT.str.contains(patterns.LIST_ITEM),
        (*_SENTENCES, *_PUNCTUATION),
        _HABIT,
        _STRIP,
    ),
    Mark(
        "wrapped in quotes",
        "are wrapped in quotes",
        _TEXT.str.contains(rf"(?s)^(?:{_OPENING}.*{_CLOSING}|'.*'|‘.*'|».*«)\.?$"),
        _PUNCTUATION,
        _HABIT,
        "Strip the quotes.",
    ),
    Mark(
        "quotes before a hashtag",
        "are in quotes, with hashtags or emoji after them",
        _TEXT.str.contains(rf"(?s)^{_OPENING}.*{_CLOSING}(?:\s*(?:#\w+|[\p{{So}}\p{{Mn}}\u200d]))+\W*$"),
        _PUNCTUATION,
        _HABIT,
        "Strip the quotes.",
    ),
    Mark(
        "opening quote only",
        "open a quote that never closes",
        _TEXT.str.contains(f"^{_OPENING}") & (_QUOTES == 1),
        (*_LENGTH, *_PUNCTUATION),
        _HABIT,
        "Strip the quote, and raise the limit on tokens.",
    ),
    Mark(
        "cut off",
        "end as if cut off",
        _PREPARED.str.contains(rf"(?:\b(?:{_DANGLING})|\w[,;，、،]|\w…)$"),
        (*_LENGTH, *_SENTENCES),
        _HABIT,
        "Raise the limit on tokens.",
    ),
    Mark(
        "lost space",
        "lack the space after a full stop",
        _PREPARED.str.contains(r"\p{Ll}{2}[.!?]\p{Lu}(?:\p{Ll}|[ '’])"),
        (*_SENTENCES, "word_count", "avg_word_length"),
        _HABIT,
        "Look for code that removes or joins what follows a full stop.",
    ),
    Mark(
        "Markdown",
        "use Markdown",
        _PREPARED.str.contains(r"(?m)\*\*[^*\n]+\*\*|^#{1,6} \w|```|^(?:[-*]|\d\.) .+\n+(?:[-*]|\d\.) "),
        _PUNCTUATION,
        _HABIT,
        "Ask for plain text.",
    ),
    Mark(
        "pseudonyms",
        "hold pseudonyms, which are longer than names",
        _PREPARED.str.contains(PSEUDONYM),
        ("char_count", "avg_word_length"),
    ),
    Mark(
        "tokenised",
        "have spaces around punctuation, as if tokenised",
        _PREPARED.str.count_matches(r"\w [.,?!](?: |$)") > 1,
        ("char_count", "avg_word_length", *_PUNCTUATION),
        _HABIT,
    ),
    Mark(
        "line breaks",
        "have line breaks",
        _PREPARED.str.contains("\n", literal=True),
        _SENTENCES,
        (TYPING, TYPING),
    ),
    Mark(
        "lower case",
        "are all in lower case",
        _PREPARED.str.contains(r"\p{Ll}") & ~_PREPARED.str.contains(r"\p{Lu}"),
        _CAPITALS,
        (TYPING, TYPING),
    ),
)


def marked(posts: pl.DataFrame) -> pl.DataFrame:
    """For each post, a Boolean for each mark. A name and a colon count only where nothing says more."""
    found = posts.select(**{each.name: each.found for each in MARKS})
    return found.with_columns(
        pl.col("name and colon") & ~pl.any_horizontal("error", "role label", "speaker name")
    )
