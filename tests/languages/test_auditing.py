import polars as pl
import pytest
import stopwordsiso
from fixtures.reviews import reviews

import ringtrue
from ringtrue.report.methods import methods

ENGLISH_ONLY = {"sentiment", "transition_count", "superlative_count", "hedge_count"}


def audit(observed, synthetic, **options):
    return ringtrue.audit(observed, synthetic, **{"no_models": True, "quiet": True, "sample": 10} | options)


def check(result, source=None):
    rows = result.checks.filter(check="language", event="all")
    return (rows.filter(source=source) if source else rows).row(0, named=True)


def unmeasured(result):
    return {entry["measure"]: entry["reason"] for entry in result.record["not_measured"]}


def test_chinese_through_a_saved_folder(tmp_path):
    longer = [f"总体来说，{text}" for text in reviews("zh", 80, 1, sentences=5)]
    audit(reviews("zh", 80), longer).save(tmp_path)
    result = ringtrue.load(tmp_path)
    gaps = result.gaps.rows_by_key("measure", named=True, unique=True)
    assert 10 < gaps["word_count"]["difference"] < 16
    assert gaps["sentence_count"]["difference"] == pytest.approx(2)
    lacking = {*ENGLISH_ONLY, "uppercase_ratio", "topics", "toxicity"}
    assert not lacking & set(gaps) and result.topics.is_empty()
    assert all("Chinese" in unmeasured(result)[name] for name in lacking)
    terms = {word for term in result.markers["term"] for word in term.split()}
    assert "总体" in terms and not terms & stopwordsiso.stopwords("zh")
    assert check(result)["flagged"] is False
    paragraph = methods(result._results).paragraph
    assert "in Chinese" in paragraph and "jieba" in paragraph
    assert "VADER" not in paragraph and "Empath" not in paragraph


def test_a_mixed_corpus_has_sentiment_of_its_english_posts_and_a_source_in_one_language_is_flagged():
    english = reviews("en", 40)
    sources = {"alike": reviews("en", 40, 1) + reviews("de", 40, 1), "german": reviews("de", 80, 2)}
    result = audit(english + reviews("de", 40), sources)
    (gap,) = result.gaps.filter(measure="sentiment").to_dicts()
    assert (gap["source"], gap["n_observed"], gap["n_synthetic"]) == ("alike", 40, 40)
    expected = ringtrue.score(english, no_models=True, quiet=True)["sentiment"].mean()
    assert gap["mean_observed"] == pytest.approx(expected)
    assert set(result.topics["source"]) == {"alike"} and "German" in unmeasured(result)["sentiment of german"]
    assert (check(result, "alike")["flagged"], check(result, "german")["flagged"]) == (False, True)
    assert "Only posts in English counted towards" in methods(result._results).paragraph
    assert "sentiment of german" in " ".join(str(result).split())


def test_sides_in_different_languages():
    result = audit(reviews("ko", 40), reviews("en", 40))
    assert "observed posts are in Korean, and the synthetic posts in English" in check(result)["message"]
    assert check(result)["flagged"] and not ENGLISH_ONLY & set(result.gaps["measure"])
    assert "the observed posts are in Korean" in unmeasured(result)["sentiment"]


def test_a_named_language_is_obeyed_and_doubted():
    result = audit(reviews("fr", 30), reviews("fr", 30, 1), written_in="English")
    assert "sentiment" in result.gaps["measure"] and result.counts["posts"].to_list() == [30, 30]
    assert check(result)["flagged"] and "French" in check(result)["message"]


def test_topic_coverage_is_counted_and_said_to_be_low():
    result = audit(["love it"] * 10 + ["so it is"] * 30, ["love and war"] * 40)
    (row,) = result.topic_coverage.to_dicts()
    assert (row["tokens_observed"], row["tokens_synthetic"]) == pytest.approx((10 / 110, 2 / 3))
    assert (row["empty_observed"], row["empty_synthetic"], row["too_low"]) == (0.75, 0, True)


def test_a_study_in_french(tmp_path):
    for name, seed in (("real", 0), ("made", 1)):
        pl.DataFrame({"text": reviews("fr", 30, seed)}).write_csv(tmp_path / f"{name}.csv")
    event = '[[event]]\nname = "hotels"\nobserved = "real.csv"\nsynthetic = { gpt = "made.csv" }\n'
    (tmp_path / "study.toml").write_text(
        f'[audit]\nno_models = true\nsample = 10\nwritten_in = "fr"\n{event}'
    )
    result = ringtrue.study(tmp_path / "study.toml", out=tmp_path / "out", quiet=True)
    assert "word_count" in result.gaps["measure"] and "sentiment" not in result.gaps["measure"]
    assert "The posts were in French." in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_simplified_against_traditional_characters_is_flagged():
    def traditional(texts):
        table = str.maketrans("间净们欢这里员热离车还会对来说", "間淨們歡這裡員熱離車還會對來說")
        return [text.translate(table) for text in texts]

    simplified = reviews("zh", 80)
    found = check(audit(simplified, traditional(reviews("zh", 40, 1)) + reviews("zh", 40, 2)))
    assert found["flagged"] and (found["observed"], found["synthetic"]) == pytest.approx((0, 0.5))
    # A post that reads the same in both forms is in neither.
    shorter = traditional(reviews("zh", 40, 1)) + ["早餐很好吃。"] * 40
    assert not check(audit(traditional(simplified), shorter))["flagged"]
