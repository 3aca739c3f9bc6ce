"""Any Hugging Face text classifier as a measure: the probability of one of its labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ringtrue.core.errors import InputError
from ringtrue.core.schema import BLOCK, OPTIMISED, POST_COLUMNS, REFERENCE, RUN, SELECTION
from ringtrue.core.settings import LENGTH, QUICK, TOXICITY, AuditSettings
from ringtrue.measures.catalogue import MEASURES, describe
from ringtrue.measures.measure import Measure, PreparedPosts
from ringtrue.models.files import locate
from ringtrue.models.scoring import ModelScores, Scorer, score_texts
from ringtrue.posts.text.normalising import TextForm, in_form

_OTHER_NAMES = {*POST_COLUMNS, RUN, BLOCK, SELECTION, OPTIMISED, REFERENCE, QUICK, LENGTH}
_OTHER_NAMES |= {"dropped", "prepared", "similarity", "detector"}


@dataclass(frozen=True)
class Classifier:
    name: str
    model: str
    label: str

    @property
    def is_default(self) -> bool:
        """The default reads English only. Which languages another reads is for the user to know."""
        return self == _parse(TOXICITY)

    def as_measure(self, settings: AuditSettings) -> Measure:
        def compute(posts: PreparedPosts) -> ModelScores:
            return classify(posts.texts.to_list(), self, device=settings.device, form=settings.sentiment_text)

        languages = describe(self.name).languages if self.is_default else "any"
        return replace(describe(self.name), compute=compute, languages=languages, model=self.model)


def parse_classifiers(specs: Iterable[str]) -> list[Classifier]:
    """Read `NAME=MODEL:LABEL` texts. Another `toxicity` takes the place of the default one."""
    default = _parse(TOXICITY)
    taken = (_OTHER_NAMES | set(MEASURES)) - {default.name}
    chosen: dict[str, Classifier] = {}
    for classifier in map(_parse, [specs] if isinstance(specs, str) else specs):
        key = classifier.name.lower()
        if key in taken:
            raise InputError(
                f"ringtrue has its own {key!r}. Give the classifier another name, such as {key}_model."
            )
        if key not in chosen or chosen[key] == default:
            chosen[key] = classifier
        elif classifier not in (chosen[key], default):
            raise InputError(f"Two classifiers are named {classifier.name!r}. Give each its own name.")
    return list(chosen.values())


def _parse(spec: str) -> Classifier:
    name, _, rest = str(spec).partition("=")
    model, _, label = rest.rpartition(":")  # the last colon, since a Windows folder has one too
    name, model, label = name.strip(), model.strip(), label.strip()
    if not (name and model and label):
        raise InputError(f"Cannot read --classifier {spec!r}. Write NAME=MODEL:LABEL, as in {TOXICITY}.")
    if not re.fullmatch(r"[^\W\d_][\w-]{0,63}", name):
        raise InputError(
            f"{name!r} cannot name a measure. Start with a letter, and use up to 64 letters, digits, _ and -."
        )
    return Classifier("toxicity" if name.lower() == "toxicity" else name, model, label)


def classify(
    texts: Sequence[str], classifier: Classifier, *, device: str = "auto", form: TextForm = "normalised"
) -> ModelScores:
    """One value for each post. With no posts, this checks the model and the label and loads nothing."""
    from scipy.special import expit, softmax  # slow to import, and a run without models needs neither

    files = locate(classifier.model)
    config = files.read_json("config.json")
    labels = _labels(classifier, config)
    column = _column(classifier, labels)
    # All logits are cached, so a second label of the same model costs nothing.
    scorer = Scorer(files, "classifier", len(labels), lambda output, _: output.logits)
    scored = score_texts(in_form(texts, form), scorer, role=classifier.name, device=device)
    logits = scored.values.astype(np.float64)
    if config.get("problem_type") == "regression":
        values = logits
    elif config.get("problem_type") == "multi_label_classification" or len(labels) == 1:
        values = expit(logits)
    else:
        values = softmax(logits, axis=1)
    return ModelScores(values[:, column].astype(np.float32), scored.record)


def _labels(classifier: Classifier, config: dict[str, Any]) -> list[str]:
    kinds = config.get("architectures") or []
    if kinds and not any(kind.endswith("ForSequenceClassification") for kind in kinds):
        raise InputError(
            f"{classifier.model} is a {kinds[0]}, not a trained text classifier. "
            "Choose a model from the Hub's Text Classification task."
        )
    names = config.get("id2label") or {n: f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    return [str(names[number]) for number in sorted(names, key=int)]


def _column(classifier: Classifier, labels: list[str]) -> int:
    if classifier.label in labels:
        return labels.index(classifier.label)
    folded = [label.casefold() for label in labels]
    if folded.count(classifier.label.casefold()) == 1:
        return folded.index(classifier.label.casefold())
    raise InputError(
        f"{classifier.model} has no label {classifier.label!r}. Its labels are: {', '.join(labels)}."
    )
