"""A methods paragraph for a paper, made from what this audit did."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

import polars as pl

from ringtrue.comparison.question import IS_TESTED
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.core.record import AuditRecord, Results
from ringtrue.core.settings import CHANCE, SIMILARITY
from ringtrue.core.words import counted, label, listed
from ringtrue.measures.catalogue import MEASURES, describe, in_a_sentence
from ringtrue.posts.text.language import language
from ringtrue.report.source import kept_posts

_FILTERS = {
    "where": "column values",
    "since": "time",
    "until": "time",
    "lexicon": "a seed lexicon",
    "language": "language",
    "exclude_author": "author",
}


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]


def methods(results: Results) -> Methods:
    parts = _posts, _measures, _gaps, _errors, _vocabulary, question_sentences, similarity_sentences, _marks
    return with_references(" ".join(sentence for part in parts for sentence in part(results)))


def with_references(paragraph: str) -> Methods:
    """Each line of `references.txt` has the words that cite a work, a bar, and its entry."""
    lines = files("ringtrue.report").joinpath("references.txt").read_text(encoding="utf-8").splitlines()
    entries = dict(line.split(" | ") for line in lines)
    entries |= {citation: entry for question in QUESTIONS for citation, entry in question.cites.items()}
    return Methods(paragraph, sorted(entry for citation, entry in entries.items() if citation in paragraph))


def release(record: AuditRecord) -> str:
    protocol, seed = record["settings"]["protocol"], record["settings"]["seed"]
    return f"ringtrue {record['versions']['ringtrue']} ({protocol} protocol, seed {seed})"


def _posts(results: Results) -> Iterator[str]:
    record, (observed, synthetic) = results.record, kept_posts(results)
    sources, events = len(record["sources"]), len(record["events"])
    scope = f" from {sources:,} sources together" if sources > 1 else ""
    scope += f" in {events:,} events" if events > 1 else ""
    yield (
        f"We compared {counted(observed, 'observed post')} with {counted(synthetic, 'synthetic post')}"
        f"{scope}, using {release(record)}, which builds on the Conversational Human Authenticity Test "
        "(CHAT; Pagan et al., 2025) and on a population-level audit (Gunjan et al., 2026)."
    )
    yield (
        "Both sides were prepared alike: links, markup and platform residue were removed; case, "
        "punctuation and emoji were kept; empty and deleted posts were dropped."
    )
    if any(each["dropped"].keys() & {"retweet", "repost"} for each in record["inputs"]):
        yield "Retweets were left out."
    yield from filter_sentences(results)
    yield from language_sentences(results)


def language_sentences(results: Results) -> Iterator[str]:
    record = results.record
    found = [language(code) for code in record.get("languages", [])]
    if all(one.is_english for one in found):
        return
    how = "" if record["settings"].get("written_in") and len(found) == 1 else " (by script and py3langid)"
    each = ", each measured by the rules of its language" if len(found) > 1 else ""
    yield f"The posts were in {listed([one.name for one in found], 10)}{how}{each}."
    if any(one.code == "zh" for one in found):
        yield "Chinese words were found with the jieba segmenter."
    if unspaced := [one.name for one in found if not one.is_spaced and one.code != "zh"]:
        yield f"Words in {listed(unspaced)} were found with ICU’s dictionary segmenter."
    if any(len(one.stop_words) for one in found if not one.is_english):
        yield "Stop words were those of stopwords-iso, with ringtrue’s own function words."
    limited = [each for each in map(describe, record["measures"]) if not all(map(each.holds_in, found))]
    for where in dict.fromkeys(each.where for each in limited):
        names = [in_a_sentence(each.name) for each in limited if each.where == where]
        yield f"Only posts {where} counted towards {listed(names, 10)}."


def filter_sentences(results: Results) -> Iterator[str]:
    record = results.record
    if filters := list(dict.fromkeys(name for key, name in _FILTERS.items() if key in record["reading"])):
        where = record["reading"].get("where")
        values = (
            f" ({listed(list(map(label, where)))})"
            if isinstance(where, list) and record["settings"]["examples"]
            else ""
        )
        yield f"Posts were filtered by {listed(filters)}.".replace(
            _FILTERS["where"], _FILTERS["where"] + values
        )
    if "drop_duplicates" in record["reading"]:
        yield "Duplicates were removed."


def _measures(results: Results) -> Iterator[str]:
    record = results.record
    models = {model["role"]: model["name"] for model in record["models"]}
    scored = [f"{label(name)} with {models[name]}" for name in record["measures"] if name in models]
    own = [label(name) for name in record["measures"] if name not in models and name not in MEASURES]
    further = [
        in_a_sentence(name) for name in record["measures"] if name in MEASURES and MEASURES[name].compute
    ]
    lexical = len(record["measures"]) - len(scored) - len(own) - len(further)
    kinds = "length and style"
    if "sentiment" in record["measures"]:
        kinds = "length, style and affect, among them VADER sentiment (Hutto and Gilbert, 2014)"
    yield f"Each post was described by {counted(lexical, 'lexical measure')} of {kinds}."
    if further:
        yield f"We also measured {listed(further, 20)}."
    if scored:
        yield f"We also scored {listed(scored, 20)}{results.on_a_sample}."
    if own:
        yield f"Our own measures were {listed(own, 20)}."


def _gaps(results: Results) -> Iterator[str]:
    size = results.record["settings"]["event_sample"]
    if size and max(kept_posts(results)) > size:
        yield f"For these measures we drew at most {counted(size, 'post')} a side from each event."
    yield (
        "We report differences of means (synthetic less observed), also between posts of equal length; "
        "Cohen’s d, scaled by the root of the mean of the two variances; and variance ratios."
    )
    if len(results.record["events"]) > 1:
        yield "Pooled figures weigh events equally on both sides."


def _errors(results: Results) -> Iterator[str]:
    if not results.has("gaps", "difference_low"):
        return
    record = results.record
    clusterings = {tuple(names) for names in record["clustered_by"].values()}
    clusters = sorted({name for names in clusterings for name in names})
    if record["settings"]["intervals"] == "bootstrap":
        yield "Intervals (95%) are from a percentile bootstrap of 2,000 resamples of posts."
    elif clusters:
        yield (
            f"Intervals (95%) and p-values use standard errors clustered by {listed(clusters)}"
            f"{' where known' if len(clusterings) > 1 else ''}, with the CR2 correction and "
            "Satterthwaite degrees of freedom (Bell and McCaffrey, 2002)."
        )
    else:
        yield "Intervals (95%) and p-values take posts to be independent."
    yield "The q-values of these differences are for a false discovery rate (Benjamini and Hochberg, 1995)."


def _vocabulary(results: Results) -> Iterator[str]:
    settings = results.record["settings"]
    if results.has("topics", "q_value"):
        tokens = "lower-cased words" if settings["topic_tokens"] == "words" else "the package’s own tokens"
        test = "their mean rates" if settings["topic_test"] == "mean" else "rank-sum tests"
        yield f"Empath’s topics (Fast et al., 2016) were counted on {tokens} and compared by {test}."
    if results.has("markers", "z"):
        yield (
            "Distinctive words and bigrams were ranked by their difference in mean TF-IDF, beside log-odds "
            "z-scores with an informative prior (Monroe et al., 2008)."
        )


def question_sentences(results: Results) -> Iterator[str]:
    for question in QUESTIONS:
        yield from question.methods_of(results)
    yield from _rule(results)
    if results.has("changes", "q_value"):
        baseline = label(results.tables["changes"]["against"][0] or "the baseline")
        yield f"The change from {baseline} in each gap’s size was tested at a false discovery rate of 5%."


def _rule(results: Results) -> Iterator[str]:
    record = results.record
    if results.predates_rule or not len(results.tables["verdicts"].filter(IS_TESTED)):
        return
    has_runs = any("run" in kinds for kinds in record["clustered_by"].values())
    parts = [*(["event"] if len(record["events"]) > 1 else []), *(["run"] if has_runs else [])]
    where = f", on all posts and in each {listed(parts)} that was large enough," if parts else ""
    yield (
        f"A question was failed only where one of its tests{where} stood out at a false discovery rate of 5% "
        "over all of them (Benjamini and Hochberg, 1995)."
    )
    thresholds = results.tables["detection"].filter(comparison="synthetic")["threshold"]
    if (thresholds > CHANCE).any():
        yield "Where related posts could not be held out, a failure had to exceed what they could explain."


def similarity_sentences(results: Results) -> Iterator[str]:
    names = [model["name"] for model in results.record["models"] if model["role"] == SIMILARITY]
    if names and results.has("similarity", "median"):
        encoders = listed(list(dict.fromkeys(names)), conjunction="or")
        yield f"Similarity is the cosine between embeddings by {encoders} (Reimers and Gurevych, 2019)."


def _marks(results: Results) -> Iterator[str]:
    record = results.record
    if oracles := [label(name) for name in record["oracles"]]:
        yield f"The replies of {listed(oracles)} were selected with sight of the real ones (an oracle)."
    aimed = [results.tables[name].filter("optimised")["source"] for name in ("gaps", "similarity")]
    if optimised := [label(name) for name in dict.fromkeys(pl.concat(aimed))]:
        yield (
            f"The selection of {listed(optimised)} optimised some of the measures and detectors that "
            "judge it; those figures are marked, and are no evidence of realism."
        )
    yield from missing_sentences(record)


def missing_sentences(record: AuditRecord) -> Iterator[str]:
    if missing := dict.fromkeys(in_a_sentence(each["measure"]) for each in record["not_measured"]):
        yield f"We did not measure {listed(list(missing), 20, 'or')}."
