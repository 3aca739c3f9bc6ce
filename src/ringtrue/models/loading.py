"""The one place that loads a neural model, and chooses its devices and precision."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from ringtrue.core.errors import ExternalError, InputError, ModelUnavailableError
from ringtrue.models.files import ModelFiles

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


def generator_class(files: ModelFiles) -> str:
    """The class of transformers with which the model writes text. It takes no weights to tell."""
    with _loading(files):
        from transformers import AutoConfig
        from transformers.models.auto.modeling_auto import (
            MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
            MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES,
        )

        config = AutoConfig.from_pretrained(files.path, **_LOCAL)
    if not config.is_encoder_decoder:
        if config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
            return _CLASSES["causal"]
        if config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:  # such as Mistral Small 3.1
            return "AutoModelForImageTextToText"
    kind = "an encoder-decoder" if config.is_encoder_decoder else f"of the type {config.model_type}"
    raise InputError(f"{files.name} is {kind}. Choose a causal language model, which continues text.")


def load(files: ModelFiles, kind: Kind, device: str, dtype: str = "auto") -> tuple[Any, Any]:
    """The model, in evaluation mode on the device, and its tokenizer. A large one takes several GPUs."""
    device = pick_device(device)
    import transformers

    from ringtrue.models.linear import is_faster_here, use_onednn

    precision = _precision(kind, device, dtype)
    options: dict[str, Any] = {"dtype": precision, "output_loading_info": True, **_LOCAL}
    options["use_kernels"] = False  # or transformers fetches code for some layers from the Hub, and runs it
    if kind == "detector":
        options |= {"num_labels": 2, "ignore_mismatched_sizes": True}
    name = generator_class(files) if kind == "causal" else _CLASSES[kind]
    with _loading(files):
        if kind == "causal" and device != "cpu":
            # Each weight goes straight there. A job's main memory may be smaller than the model.
            options |= spreading(files, device, precision) or {"device_map": {"": device}}
        loader = getattr(transformers, name)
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


_SHARE_FOR_WEIGHTS = 0.9  # of a GPU's free memory; the rest is for the prompts
# Only CUDA has an error class of its own for this. These are the words of Apple's MPS and of the CPU.
_NO_MEMORY = ("out of memory", "Invalid buffer size", "can't allocate memory", "not enough memory")


def not_numbers(model: Any) -> ExternalError:
    """For a language model whose logits are NaN or infinite."""
    precision = str(model.dtype).removeprefix("torch.")
    fix = {
        "float16": "Some models, such as Gemma 3, overflow it. Give --dtype bfloat16, or --dtype float32.",
        "bfloat16": "Give --dtype float32.",
    }.get(precision, "Its weights may be damaged: fetch them again, or choose another model.")
    return ExternalError(f"The model gives scores that are not numbers in {precision}. {fix}")


@contextmanager
def computing(when_full: str) -> Iterator[None]:
    """For any block that runs a model. `when_full` is the message for a device that runs out of memory."""
    import torch

    # cuDNN's attention plans anew for each shape, and posts come in thousands of lengths.
    had_cudnn = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    except ExternalError:
        raise
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in _NO_MEMORY):
            raise ExternalError(when_full) from error
        raise
    finally:
        torch.backends.cuda.enable_cudnn_sdp(had_cudnn)


def spreading(files: ModelFiles, device: str, dtype: Any) -> dict[str, Any]:
    """The options that load a model across all GPUs; none if it fits the first, or one GPU was named."""
    import torch

    if device != "cuda" or torch.cuda.device_count() < 2:
        return {}
    size = _parameters(files) * dtype.itemsize
    if size <= _room(0):
        return {}
    room = {gpu: _room(gpu) for gpu in range(torch.cuda.device_count())}
    if size > sum(room.values()):
        raise ModelUnavailableError(
            f"{files.name} needs {size / 1e9:,.0f} GB, and the {len(room)} GPUs here have room for "
            f"{sum(room.values()) / 1e9:,.0f} GB. Use more GPUs, a smaller model, or --server."
        )
    # The CPU is not on offer: layers that ran from there would be a hundred times slower, without a word.
    return {"device_map": "balanced", "max_memory": room}


def _room(gpu: int) -> int:
    import torch

    torch.cuda.empty_cache()  # an earlier model of this run may still fill it
    return int(torch.cuda.mem_get_info(gpu)[0] * _SHARE_FOR_WEIGHTS)


def _parameters(files: ModelFiles) -> int:
    from safetensors import safe_open

    count = 0
    for path in files.path.glob("model*.safetensors"):
        with safe_open(path, framework="pt") as weights:
            names = weights.keys()
            count += sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    return count
