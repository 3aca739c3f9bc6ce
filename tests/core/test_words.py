import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.core import words
from ringtrue.report.charts import ticks


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (25.39, "25.4"),
        (-0.04093, "−0.0409"),
        (12345.6, "12,346"),
        (9.996, "10.0"),
        (0, "0"),
        (-1e-9, "0.00000"),
    ],
)
def test_numbers_keep_three_digits(value, expected):
    assert words.number(value) == expected


@pytest.mark.parametrize(
    ("share", "expected"),
    [(0.614, "61%"), (0.996, "99.6%"), (0.9999, ">99.9%"), (1, "100%"), (0.004, "0.4%"), (1e-5, "<0.1%")],
)
def test_a_percentage_never_rounds_to_all_or_none(share, expected):
    assert words.percent(share) == expected


@pytest.mark.parametrize("show", [words.fixed, words.number, words.plain, words.percent, words.p_value])
@pytest.mark.parametrize("value", [None, math.nan, math.inf])
def test_an_unknown_value_is_a_dash(show, value):
    assert show(value) == "–"


def test_compared_numbers_share_their_decimals():
    assert words.alike(0.3972, 0.0643) == ["0.397", "0.064"]


def test_a_long_list_says_how_many_more():
    assert [words.listed(list("abcde")[:n], 3) for n in (1, 2, 5)] == ["a", "a and b", "a, b and 3 more"]


def test_long_names_that_differ_at_the_end_stay_apart():
    assert words.label("x" * 200 + "-run1") != words.label("x" * 200 + "-run2")


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4))
def test_ticks_cover_the_values(values):
    found = ticks(values)
    slack = 1e-6 * (found[-1] - found[0])
    assert 2 <= len(found) <= 7
    assert all(low < high for low, high in pairwise(found))
    assert found[0] - slack <= min(values) <= max(values) <= found[-1] + slack
