"""Quicker products through oneDNN, where PyTorch's usual library, MKL, leaves instructions unused."""

from functools import cache
from pathlib import Path

import torch


class OneDnnLinear(torch.nn.Linear):
    def forward(self, states: torch.Tensor) -> torch.Tensor:
        # oneDNN's tensors take none of these; float16 only on a few processors.
        if not states.numel() or torch.is_autocast_enabled("cpu") or states.dtype == torch.float16:
            return super().forward(states)
        rows = states.reshape(-1, self.in_features).to_mkldnn()
        return super().forward(rows).to_dense().view(*states.shape[:-1], self.out_features)


@cache
def _processor_has(word: str) -> bool:
    described = Path("/proc/cpuinfo")
    return torch.backends.mkldnn.is_available() and described.exists() and word in described.read_text()


def is_faster_here() -> bool:
    """Twice as fast on AMD's processors with AVX-512."""
    return _processor_has("AuthenticAMD") and torch.backends.cpu.get_cpu_capability() == "AVX512"


def multiplies_bfloat16() -> bool:
    """Twice as fast as float32 on AMD's Zen 5, and five times with Intel's matrix units."""
    return _processor_has("avx512_bf16") or _processor_has("amx_bf16")


def use_onednn(model: torch.nn.Module) -> None:
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            layer.__class__ = OneDnnLinear
