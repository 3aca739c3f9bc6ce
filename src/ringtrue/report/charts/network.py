"""A network, laid out by springs: ties pull their ends together, and all nodes push each other apart."""

from dataclasses import dataclass

import numpy as np

from ringtrue.report.charts.shapes import Canvas, Dot, Line, Shape, tint
from ringtrue.stats.arrays import Codes, Floats

_ROUNDS, _GRAVITY, _EDGE = 80, 1.2, 8


def _layout(ties: Codes, size: int) -> Floats:
    """Fruchterman and Reingold's, with a pull to the middle that keeps loose parts in sight."""
    places = np.random.default_rng(0).normal(size=size) + 1j * np.random.default_rng(1).normal(size=size)
    places = (places * np.sqrt(size) / 2).astype(np.complex64)
    for heat in np.geomspace(np.sqrt(size) / 3, 0.05, _ROUNDS):
        apart = places[:, None] - places
        force = (apart / (apart.real**2 + apart.imag**2 + 0.01)).sum(axis=1) - _GRAVITY * places
        pull = (along := places[ties[0]] - places[ties[1]]) * abs(along)
        np.add.at(force, ties[1], pull)
        np.add.at(force, ties[0], -pull)
        places += force * np.minimum(heat / (abs(force) + 1e-9), 0.3)
    places -= places.mean()
    return np.column_stack([places.real, places.imag]) / abs(places).max()


@dataclass(frozen=True)
class NetworkChart:
    ends: list[int]  # of each tie in turn. The nodes are numbered from 0
    colour: str

    def draw(self, width: float) -> Canvas:
        if not self.ends:
            return Canvas(width, 0, [])
        ties, degrees = np.reshape(self.ends, (-1, 2)).T, np.bincount(self.ends)
        places = (width / 2 + _layout(ties, len(degrees)) * (width / 2 - _EDGE)).tolist()
        ends = ((places[one], places[other]) for one, other in ties.T)
        shapes: list[Shape] = [Line(x, y, x2, y2, tint(self.colour, 0.35), 0.5) for (x, y), (x2, y2) in ends]
        radii = np.minimum(0.7 + 0.55 * np.sqrt(degrees), _EDGE).tolist()
        shapes += [
            Dot(x, y, self.colour, radius=radius) for (x, y), radius in zip(places, radii, strict=True)
        ]
        return Canvas(width, width, shapes)
