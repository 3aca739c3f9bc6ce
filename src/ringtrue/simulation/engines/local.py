"""Any causal model in transformers, run in this process."""

import gc
import hashlib
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

from ringtrue.core.progress import note
from ringtrue.models.files import locate, with_weights
from ringtrue.models.loading import check_device, computing, generator_class, load, not_numbers, pick_device
from ringtrue.simulation.engines.engine import Decoding, OrderT
from ringtrue.simulation.engines.tokenizer import PromptTokenizer
from ringtrue.simulation.settings import FITTED_RATE, ModelSettings, SimulateSettings


class LocalEngine:
    """Holds no weights between runs. A dry run, or one with nothing left to do, never even fetches them."""

    def __init__(self, settings: ModelSettings) -> None:
        check_device(settings.device)
        self.files = locate(settings.model, weights=False)
        generator_class(self.files)  # refuses any other model before its weights are fetched
        self.tokenizer = PromptTokenizer(
            self.files,
            kind=settings.kind,
            chat_template=settings.protocol != "paper",
            effort=settings.reasoning_effort,
        )
        self._effort = settings.reasoning_effort if self.tokenizer.takes_effort else None
        self.instruct = self.tokenizer.instruct
        self.context = min(filter(None, [settings.context, self._positions()]), default=None)
        self._device, self._asked_dtype = settings.device, settings.dtype
        self._adapter: Path | None = None
        # Shortcuts that change which reply a seed gives, which the released recipes must keep.
        self._is_quick = isinstance(settings, SimulateSettings) and settings.uses("fitted")
        self._is_bold = self._is_quick and cast(SimulateSettings, settings).lora.lr >= FITTED_RATE

    def _positions(self) -> int | None:
        config = self.files.read_json("config.json")
        config = config.get("text_config", config)
        return config.get("max_position_embeddings") or config.get("n_positions") or config.get("max_seq_len")

    @cached_property
    def device(self) -> str:
        return pick_device(self._device)

    @cached_property
    def _dtype(self) -> str:
        from ringtrue.models.linear import multiplies_bfloat16

        is_free = self._is_quick and self._asked_dtype == "auto" and self.device == "cpu"
        return "bfloat16" if is_free and multiplies_bfloat16() else self._asked_dtype

    def with_adapter(self, adapter: Path) -> Self:
        adapted = copy(self)
        adapted._adapter = adapter
        return adapted

    def describe(self) -> dict[str, Any]:
        weights = self._adapter and (self._adapter / "adapter_model.safetensors").read_bytes()
        return {
            "model": self.files.name,
            "revision": self.files.revision,
            "adapter": weights and hashlib.sha256(weights).hexdigest(),
            "chat_template": self.tokenizer.chat,
            "context": self.context,
            # Each kind of device has its own precision.
            "device": self.device.partition(":")[0],
            **({"dtype": self._dtype} if self._dtype != "auto" else {}),
            **({"reasoning_effort": self._effort} if self._effort else {}),
            "observed": {"thinks": self.tokenizer.thinks},
        }

    def count_tokens(self, prompt: str) -> int:
        return len(self.tokenizer.encode(prompt))

    def load_model(self) -> Any:
        gc.collect()  # a model that has just been trained refers to itself, and would stay beside this one
        model, _ = load(with_weights(self.files), "causal", self.device, self._dtype)
        if len(places := set(getattr(model, "hf_device_map", {}).values())) > 1:
            note(f"{self.files.name} is spread over {len(places)} GPUs.")
        if self._adapter is None:
            return model
        from peft import PeftModel

        adapted = PeftModel.from_pretrained(model, self._adapter).eval()
        # In half-precision weights, most of a gently trained adapter would be rounded away.
        merges = self.device == "cpu" and (self._is_bold or self._dtype in ("auto", "float32"))
        return adapted.merge_and_unload() if merges else adapted.get_base_model()

    def run(self, orders: Iterable[OrderT], decoding: Decoding) -> Iterator[OrderT]:
        from ringtrue.simulation.engines.batching import Decoder, sample, sample_unsorted

        model = self.load_model()
        with computing(
            f"{self.device} ran out of memory with {self.files.name}. Finished messages are kept. "
            "Free the device, lower --n-candidates or --context, or use --server."
        ):
            decoder = Decoder(model, self.tokenizer, sample_unsorted if self._is_quick else sample)
            if not decoder.shares_prompts:
                note(f"{self.files.name} cannot share a prompt among candidates, so it is much slower.")
            try:
                yield from decoder.run(orders, decoding)
            except FloatingPointError:
                raise not_numbers(model) from None
