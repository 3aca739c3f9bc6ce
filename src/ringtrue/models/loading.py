"""The one place that loads a neural model, and chooses its device and precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from ringtrue.core.errors import InputError, ModelUnavailableError
from ringtrue.models.devices import spreading
from ringtrue.models.files import ModelFiles, locate

__all__ = ["ModelFiles", "check_device", "load", "load_tokenizer", "locate", "pick_device", "precision_on"]

# A `detector` is an encoder under a new two-label head, to be trained.
Kind = Literal["causal", "classifier", "encoder", "detector"]

_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "classifier": "AutoModelForSequenceClassification",
    "encoder": "AutoModel",
    "detector": "AutoModelForSequenceClassification",
}
_LOCAL = {"local_files_only": True, "trust_remote_code": False}


def check_device(device: str) -> None:
    """Refuse a misspelt device, without the seconds that importing torch takes."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,3})?", str(device).lower()):
        raise InputError(f"There is no device {device!r}. Give --device auto, cpu, cuda, cuda:N or mps.")


def pick_device(device: str) -> str:
    """The device to run on: for `auto`, a CUDA GPU, else Apple's, else the CPU."""
    check_device(device)
    import torch

    gpus = [
        f"cuda:{number}" for number in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    present = [
        *(["cuda", *gpus] if gpus else []),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
    wanted = str(device).lower()
    if wanted == "auto":
        return present[0]
    if wanted not in present:
        raise InputError(
            f"PyTorch finds no device {device!r} here. Give --device one of: {', '.join(present)}."
        )
    return wanted


def has_bfloat16(device: str) -> bool:
    import torch

    return device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)


def _precision(kind: Kind, device: str, dtype: str) -> Any:
    import torch

    if dtype != "auto":
        return getattr(torch, dtype)
    if device == "cpu" or kind == "detector":
        return torch.float32
    # Large language models overflow float16. Scores want its three further bits.
    return torch.bfloat16 if kind == "causal" and has_bfloat16(device) else torch.float16


def precision_on(device: str, kind: Kind) -> str:
    """The name of the precision in which `load` would run a model, such as "float16"."""
    return str(_precision(kind, pick_device(device), "auto")).removeprefix("torch.")


@contextmanager
def _loading(files: ModelFiles) -> Iterator[None]:
    """Hush transformers, whose load reports are checked here, and name the model in any failure."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except ModelUnavailableError:
        raise
    except Exception as error:  # damaged files, unknown architectures and a full GPU have no common base
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        if "trust_remote_code" in str(error):
            cause = "it needs code from its own repository, which ringtrue never runs"
        raise ModelUnavailableError(
            f"Cannot load {files.name}: {cause.rstrip('.')}. Choose another model or device or, "
            f"if the files in {files.path} are damaged, fetch them again."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_tokenizer(files: ModelFiles) -> Any:
    with _loading(files):
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(files.path, **_LOCAL)


def load(files: ModelFiles, kind: Kind, device: str, dtype: str = "auto") -> tuple[Any, Any]:
    """The model, in evaluation mode on the device, and its tokenizer. A large one takes several GPUs."""
    device = pick_device(device)
    import transformers

    from ringtrue.models.linear import is_faster_here, use_onednn

    precision = _precision(kind, device, dtype)
    options: dict[str, Any] = {"dtype": precision, "output_loading_info": True, **_LOCAL}
    if kind == "detector":
        options |= {"num_labels": 2, "ignore_mismatched_sizes": True}
    with _loading(files):
        if kind == "causal":
            options |= spreading(files, device, precision)
        loader = getattr(transformers, _CLASSES[kind])
        model, report = loader.from_pretrained(files.path, use_safetensors=True, **options)
        (model if "device_map" in options else model.to(device)).eval()
    if {"cpu", "disk"} & set(getattr(model, "hf_device_map", {}).values()):
        raise ModelUnavailableError(f"The layers of {files.name} do not all fit these GPUs. Use more GPUs.")
    _refuse_random_weights(files, kind, model, report["missing_keys"])
    if device == "cpu" and dtype in ("auto", "float32") and is_faster_here():
        use_onednn(model)
    return model, load_tokenizer(files)


def _refuse_random_weights(files: ModelFiles, kind: Kind, model: Any, missing: set[str]) -> None:
    """transformers fills in missing weights at random, and the scores would look like any others."""
    if kind in ("encoder", "detector"):
        missing = {name for name in missing if "pooler" not in name}
    if kind == "detector":
        missing = {name for name in missing if name.startswith(f"{model.base_model_prefix}.")}
    if missing:
        wanted = {"causal": "text generation", "classifier": "text classification"}.get(kind, "encoding text")
        raise InputError(
            f"{files.name} has no trained weights for {min(missing)}. Choose a model made for {wanted}."
        )
