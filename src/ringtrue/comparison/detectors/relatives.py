"""Which posts are related, and folds that no two related posts cross."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.seeds import generator
from ringtrue.measures.near_copies import families, near_copies
from ringtrue.stats.arrays import Codes, Mask, cross
from ringtrue.stats.design import Design
from ringtrue.stats.folds import assign_folds, link

NEAR_COPY = "near-copy"

_NEARLY_ALL = 0.9  # of a side's posts: what is left is too little to train on
_LARGE_RUN = 50  # posts in the sample
_FOLDS = 5
_CROSSED_FOLDS = 3  # each way, so nine in all
_ENOUGH = 0.72  # of a side to train on, where five whole folds leave 0.8
_WORTH_CROSSING = 1.15  # times the training posts, since nine folds cost more than five


@dataclass(frozen=True)
class Relatives:
    kinds: dict[str, Codes]  # of `block`, `author`, `parent` and `thread`, those that some posts share
    pairs: Codes
    texts: Codes
    copies: Any  # sparse, posts × posts

    @classmethod
    def of(cls, posts: Comparison) -> "Relatives":
        kinds = {kind: posts.column(f"{kind}_code") for kind in posts.clustered_by}
        blocks = posts.column("block_code")
        if 1 < len(np.unique(blocks[posts.design.synthetic])) < posts.design.synthetic.sum():
            kinds = {"block": blocks} | kinds
        copies = near_copies(posts.corpus.texts(posts.rows))
        return cls(kinds, posts.column("pair_code"), posts.column("text_code"), copies)

    @cached_property
    def families(self) -> Codes:
        return families(self.copies, self.texts)

    def repeats(self, synthetic: Mask, runs: Codes) -> Mask:
        """The copies and near-copies of an earlier post of the same side.

        Large runs are taken one by one, since each may start from the same seeded posts.
        """
        if synthetic.sum() < _LARGE_RUN * len(np.unique(runs[synthetic])):
            runs = np.zeros_like(runs)
        is_repeat = np.ones(len(runs), dtype=bool)
        is_repeat[np.unique(cross(self.families, 2 * runs + synthetic), return_index=True)[1]] = False
        return is_repeat

    def without_copies(self, posts: Mask) -> "Relatives":
        """With these posts as nobody's copy, so that a detector can learn what a source keeps repeating."""
        kept = sparse.diags_array((~posts).astype(float))
        copies = sparse.csr_array(kept @ self.copies @ kept, dtype=bool)
        copies.eliminate_zeros()
        return replace(self, texts=_apart(self.texts, posts), copies=copies)

    def giants(self, synthetic: Mask) -> list[str]:
        """The kinds of which one cluster holds nearly all synthetic posts, while the observed have many."""

        def largest(codes: Codes) -> float:
            return np.unique(codes, return_counts=True)[1].max() / len(codes)

        return [
            kind
            for kind, codes in self.kinds.items()
            if kind != "block"
            and largest(codes[synthetic]) >= _NEARLY_ALL
            and largest(codes[~synthetic]) < 0.5
        ]

    def without_clusters(self, kinds: list[str], posts: Mask) -> "Relatives":
        return replace(self, kinds=self.kinds | {kind: _apart(self.kinds[kind], posts) for kind in kinds})

    def to(self, posts: Mask) -> Mask:
        """These posts, and all that are related to one of them."""
        related = self.copies @ posts
        for codes in (*self.kinds.values(), self.pairs, self.texts):
            related |= np.isin(codes, codes[posts])
        return related

    def joined(self, *kinds: str) -> Codes:
        """The smallest groups that keep each of these kinds whole, where the posts have it."""
        known = self.kinds | {"pair": self.pairs, NEAR_COPY: self.families}
        return link(np.arange(len(self.texts)), *(known[kind] for kind in kinds if kind in known))


def _apart(codes: Codes, posts: Mask) -> Codes:
    return np.where(posts, codes.max() + 1 + np.arange(len(codes)), codes)


@dataclass(frozen=True)
class Split:
    """Test folds, each with the posts that are left to train on."""

    by: str
    groups: Codes
    folds: list[tuple[Codes, Codes]]  # training rows, test rows
    share: float  # of the scarcer side that an average test post's detector is trained on


def best_split(relatives: Relatives, design: Design, seed: int) -> Split | None:
    """Every split leaves out of training all that is related to a test post. This one loses the least."""

    def dealt(groups: Codes, most: int, purpose: str = "folds") -> Codes:
        sides = (len(np.unique(groups[design.synthetic == side])) for side in (0, 1))
        return assign_folds(groups, design.cells, min(most, *sides), generator(seed, purpose))

    splits = []
    for by, groups in _groupings(relatives):
        splits.append(_purged(by, groups, dealt(groups, _FOLDS), relatives, design))
        if splits[-1].share >= _ENOUGH:
            return splits[-1]
    best = max(splits, key=lambda split: split.share)
    if "author" in relatives.kinds and "block" not in relatives.kinds:
        authors = dealt(relatives.kinds["author"], _CROSSED_FOLDS)
        for by, groups in _conversations(relatives):
            folds = _CROSSED_FOLDS * authors + dealt(groups, _CROSSED_FOLDS, "crossed folds")
            splits.append(_purged(f"author and {by}", groups, folds, relatives, design))
        crossed = max(splits, key=lambda split: split.share)
        best = crossed if crossed.share > _WORTH_CROSSING * best.share else best
    return best if best.folds else None


def _groupings(relatives: Relatives) -> Iterator[tuple[str, Codes]]:
    """What a fold might keep whole, from the most to the least."""
    kinds = list(relatives.kinds)
    by = kinds[0] if kinds else "post"
    yield by, relatives.joined(*kinds, "pair")
    yield by, relatives.joined(*kinds, "pair", NEAR_COPY)
    if by == "block":
        # A selection matches within blocks, so a block that is split fakes a low accuracy.
        yield by, relatives.joined(by, "author", "pair")
        yield by, relatives.joined(by, "pair")
        return
    if by == "author":
        yield by, relatives.joined(by, "pair")
        yield by, relatives.joined(by)
    yield from _conversations(relatives)


def _conversations(relatives: Relatives) -> Iterator[tuple[str, Codes]]:
    kinds: list[str] = [kind for kind in ("thread", "parent") if kind in relatives.kinds]
    yield (kinds or [NEAR_COPY])[0], relatives.joined(*kinds, NEAR_COPY)
    for kind in kinds:
        yield kind, relatives.kinds[kind]


def _purged(by: str, groups: Codes, assigned: Codes, relatives: Relatives, design: Design) -> Split:
    folds, trained = [], 0.0
    for number in np.unique(assigned):
        is_test = assigned == number
        train = np.flatnonzero(~relatives.to(is_test))
        sides = np.bincount(design.synthetic[train], minlength=2)
        if sides.min() > 1:
            folds.append((train, np.flatnonzero(is_test)))
            trained += is_test.mean() * (sides / design.sizes.sum(axis=0)).min()
    tested_sides = {side for _, test in folds for side in design.synthetic[test]}
    return Split(by, groups, folds, trained) if len(tested_sides) == 2 else Split(by, groups, [], 0)


def inner_groups(relatives: Relatives, groups: Codes) -> Codes:
    """What a detector keeps whole in folds of its own, within the training posts.

    Above all the replies to one message, and near-copies: apart, they teach it to turn its answers round.
    """
    alike = relatives.joined("parent", "pair", NEAR_COPY)
    largest = max(len(groups) / 3, 1.5 * np.bincount(groups).max())
    choices = link(groups, alike), link(groups, relatives.pairs), alike
    return next((each for each in choices if np.bincount(each).max() <= largest), groups)
