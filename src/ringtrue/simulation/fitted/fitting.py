"""From the authors' training replies to a model that is ready to write as they do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ringtrue.core.errors import InputError
from ringtrue.core.progress import note, warn
from ringtrue.core.seeds import content_key
from ringtrue.simulation.adapters import Summary, stored_adapter
from ringtrue.simulation.drawing import METHOD_VERSION, Drawing
from ringtrue.simulation.fitted.leanings import Leanings, likeliest_sampling
from ringtrue.simulation.fitted.packing import Packer
from ringtrue.simulation.fitted.training import train
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store

_HELD_OUT_SHARE = 0.1
_HELD_OUT_MOST = 200

Replies = Mapping[str, Sequence[Reply]]


def set_aside(training: Replies, most: int) -> tuple[Replies, Replies]:
    """The replies to learn from, at most so many of each author; and those to watch the loss on."""
    total = sum(map(len, training.values()))
    share = min(_HELD_OUT_SHARE, _HELD_OUT_MOST / max(total, 1))
    taught, watched, owed = {}, {}, 0.5
    for author, own in training.items():
        cut, owed = divmod(owed + share * len(own), 1)
        watched[author], taught[author] = own[: int(cut)], own[int(cut) :][:most]
    return taught, watched


@dataclass(frozen=True)
class Fitter:
    packer: Packer
    drawing: Drawing

    def fit(self, training: Replies, store: Store) -> tuple[Drawing, Summary]:
        """Nothing here sees a test reply: `training` is the split's larger part."""
        engine, lora, seed = self.packer.engine, self.packer.settings.lora, self.drawing.seed
        taught, watched = set_aside(training, lora.replies)
        passes = [self.packer.pages(taught, number) for number in range(lora.epochs)]
        held_out = self.packer.pages(watched)
        if not passes[0]:
            raise InputError(
                "No training reply is left to fit the model on. Add replies, raise --context, or let more "
                "authors share an adapter with --lora authors=N."
            )
        leanings = Leanings(passes[0])

        def trained() -> tuple[Any, Summary]:
            replies = sum(page.replies for page in passes[0])
            tokens = sum(len(page.tokens) for page in passes[0])
            note(f"Fitting on {replies:,} replies by {len(training):,} authors, in {tokens:,} tokens.")
            model, losses = train(engine.load_model(), passes, held_out, lora, seed)
            return model, {
                "authors": len(training),
                "replies": replies,
                "too_long": sum(map(len, taught.values())) - replies,
                "held_out": sum(page.replies for page in held_out),
                "tokens": tokens,
                **losses,
                **likeliest_sampling(model, held_out, leanings),
            }

        key = content_key(engine.describe(), lora.model_dump(), seed, passes, held_out, METHOD_VERSION)[:32]
        adapter, summary = stored_adapter(store, key, lora, trained)
        if not summary["passes"]:
            warn("Warning: fitting raised the loss on held-out replies, and is undone. Lower --lora lr.")
        elif summary["passes"] < lora.epochs:
            note(f"Stopped after pass {summary['passes']} of {lora.epochs}: more no longer helped.")
        sampling = self.drawing.sampling
        if self.packer.settings.chooses_temperature:
            sampling = sampling.model_copy(update={"temperature": summary["likeliest_temperature"]})
            reason = (
                f"under which {summary['held_out']:,} held-out training replies are likeliest"
                if summary["held_out"]
                else "since there are too few replies to choose another by"
            )
            note(f"Sampling at temperature {sampling.temperature:g}, {reason}.")
        if strength := summary["leaning"]:
            note(f"Leaning towards each author's own words with strength {strength:g}, by held-out replies.")
        bias = partial(leanings.of, strength=strength) if strength else self.drawing.bias
        drawing = replace(self.drawing, engine=engine.with_adapter(adapter), sampling=sampling, bias=bias)
        return drawing, summary | {"temperature": sampling.temperature}
