"""The verdict on groups, in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.groups.cells import groups_of
from ringtrue.comparison.rule import UNTESTED, Test
from ringtrue.core.tables import Row
from ringtrue.core.words import alike, counted, fixed, label, listed, percent
from ringtrue.measures.catalogue import in_a_sentence

DISTORTED, REST = "distorted", "rest"
DISTORTIONS = EXAGGERATED, FLATTENED, REVERSED, INVENTED = "exaggerated", "flattened", "reversed", "invented"
SHARE, CONTRAST = "share", "contrast"


def why_not(comparison: Comparison, rows: list[Row], column: str) -> str:
    own = groups_of(comparison)
    sides = [set(np.unique(own[comparison.design.synthetic == side])) - {-1} for side in (0, 1)]
    needs = "it needs the same two or more on both sides (--group, --author-table)."
    for name, groups in zip(SIDES, sides, strict=True):
        if len(groups) < 2:
            return f"The {name} posts have {'one' if groups else 'no'} value of {label(column)}, and {needs}"
    if not sides[0] & sides[1]:
        return f"The sides share no value of {label(column)}, and {needs}"
    cause = Counter(row["note"] for row in rows).most_common(1)[0][0]
    return f"No contrast between the groups of {label(column)} could be tested. {cause}"


def on_shares(shares: list[Row], failed: list[Test]) -> Iterator[str]:
    if own := [test for test in failed if test.aspect == SHARE]:
        # A group that is missing matters more than the one that takes its place.
        top = min(
            own, key=lambda test: (bool(test.place), test.row["synthetic"] > 0, -test.row["difference"])
        )
        whose = f"posts of {top.place}" if top.place else "simulated posts"
        yield (
            f"The group {label(top.row['group'], 32)} wrote {percent(top.row['synthetic'])} of the {whose}, "
            f"and {percent(top.row['observed'])} of the real ones."
        )
    elif any(row["outcome"] != UNTESTED for row in shares):
        yield "The groups’ shares of the posts were not shown to differ."
        if missing := [label(row["group"], 32) for row in shares if not row["synthetic"]]:
            yield f"No simulated post is by {listed(missing, 3, 'or')}, but among so few writers that may be chance."


def on_contrasts(rows: list[Row], failed: list[Test], worst: list[Row]) -> Iterator[str]:
    if not (tested := [row for row in rows if row["outcome"] != UNTESTED]):
        yield "No contrast between the groups could be tested."
        return
    between = (
        "each group and the rest"
        if rows[0]["versus"] == REST
        else f"{label(rows[0]['group'], 32)} and {label(rows[0]['versus'], 32)}"
    )
    extent = f"{counted(len(tested), 'contrast')} tested between {between}"
    if own := [test for test in failed if test.aspect == CONTRAST]:
        counts = Counter(row["outcome"] for row in tested)
        yield f"Of {extent}: {listed([f'{counts[each]:,} {each}' for each in DISTORTIONS if counts[each]])}."
        top = max(
            own,
            key=lambda test: (not test.place, abs(test.row["excess"]) / (test.row["sd_observed"] or np.inf)),
        )
        real, made = alike(top.row["contrast_observed"], top.row["contrast_synthetic"])
        whose = f" of {label(top.row['group'], 32)}" if rows[0]["versus"] == REST else ""
        where = f", in {top.place}" if top.place else ""
        yield (
            f"The largest distortion is in {in_a_sentence(top.row['measure'])}{whose}{where}: {made}, where "
            f"people's contrast is {real}."
        )
    else:
        yield f"None of {extent} was shown to differ from the real one."
        reach = [
            (row["excess_high"] - row["excess"]) / row["sd_observed"] for row in tested if row["sd_observed"]
        ]
        if reach:
            yield f"An excess of {fixed(np.median(reach))} standard deviations could well be missed."
    if small := sorted({row["group"] for row in rows} - {row["group"] for row in tested}):
        yield f"Left out, for want of authors on a side: {listed([label(name, 32) for name in small], 3)}."
    if worst and worst[0]["clearly_worst"]:
        yield f"The group imitated worst is {label(worst[0]['group'], 32)}."
