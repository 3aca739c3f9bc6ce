"""Checks for the marks of a pipeline rather than of a writer: artefacts, and posts that were lost."""

import numpy as np
import polars as pl
from scipy import stats

from ringtrue.comparison.checks.finding import Finding, rough_percent, side_shares, stands_out
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.posts.text.mentions import PSEUDONYM
from ringtrue.posts.text.prepare import DELETED, EMPTY, LINK_ONLY, REMOVED
from ringtrue.stats.arrays import Codes, Mask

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


# Each kind also counts alone, so that people's deleted posts excuse no empty output.
_LOSSES = {
    "empty": [EMPTY],
    "only a link": [LINK_ONLY],
    "marked as deleted": [DELETED, REMOVED],
    "empty, deleted or only a link": [EMPTY, LINK_ONLY, DELETED, REMOVED],
}
_BY, _TIMES, _P_VALUE = 0.05, 2, 0.01


def losses(comparison: Comparison, counts: pl.DataFrame) -> Finding:
    """`counts` is the audit's table of that name. The values are each side's share of lost posts."""
    own = counts.filter(source=comparison.source, event=comparison.event)
    sides = [own.filter(side=side) for side in SIDES]
    totals = np.array([side["posts"].sum() for side in sides])
    lost = {
        kind: np.array([side.filter(pl.col("status").is_in(reasons))["posts"].sum() for side in sides])
        for kind, reasons in _LOSSES.items()
    }
    flagged = [kind for kind in lost if _is_clearly_more(lost[kind], totals)]
    kind = max(flagged, key=lambda each: lost[each][1]) if flagged else list(lost)[-1]
    observed, synthetic = lost[kind] / totals
    message = (
        f"{rough_percent(synthetic)} of synthetic posts were {kind}, against {rough_percent(observed)} of "
        "observed posts."
    )
    if flagged:
        message += " Only the rest are judged, so the source may look more real than it is."
    return Finding((observed, synthetic), bool(flagged), message)


def _is_clearly_more(lost: Codes, totals: Codes) -> bool:
    observed, synthetic = lost / totals
    odds_ratio, p_value = stats.fisher_exact([lost[::-1], (totals - lost)[::-1]], alternative="greater")
    return bool(synthetic - observed >= _BY and odds_ratio >= _TIMES and p_value < _P_VALUE)


def one_sided_artefacts(sample: Comparison, found: dict[str, Mask]) -> Finding:
    shares = {name: side_shares(sample, marked) for name, marked in found.items()}
    names = sorted(found, key=lambda name: -np.ptp(shares[name]))
    sides = {name: int(np.argmax(shares[name])) for name in names}
    flagged = [name for name in names if stands_out(sample, found[name], sides[name], by=0.05, times=4)]
    if not flagged:
        return Finding(shares[names[0]], False, "No artefact of formatting is confined to one side.")
    clauses = [
        f"{rough_percent(max(shares[name]))} of {SIDES[sides[name]]} posts {name}, against "
        f"{rough_percent(min(shares[name]))} of {SIDES[1 - sides[name]]} posts."
        for name in flagged
    ]
    message = " ".join(clauses) + " If the pipeline caused this, detectors are finding the pipeline."
    first = flagged[0]
    return Finding(shares[first], True, message, found[first] & (sample.design.synthetic == sides[first]))
