import re

from ringtrue.report.methods import methods

MINILM = {"role": "similarity", "name": "all-MiniLM-L6-v2", "revision": "abc", "truncated": 0}


def test_each_citation_has_one_reference(make_results):
    found = methods(make_results(models=[MINILM]))
    cited = set(re.findall(r"[(;] ?(\w+)[^();]*, (\d{4})\)", found.paragraph))
    assert len(cited) == 10
    assert cited == {re.match(r"(\w+).*?\((\d{4})\)", entry).groups() for entry in found.references}


def test_the_paper_protocol_claims_none_of_the_corrections(make_results):
    found = methods(make_results(settings={"protocol": "paper"}))
    assert all(words in found.paragraph for words in ("bootstrap", "rank-sum", "80/20"))
    assert not re.search("CR2|Nadeau|Reimers", " ".join([found.paragraph, *found.references]))


def test_posts_without_authors_are_said_to_be_taken_as_independent(make_results):
    paragraph = methods(make_results(clustered_by={"llama": []})).paragraph
    assert "independent" in paragraph
    assert "clustered" not in paragraph


def test_a_sample_is_stated_only_where_one_was_drawn(make_results):
    assert "at most 10 posts a side" in methods(make_results(settings={"sample": 10})).paragraph
    assert "random sample" not in methods(make_results(settings={"sample": 5000})).paragraph


def test_filters_and_missing_measures_are_stated(make_results):
    missing = [{"measure": "toxicity", "reason": "No model."}]
    results = make_results(reading={"lexicon": ["vote"], "since": "2024"}, not_measured=missing)
    assert "filtered by time and a seed lexicon" in methods(results).paragraph
    assert "did not measure toxicity" in methods(results).paragraph
