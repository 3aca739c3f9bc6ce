import pytest

from ringtrue.measures.catalogue import MEASURES
from ringtrue.report.differences import differences, remarks
from ringtrue.report.source import sources_of


def gap(measure, d, *, remains=1.0, **more):
    return {
        "measure": measure,
        "mean_observed": 20,
        "mean_synthetic": 20 + 10 * d,
        "difference": 10 * d,
        "cohens_d": d,
        "q_value": 0.001,
        "adjusted_difference": 10 * d * remains,
        "adjusted_q_value": 0.001 if remains else 0.9,
    } | more


@pytest.fixture
def source(make_results):
    return lambda *gaps: sources_of(make_results(rows={"gaps": gaps}))[0]


def test_a_difference_reads_as_a_sentence(source):
    spread = {"variance_ratio": 0.26, "variance_ratio_low": 0.2, "variance_ratio_high": 0.4}
    [found] = differences(source(gap("word_count", -0.85, **spread)))
    assert found.sentence == "Simulated posts are 8.5 words shorter, and vary less."
    assert found.details == ["real 20.0, simulated 11.5"]


def test_a_spread_within_noise_is_not_mentioned(source):
    spread = {"variance_ratio": 0.26, "variance_ratio_low": 0.05, "variance_ratio_high": 1.3}
    assert "vary" not in differences(source(gap("word_count", -0.85, **spread)))[0].sentence


def test_length_is_stated_once(source):
    followers = [gap(name, 2, remains=0.1) for name in ("char_count", "sentence_count", "word_entropy")]
    own = source(
        gap("word_count", 1.5), *followers, gap("sentiment", 0.3), gap("hedge_count", 0.4, remains=0)
    )
    found = differences(own)
    assert [each.measure for each in found] == ["word_count", "hedge_count", "sentiment"]
    assert [each.details[-1] for each in found[1:]] == [
        "within noise at equal length",
        "remains at equal length",
    ]
    assert "follow length: character count, sentence count and word entropy" in remarks(own)


def test_the_five_largest_beyond_noise_are_shown(source):
    names = ["mention_count", "hashtag_count", "link_count", "emoji_count", "hedge_count", "sentiment"]
    gaps = [gap(name, (-1) ** index * (index + 1) / 10) for index, name in enumerate(names)]
    found = differences(source(*gaps, gap("toxicity", 3, q_value=0.06), gap("word_count", 3, q_value=None)))
    assert [each.measure for each in found] == names[:0:-1]


def test_an_untested_difference_is_not_called_noise(source):
    text = remarks(source(gap("word_count", 1, q_value=None, note="No interval: too few authors.")))
    assert text == "The means differ, but could not be tested, for word count. No interval: too few authors."


@pytest.mark.parametrize(
    ("observed", "synthetic", "claim"),
    [
        (0.1, 0.4, "more positive"),
        (0.4, 0.1, "less positive"),
        (0, -0.3, "more negative"),
        (-0.4, -0.1, "less negative"),
    ],
)
def test_sentiment_is_worded_by_where_it_ends(source, observed, synthetic, claim):
    means = {"mean_observed": observed, "mean_synthetic": synthetic}
    assert claim in differences(source(gap("sentiment", synthetic - observed, **means)))[0].claim


@pytest.mark.parametrize("measure", [*MEASURES, "irony {0}"])
def test_every_measure_has_words_for_both_directions(source, measure):
    higher, lower = (differences(source(gap(measure, d)))[0].sentence for d in (0.5, -0.5))
    assert higher != lower
    assert "_" not in higher + lower


def test_a_negligible_gap_is_not_among_the_largest_and_length_always_is(source):
    names = ["mention_count", "hashtag_count", "link_count", "emoji_count", "hedge_count"]
    found = differences(source(*(gap(name, 1) for name in names), gap("word_count", -0.29)))
    assert [each.measure for each in found] == [*names[:4], "word_count"]
    assert differences(source(gap("sentiment", 0.004))) == []
    assert "None is as large as 0.05" in remarks(source(gap("sentiment", 0.004)))
