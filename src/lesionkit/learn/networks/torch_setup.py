"""How PyTorch is set up, for the classifiers and for the finder's training."""

from typing import Any

from lesionkit.core.extras import require
from lesionkit.core.runtime import get_num_threads

torch = require("torch", "torch")


def has_bfloat16(place: Any) -> bool:
    """Without instructions for it, bfloat16 is emulated, and slower than float32."""
    if place.type == "cuda":
        return torch.cuda.get_device_capability(place)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def share_threads() -> None:
    """PyTorch would otherwise take every core in every worker."""
    torch.set_num_threads(get_num_threads())
