"""An audit of the bundled example."""

from pathlib import Path

from ringtrue.core import options as option
from ringtrue.core.progress import quietly
from ringtrue.core.record import Results
from ringtrue.core.settings import AuditSettings
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.options import ReadOptions
from ringtrue.workflows.audit import audit_sides, read_audited
from ringtrue.workflows.results import AuditResult

_FOLDER = Path(__file__).with_name("demo_posts")
_GROUP = "age"
# The tutorial works on these.
_COPIES = {
    "real.csv": "invented_observed.csv",
    "persona.csv": "invented_synthetic.csv",
    "plain.csv": "invented_plain.csv",
    "threaded.csv": "invented_threaded.csv",
    "README.md": "README.md",
}
_NOTICE = (
    "This is a demonstration on invented posts. A language model wrote both sides, the “real” one too, "
    "so these figures are evidence of nothing."
)
_NO_MODELS = "A neural model is needed, which the demo downloads only with --models."


def demo(*, no_models: bool = True, seed: int = option.SEED.default, quiet: bool = False) -> AuditResult:
    """Audit replies from an invented town's message board. A language model wrote both sides.

    Saving the result also writes the posts, into `posts/`.

    Args:
        no_models: `False` also measures toxicity and meaning, whose models must be downloaded.
    """
    observed, synthetic = _FOLDER / "invented_observed.csv", _FOLDER / "invented_synthetic.csv"
    settings = AuditSettings.of({"seed": seed, "no_models": no_models, "group": _GROUP})
    with quietly(quiet):
        reading, own = ReadOptions(), OwnMeasures.of(settings)
        results, _ = audit_sides(
            read_audited(observed, synthetic, settings, reading, own), settings, reading, own
        )
    record = results.record.copy()
    record["notice"] = _NOTICE
    if no_models:
        record["not_measured"] = [
            {"measure": entry["measure"], "reason": _NO_MODELS} for entry in record["not_measured"]
        ]
    copies = [(f"posts/{name}", _FOLDER / file) for name, file in _COPIES.items()]
    return AuditResult(Results(results.tables, record), _copies=copies)
