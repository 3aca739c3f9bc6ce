"""Networks against networkx, and rhythm against sums done by hand."""

import networkx as nx
import numpy as np
import pytest

from ringtrue.stats import rhythm
from ringtrue.stats.networks import Network, gini, top_share
from ringtrue.stats.rhythm import DAY, HOUR


@pytest.mark.parametrize("seed", range(12))
def test_each_statistic_equals_that_of_networkx(seed):
    rng = np.random.default_rng(seed)
    # With hubs, loops, repeated ties and gaps in the numbering.
    senders, receivers = 3 * (80 * rng.random((2, 40 + 25 * seed)) ** 2).astype(int)
    groups = rng.integers(-1, 3, 240)
    graph = nx.Graph((a, b) for a, b in zip(senders, receivers, strict=True) if a != b)
    nx.set_node_attributes(graph, dict(enumerate(groups)), "group")
    grouped = graph.subgraph(node for node in graph if groups[node] >= 0)
    network = Network.of(senders, receivers)
    assert network.ties.shape[1] == graph.number_of_edges()
    assert network.clustering() == pytest.approx(nx.average_clustering(graph))
    assert network.largest_component() == max(map(len, nx.connected_components(graph))) / len(graph)
    assert network.core() == len(nx.k_core(graph, 2)) / len(graph)
    assert network.degree_assortativity() == pytest.approx(nx.degree_assortativity_coefficient(graph))
    expected = nx.attribute_assortativity_coefficient(grouped, "group")
    assert network.group_assortativity(groups) == pytest.approx(expected)


def test_a_network_without_ties_has_no_statistics():
    network = Network.of(np.array([1, 2]), np.array([1, 2]))
    found = network.clustering(), network.core(), network.largest_component(), network.degree_assortativity()
    assert np.isnan([*found, network.group_assortativity(np.zeros(3, dtype=int))]).all()


def test_inequality():
    amounts = np.array([1, 1, 2, 4, 12])
    assert gini(amounts) == pytest.approx(np.abs(amounts[:, None] - amounts).mean() / (2 * amounts.mean()))
    assert top_share(amounts) == 6 / 20  # half of the busiest of five


def test_burstiness():
    # Pauses of 1, 1 and 7: their mean is 3, and their deviation the root of 8.
    by_hand = (8**0.5 - 3) / (8**0.5 + 3)
    assert rhythm.burstiness(np.array([0.0, 1, 2, 9])) == pytest.approx(by_hand)
    assert rhythm.burstiness(np.arange(9.0)) == -1
    times, people = np.array([0.0, 0, 1, 2, 3, 4, 6, 9, 9]), np.array([0, 1, 0, 0, 1, 2, 1, 0, 1])
    assert rhythm.personal_burstiness(times, people) == pytest.approx((by_hand - 1) / 2)


def test_a_gap_in_the_collection_is_closed():
    times = np.arange(200.0) + 1e6 * (np.arange(200) > 50)
    assert rhythm.without_breaks(times).tolist() == list(range(200))


def test_a_cycle_does_not_depend_on_the_time_zone_or_on_half_a_day_more():
    times = np.sort(np.random.default_rng(0).normal(14, 3, 2000) % 24 * HOUR + DAY * (np.arange(2000) % 9))
    strength = rhythm.cycle_strength(times, DAY)
    assert strength == pytest.approx(np.exp(-((2 * np.pi * 3 / 24) ** 2) / 2), abs=0.02)
    assert rhythm.cycle_strength(times + 7.5 * HOUR, DAY) == pytest.approx(strength)
    even = np.arange(0, 2.5 * DAY, 600)
    assert rhythm.cycle_strength(even[: rhythm.in_whole_cycles(even, DAY)], DAY) < 1e-9
