"""Marks of a pipeline rather than of a writer."""

import polars as pl

from ringtrue.posts.text.mentions import PSEUDONYM

# As read, since preparing removes what looks like a tag.
_TEXT = pl.col("text").str.strip_chars()
_PREPARED = pl.col("prepared")
_LABELS = "reply|response|answer|assistant|ai|user|comment|post|tweet|message|output"
_REFUSAL = (
    r"\bas an ai\b|\bi(?:'m| am) (?:just |only )?(?:an ai|a (?:large )?language model)\b"
    r"|\bi(?: can't| cannot| won't|'m unable to| am unable to|'m not able to) "
    r"(?:assist|comply|fulfil|generate|create content|provide|help with (?:that|this))"
)
_DANGLING = "the|a|an|and|or|but|of|that's|my|your|their|our|because|which|its|than|into"
_HAS_LETTERS = _PREPARED.str.contains(r"\p{Ll}")

# What a post with the artefact does, in words that follow "12% of posts".
ARTEFACTS = {
    "are wrapped in quotes": _TEXT.str.contains(r"""(?s)^(?:".*"|“.*”|„.*[“”]|«.*»|「.*」|'.*')$"""),
    "start with a label such as “Reply:”": _TEXT.str.contains(
        rf"(?i)^[\s*#\[]*(?:{_LABELS})(?: \d+)?[*\]]*:"
    ),
    "hold think tags or chat tokens": _TEXT.str.contains(r"(?i)</?think(?:ing)?>|<\|\w+\|>|\[/?INST\]"),
    "are refusals": _PREPARED.str.replace_all("’", "'").str.contains(f"(?i){_REFUSAL}"),
    "use Markdown": _PREPARED.str.contains(
        r"(?m)\*\*[^*\n]+\*\*|^#{1,6} \w|```|^(?:[-*]|\d\.) .+\n+(?:[-*]|\d\.) "
    ),
    "end as if cut off": _PREPARED.str.contains(rf"(?:\b(?:{_DANGLING})|\w[,;，、،]|\w…)$"),
    "hold pseudonyms, which are longer than names": _PREPARED.str.contains(PSEUDONYM),
    "have line breaks": _PREPARED.str.contains("\n", literal=True),
    "are all in lower case": _HAS_LETTERS & ~_PREPARED.str.contains(r"\p{Lu}"),
    "have spaces around punctuation, as if tokenised": _PREPARED.str.count_matches(r"\w [.,?!](?: |$)") > 1,
}


def artefacts(posts: pl.DataFrame) -> pl.DataFrame:
    """For each post, a Boolean for each artefact."""
    return posts.select(**ARTEFACTS)
