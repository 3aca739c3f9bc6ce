"""A methods paragraph for a paper, made from what this audit did."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

import polars as pl

from ringtrue.comparison.corpus.relatives import NEAR_COPY
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.record import AuditRecord, Findings
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import LENGTH, QUICK, SIMILARITY, STYLE
from ringtrue.core.words import counted, label, listed, plain
from ringtrue.measures.catalogue import LEXICAL, in_a_sentence
from ringtrue.posts.text.language import language
from ringtrue.report.society_methods import predates_rule, rule_sentences, society_sentences
from ringtrue.report.source import kept_posts
from ringtrue.stats.equivalence import SPREAD, TAIL

_FILTERS = {
    "where": "column values",
    "since": "date",
    "until": "date",
    "lexicon": "a seed lexicon",
    "language": "language",
    "exclude_author": "author",
}
_BASELINES = {
    LENGTH: "a detector that sees only length",
    STYLE: "one that sees only function words, punctuation and word shapes (Stamatatos, 2017)",
    "floor": "each detector on two halves of the observed posts",
}
_QUICK_DETECTOR = "a classifier on character, word and word-shape n-grams stacked with the lexical measures"


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]


def methods(findings: Findings) -> Methods:
    parts = (
        _posts,
        _measures,
        _gaps,
        _errors,
        _equivalence,
        society_sentences,
        _vocabulary,
        detection_sentences,
        rule_sentences,
        _untested,
        similarity_sentences,
        _marks,
    )
    return with_references(" ".join(sentence for part in parts for sentence in part(findings)))


def with_references(paragraph: str) -> Methods:
    """Each line of `references.txt` has the words that cite a work, a bar, and its entry."""
    lines = files("ringtrue.report").joinpath("references.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(" | ") for line in lines)
    return Methods(paragraph, [entry for citation, entry in entries if citation in paragraph])


def _has(findings: Findings, table: str, column: str) -> bool:
    return findings.tables[table][column].is_not_null().any()


def _sample(findings: Findings) -> str:
    size = findings.record["settings"]["sample"]
    if (findings.tables["counts"].filter(status="kept")["posts"] <= size).all():
        return ""
    return f", on a random sample of at most {counted(size, 'post')} a side"


def release(record: AuditRecord) -> str:
    protocol, seed = record["settings"]["protocol"], record["settings"]["seed"]
    return f"ringtrue {record['versions']['ringtrue']} ({protocol} protocol, seed {seed})"


def _posts(findings: Findings) -> Iterator[str]:
    record, (observed, synthetic) = findings.record, kept_posts(findings)
    sources, events = len(record["sources"]), len(record["events"])
    scope = f" from {sources:,} sources" if sources > 1 else ""
    scope += f" in {events:,} events" if events > 1 else ""
    yield (
        f"We compared {counted(observed, 'observed post')} with {counted(synthetic, 'synthetic post')}"
        f"{scope}, using {release(record)}, which builds on the Conversational Human Authenticity Test "
        "(Pagan et al., 2025) and on a population-level audit (Gunjan et al., 2026)."
    )
    yield (
        "Both sides were prepared alike: links, markup and platform residue were removed; case, "
        "punctuation and emoji were kept; empty and deleted posts were dropped."
    )
    if any(each["dropped"].get("retweet") for each in record["inputs"]):
        yield "Retweets were left out."
    yield from filter_sentences(findings)
    yield from language_sentences(findings)


def language_sentences(findings: Findings) -> Iterator[str]:
    record = findings.record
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
    yield from (note for note in record["notes"] if re.match(r"Only [\d,]+ posts? in .* count towards", note))


def filter_sentences(findings: Findings) -> Iterator[str]:
    record = findings.record
    if filters := list(dict.fromkeys(name for key, name in _FILTERS.items() if key in record["reading"])):
        yield f"Posts were filtered by {listed(filters)}."
    if "drop_duplicates" in record["reading"]:
        yield "Duplicates were removed."


def _measures(findings: Findings) -> Iterator[str]:
    record = findings.record
    models = {model["role"]: model["name"] for model in record["models"]}
    scored = [f"{label(name)} with {models[name]}" for name in record["measures"] if name in models]
    own = [label(name) for name in record["measures"] if name not in models and name not in LEXICAL]
    lexical = len(record["measures"]) - len(scored) - len(own)
    kinds = "length and style"
    if "sentiment" in record["measures"]:
        kinds = "length, style and affect, among them VADER sentiment (Hutto and Gilbert, 2014)"
    yield f"Each post was described by {counted(lexical, 'lexical measure')} of {kinds}."
    if scored:
        yield f"We also scored {listed(scored, 20)}{_sample(findings)}."
    if own:
        yield f"Our own measures were {listed(own, 20)}."


def _equivalence(findings: Findings) -> Iterator[str]:
    tested = findings.tables["equivalence"].filter("focus", pl.col("outcome") != UNTESTED)
    if margins := list(map(plain, tested["margin"].drop_nulls().unique().sort())):
        yield (
            f"Equivalence of means was tested by two one-sided tests at 5%, within "
            f"{listed(margins, conjunction='or')} standard deviations of the observed posts (Lakens, 2017)."
        )
    if not predates_rule(findings.record) and (tested["spread_outcome"] != UNTESTED).any():
        yield (
            f"Standard deviations were compared within a ratio of {SPREAD[0]} to {SPREAD[1]}, with the outer "
            f"{plain(100 * TAIL)}% of values at each end pulled in."
        )


def _gaps(findings: Findings) -> Iterator[str]:
    size = findings.record["settings"]["event_sample"]
    if size and max(kept_posts(findings)) > size:
        yield f"For these measures we drew at most {counted(size, 'post')} a side from each event."
    yield (
        "We report differences of means (synthetic less observed), also between posts of equal length; "
        "Cohen’s d, scaled by the root of the mean of the two variances; and variance ratios."
    )
    if len(findings.record["events"]) > 1:
        yield "Pooled figures weigh events equally on both sides."


def _errors(findings: Findings) -> Iterator[str]:
    if not _has(findings, "gaps", "difference_low"):
        return
    record = findings.record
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


def _vocabulary(findings: Findings) -> Iterator[str]:
    settings = findings.record["settings"]
    if _has(findings, "topics", "q_value"):
        tokens = "lower-cased words" if settings["topic_tokens"] == "words" else "the package’s own tokens"
        test = "their mean rates" if settings["topic_test"] == "mean" else "rank-sum tests"
        yield f"Empath’s topics (Fast et al., 2016) were counted on {tokens} and compared by {test}."
    if _has(findings, "markers", "z"):
        yield (
            "Distinctive words and bigrams were ranked by their difference in mean TF-IDF, beside log-odds "
            "z-scores with an informative prior (Monroe et al., 2008)."
        )


def detection_sentences(findings: Findings) -> Iterator[str]:
    record = findings.record
    tested = findings.tables["detection"].filter(event=POOLED).drop_nulls("accuracy")
    names = [name for name in dict.fromkeys(tested["detector"]) if name not in (LENGTH, STYLE)]
    if not names:
        return
    detectors = " and of ".join(_QUICK_DETECTOR if name == QUICK else f"fine-tuned {name}" for name in names)
    yield f"Detectability is the balanced accuracy on unseen posts of {detectors}{_sample(findings)}."
    if record["settings"]["split"] == "row":
        yield "We give its mean and standard deviation over three stratified 80/20 splits by row."
    else:
        yield _held_out(record, tested)
        if tested.filter(comparison="synthetic")["accuracy_low"].is_not_null().any():
            yield "Its 95% interval allows for variation in training (Nadeau and Bengio, 2003)."
    ran = {*tested["detector"], *tested["comparison"]}
    if baselines := [words for name, words in _BASELINES.items() if name in ran]:
        yield f"For comparison we ran {'; '.join(baselines)}."
    if _has(findings, "ranking", "rank"):
        ends = findings.tables["ranking"].drop_nulls(["rank", "n_train"])["n_train"].sort()
        sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in (*ends[:1], *ends[-1:])))
        trained = f", by detectors trained on {sizes} posts" if sizes else ""
        yield f"Sources were ranked on samples of equal size{trained}, with ties within noise."
    if _has(findings, "importance", "impurity"):
        lacking = "" if "toxicity" in record["measures"] else "; unlike CHAT’s, it did not see toxicity"
        yield f"A random forest of 100 trees gave the importance of each measure{lacking}."


def _untested(findings: Findings) -> Iterator[str]:
    names = findings.tables["verdicts"].filter(question="detectable", outcome=UNTESTED)["source"]
    if len(names):
        whose = f" for {listed(list(map(label, names)), 20)}" if len(findings.record["sources"]) > 1 else ""
        yield f"Whether the posts can be told from real ones could not be tested{whose}."


def _held_out(record: AuditRecord, detection: pl.DataFrame) -> str:
    groups = " or by ".join(sorted(set(record["split_by"].values())))
    cells = detection.filter(comparison="synthetic")["held_out"].fill_null("")
    # Only what every source kept apart can be claimed of them all.
    kinds = [kind for kind in ("author", "parent", "thread") if cells.str.contains(kind).all()]
    absent = [f"no post with the same {listed(kinds, conjunction='or')} as a test post"] if kinds else []
    absent += ["no near-copy of a test post"] if cells.str.contains(NEAR_COPY).all() else []
    training = f" Training held {', and '.join(absent)}." if absent else ""
    return f"Test posts were split by {groups}.{training}"


def similarity_sentences(findings: Findings) -> Iterator[str]:
    names = [model["name"] for model in findings.record["models"] if model["role"] == SIMILARITY]
    if names and _has(findings, "similarity", "median"):
        encoders = listed(list(dict.fromkeys(names)), conjunction="or")
        yield f"Similarity is the cosine between embeddings by {encoders} (Reimers and Gurevych, 2019)."


def _marks(findings: Findings) -> Iterator[str]:
    record = findings.record
    if oracles := [label(name) for name in record["oracles"]]:
        yield f"The replies of {listed(oracles)} were selected with sight of the real ones (an oracle)."
    aimed = [findings.tables[name].filter("optimised")["source"] for name in ("gaps", "similarity")]
    if optimised := [label(name) for name in dict.fromkeys(pl.concat(aimed))]:
        yield (
            f"The selection of {listed(optimised)} optimised some of the measures and detectors that "
            "judge it; those figures are marked, and are no evidence of realism."
        )
    yield from missing_sentences(record)


def missing_sentences(record: AuditRecord) -> Iterator[str]:
    if missing := dict.fromkeys(in_a_sentence(each["measure"]) for each in record["not_measured"]):
        yield f"We did not measure {listed(list(missing), 20, 'or')}."
