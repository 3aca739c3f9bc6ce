"""An event's brief: what happened, and who is posting about it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from ringtrue.core.files import read_toml
from ringtrue.posts.text.language import known_languages
from ringtrue.simulation.settings import Count, Name, Strict, validated


def _whole(shares: dict[str, float]) -> dict[str, float]:
    total = sum(shares.values())
    if shares and not any(math.isclose(total, whole, rel_tol=0.021) for whole in (1, 100)):
        raise ValueError(f"the shares add up to {total:g}. Make that 1, or 100")
    return {name: share / total for name, share in shares.items()}


def _language(code: str) -> str:
    if code.lower() not in known_languages():
        raise ValueError("give an ISO 639 code, such as en or de")
    return code.lower()


Shares = Annotated[dict[Name, Annotated[float, Field(ge=0)]], AfterValidator(_whole)]


class Group(NamedTuple):
    role: str | None
    stance: str | None


class Brief(Strict):
    name: Name
    description: Name
    platform: Name | None = None
    language: Annotated[str, AfterValidator(_language)] = "en"
    n_posts: Count = 100
    roles: Shares = Field(default_factory=dict)
    stances: Shares = Field(default_factory=dict)

    def quotas(self, total: int) -> dict[Group, int]:
        """Posts for each role and stance. Both sets of shares are met to the nearest post."""
        roles, stances = (
            _apportion(self.roles or {None: 1}, total),
            _apportion(self.stances or {None: 1}, total),
        )
        quotas = {}
        for role, posts in roles.items():
            for stance, count in _apportion(stances, posts).items() if posts else ():
                stances[stance] -= count
                quotas[Group(role, stance)] = count
        return {group: count for group, count in quotas.items() if count}


def _apportion(weights: Mapping[Any, float], total: int) -> dict[Any, int]:
    """By largest remainders."""
    exact = {name: weight * total / sum(weights.values()) for name, weight in weights.items()}
    counts = {name: int(share) for name, share in exact.items()}
    for name in sorted(exact, key=lambda name: counts[name] - exact[name])[: total - sum(counts.values())]:
        counts[name] += 1
    return counts


def read_brief(path: Path) -> Brief:
    """The event takes the file's name unless the brief gives one."""
    return validated(Brief, {"name": path.stem, **read_toml(path)}, str(path))
