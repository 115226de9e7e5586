"""How PyTorch is set up, for the classifiers and for the finder's training."""

import torch

from lesionkit.core.runtime import get_num_threads


def has_bfloat16(place: torch.device) -> bool:
    """Without instructions for it, bfloat16 is emulated, and slower than float32."""
    if place.type == "cuda":
        major, _ = torch.cuda.get_device_capability(place)
        return major >= 8
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def share_threads() -> None:
    """PyTorch would otherwise take every core in every worker."""
    torch.set_num_threads(get_num_threads())
