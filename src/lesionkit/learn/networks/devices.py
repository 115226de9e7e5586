"""Where a network runs, and in which precision."""

from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from lesionkit.core import checks as check
from lesionkit.core.runtime import get_num_threads
from lesionkit.learn.networks.torch_setup import has_bfloat16

Precision = Literal["auto", "float32", "bfloat16"]

_MOST_GPU_WORKERS = 8


@dataclass(frozen=True)
class Device:
    place: torch.device
    mixed: bool

    @classmethod
    def choose(cls, device: str, precision: Precision) -> "Device":
        check.one_of("precision", precision, get_args(Precision))
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        choices = ["auto", "cpu", "cuda", *gpus] if gpus else ["auto", "cpu"]
        check.one_of("device", device, choices)
        place = torch.device(device)
        return cls(place, has_bfloat16(place) if precision == "auto" else precision == "bfloat16")

    @property
    def is_gpu(self) -> bool:
        return self.place.type == "cuda"

    def workers(self, beside_a_cpu: int) -> int:
        """How many loader processes keep it busy."""
        return min(get_num_threads(), _MOST_GPU_WORKERS) if self.is_gpu else beside_a_cpu

    def adopt(self, network: nn.Module) -> None:
        layout = _channels_last(max(each.ndim for each in network.parameters()))
        network.to(self.place, memory_format=layout)  # type: ignore[call-overload]

    def send(self, images: Tensor) -> Tensor:
        return images.to(self.place, memory_format=_channels_last(images.ndim), non_blocking=True)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.mixed)


def _channels_last(ndim: int) -> torch.memory_format:
    return torch.channels_last_3d if ndim == 5 else torch.channels_last
