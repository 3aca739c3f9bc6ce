"""Whether the same kinds of people post, at the same pace, to each other."""

from collections.abc import Iterator

from ringtrue.comparison import causes, wording
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.corpus.sides import EVENT, Place
from ringtrue.comparison.question import IS_TESTED, Question, Verdict, among_them
from ringtrue.comparison.rule import UNTESTED, Distance, Test, mark_different
from ringtrue.comparison.society import pictures
from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.community import Community
from ringtrue.comparison.society.traits import ACTIVITY, CYCLES, NETWORK, THREADS, TRAITS
from ringtrue.comparison.society.windows import DEGREES
from ringtrue.core.record import Results
from ringtrue.core.tables import Count, Keys, Number, Row, Table, Text
from ringtrue.core.words import counted, fixed, listed, percent
from ringtrue.stats.arrays import Mask
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED
from ringtrue.stats.trees import NONE

_TELLING = 500  # posts in a window. The range of smaller ones is mostly noise, and nothing passes by it
_SAID = 3
_CAUSES = dict.fromkeys(TRAITS, causes.TIMING) | dict.fromkeys(THREADS, causes.THREADS)
_CAUSES |= dict.fromkeys(ACTIVITY, causes.ACTIVITY) | dict.fromkeys(NETWORK, causes.NETWORK)
_CITES = {
    "Goh and Barabási, 2008": (
        "Goh, K.-I. and Barabási, A.-L. (2008). Burstiness and memory in complex systems. Europhysics "
        "Letters, 81(4), 48002."
    ),
    "Newman, 2003": "Newman, M. E. J. (2003). Mixing patterns in networks. Physical Review E, 67(2), 026126.",
}
_CITED = {
    "degree_assortativity": "assortativity (Newman, 2003)",
    "burstiness": "burstiness (Goh and Barabási, 2008)",
}


class CommunityRow(Keys):
    statistic: str
    observed: Number  # the mean of the real windows
    observed_low: Number  # their range
    observed_high: Number
    synthetic: Number
    outcome: Text
    difference: Number
    difference_low: Number
    difference_high: Number
    margin: Number
    q_value: Number
    posts: Count  # in a window
    windows: Count  # real ones
    whole_observed: Number  # uncut, and so of another size: the mean of the events
    whole_synthetic: Number  # and of the runs
    note: Text


COMMUNITY = Table("community", CommunityRow, by_event=False)


def _needs(case: Case) -> str | None:
    activity = Activity(case)
    if all(activity.has(activity.author != NONE)) or activity.has_threads or all(activity.is_timed):
        return None
    return "It needs authors, threads or times on both sides (--author, --parent-id, --time)."


def _decide(case: Case) -> Verdict:
    community = Community(Activity(case))
    rows, tested = {name: _row(community, name) for name in TRAITS}, community.tested
    whole = [
        Test(rows[name] | {"of": rows[name]}, name, community.shift(name).p_beyond(TRAITS[name].margin))
        for name in tested
    ]
    failed = mark_different(whole, list(_in_parts(community, rows)))
    found = Found({COMMUNITY: list(rows.values()), **_pictures(community)}, list(_notes(community)))
    if not tested:
        reasons = dict.fromkeys(row["note"] for name, row in rows.items() if name != "group_assortativity")
        return Verdict(UNTESTED, ["No statistic could be tested.", *list(reasons)[:2]], found=found)
    open_ = [name for name in tested if rows[name]["outcome"] == UNDECIDED]
    outcome = DIFFERENT if failed else UNDECIDED if open_ or community.unseen else EQUIVALENT
    faults = _faults(failed)
    said = [
        *(_on_failures(faults, len(tested)) if failed else _on_the_rest(rows, tested, open_, community.size))
    ]
    if not failed and community.unseen:
        said.append(f"It cannot pass while its {listed(community.unseen)} cannot be compared with the real.")
    brief = said[-1] if outcome == UNDECIDED and not open_ else ""
    if rest := [TRAITS[name].label for name in TRAITS if name not in tested]:
        said.append(f"Not tested: {listed(rest, 8)}.")
    distances = [
        Distance(name, TRAITS[name].label, community.shift(name), TRAITS[name].margin) for name in tested
    ]
    return Verdict(outcome, said, failed, found=found, brief=brief, faults=faults, distances=distances)


def _row(community: Community, name: str) -> Row:
    margin, lack = TRAITS[name].margin, community.readings.lacks.get(name)
    row = community.activity.posts.row(statistic=name, outcome=UNTESTED, margin=margin, note=lack)
    if not (reading := community.readings.found.get(name)):
        return row | {"note": lack or "Too few windows have a value of it."}
    row |= dict(zip(("observed", "synthetic"), reading.means(), strict=True))
    row |= dict(zip(("whole_observed", "whole_synthetic"), reading.wholes, strict=True))
    row |= {"observed_low": reading.low, "observed_high": reading.high}
    row |= {"posts": reading.posts, "windows": reading.windows}
    if lack:
        return row
    shift = community.shift(name)
    usual = 2 * reading.deviation if community.size >= _TELLING else -shift.reach(0.9)
    return row | {
        "outcome": EQUIVALENT if abs(shift.value) <= margin + usual else UNDECIDED,
        "difference": shift.value,
        "difference_low": shift.value - shift.reach(0.95),
        "difference_high": shift.value + shift.reach(0.95),
    }


def _places(activity: Activity) -> Iterator[tuple[Place, Mask]]:
    """With the simulated worlds of each."""
    posts = activity.posts
    for code, name in enumerate(posts.event_names if len(posts.event_names) > 1 else ()):
        yield Place(EVENT, name), activity.events[activity.firsts] == code
    numbers = posts.column("run_number")[activity.firsts]
    yield from ((place, numbers == number) for number, place in posts.runs.items())


def _in_parts(community: Community, rows: dict[str, Row]) -> Iterator[Test]:
    for place, worlds in _places(community.activity):
        for name in community.tested:
            for found in (community.readings.found, *community.readings.others):
                if (reading := found.get(name)) and reading.usable(worlds).any():
                    real, made = reading.means(worlds)
                    p_value = community.shift(name, worlds, reading).p_beyond(TRAITS[name].margin)
                    yield Test({"of": rows[name], "observed": real, "synthetic": made}, name, p_value, place)


def shown(name: str, value: float | None) -> str:
    return percent(value) if name in TRAITS and TRAITS[name].is_share else fixed(value)


def _levels(name: str, row: Row) -> str:
    return wording.levels(TRAITS[name].label, shown(name, row["observed"]), shown(name, row["synthetic"]))


def _windows(row: Row) -> str:
    """A cycle is taken over whole runs."""
    return "" if row["statistic"] in CYCLES else f", in stretches of {row['posts']:,} posts"


def _faults(failed: list[Test]) -> list[Fault]:
    def size(test: Test) -> tuple[bool, float]:
        return bool(test.place), -abs(test.row["synthetic"] - test.row["observed"])

    return [
        Fault(
            _CAUSES[test.aspect],
            wording.placed(test.place, _levels(test.aspect, test.row) + _windows(test.row["of"])),
            test.aspect,
            test.place,
            test.q_value,
            row=test.row["of"],
        )
        for test in sorted(failed, key=size)
    ]


def _on_failures(faults: list[Fault], tested: int) -> Iterator[str]:
    yield f"The simulation differs in {len(faults):,} of {counted(tested, 'statistic')} tested."
    yield from (each.sentence for each in faults[:_SAID])
    if rest := [TRAITS[each.about].label for each in faults[_SAID:]]:
        yield f"It also differs in {listed(rest, 4)}."


def _on_the_rest(rows: dict[str, Row], tested: list[str], open_: list[str], size: int) -> Iterator[str]:
    extent = f"{counted(len(tested), 'statistic')} tested"
    if not open_:
        yield f"The simulation is within the margin of the usual real range in each of {extent}."
        return
    yield f"None of {extent} was shown to differ, but {len(open_):,} could not be shown to be close."
    row = max((rows[name] for name in open_), key=lambda row: abs(row["difference"]) / row["margin"])
    name, bound = row["statistic"], max(-row["difference_low"], row["difference_high"])
    yield f"Furthest off, {_levels(name, row)}, a gap of at most {fixed(min(bound, TRAITS[name].span))}."
    if size < _TELLING:
        yield (
            f"A pass takes runs of {_TELLING} posts, and about {(DEGREES + 1) * _TELLING:,} real ones in an "
            "event."
        )


def _pictures(community: Community) -> dict[object, list[Row]]:
    found, windows = community.readings.found, next(iter(community.windows), None)
    return {
        pictures.LEVELS: list(pictures.activity_levels(windows))
        if windows and "activity_gini" in found
        else [],
        pictures.HOURS: list(pictures.hours(community.pace)) if "daily_cycle" in found else [],
        pictures.NETWORKS: (
            list(pictures.networks(community.activity, windows))
            if windows and "ties_per_post" in found
            else []
        ),
    }


def _notes(community: Community) -> Iterator[str]:
    if not (community.tested and community.windows):
        return
    source, activity, windows = community.activity.posts.source, community.activity, community.windows[0]
    if len(community.windows) > 1:
        yield (
            f"The runs or events of {source!r} differ in size. The community’s figures are of those that "
            "hold "
            "most posts, and each of the others was tested against real windows of its own size."
        )
    if len(windows.of_world(windows.made[0])) > 1:
        yield (
            f"For its community, {source!r} was cut into windows of {windows.size:,} posts, as the real "
            "side was."
        )
    if unused := int(activity.synthetic.sum()) - sum(
        len(each) for own in community.windows for each in own.made
    ):
        yield (
            f"The community of {source!r} leaves out {counted(unused, 'post')} of its smallest runs or "
            "events."
        )


def _methods(results: Results) -> Iterator[str]:
    if statistics := set(results.tables[COMMUNITY.name].filter(IS_TESTED)["statistic"]):
        among = among_them(_CITED, statistics)
        yield (
            f"Statistics of the whole community{among} were set against their variation within the real "
            "posts."
        )


QUESTION = Question(
    "community",
    "Do the same kinds of people post, at the same pace, to each other?",
    needs=_needs,
    flag="--author",
    decide=_decide,
    tables=(COMMUNITY, pictures.LEVELS, pictures.HOURS, pictures.NETWORKS),
    methods=_methods,
    cites=_CITES,
)
