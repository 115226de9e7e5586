"""The state of a training run after an epoch, from which it can go on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from lesionkit.learn import storage

History = list[dict[str, float]]


def tensor_bytes(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({name: t.cpu().contiguous() for name, t in tensors.items()})


@dataclass(frozen=True)
class Checkpoint:
    """`run` is a digest of the settings and the data; no other run may continue this one."""

    path: Path
    run: str

    def save(self, network: nn.Module, optimizer: torch.optim.Optimizer, history: History) -> None:
        moments = {
            f"{index}.{name}": value
            for index, state in optimizer.state_dict()["state"].items()
            for name, value in state.items()
            if isinstance(value, Tensor)  # Muon also keeps a flag, which it sets again if absent
        }
        members = {
            "weights.safetensors": tensor_bytes(network.state_dict()),
            "optimizer.safetensors": tensor_bytes(moments),
        }
        storage.write(self.path, {"run": self.run, "history": history}, members)

    def resume(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> History:
        """Restores both if the file exists, and returns the epochs that are done."""
        if not self.path.exists():
            return []
        header, members = storage.read(self.path)
        if header.get("run") != self.run:
            raise ValueError(
                f"the checkpoint {self.path} belongs to a run with other settings or data; "
                "delete it to start afresh, or choose another place"
            )
        network.load_state_dict(safetensors.torch.load(members["weights.safetensors"]))
        parameters = [each for group in optimizer.param_groups for each in group["params"]]
        states: dict[int, dict[str, Any]] = {}
        for key, value in safetensors.torch.load(members["optimizer.safetensors"]).items():
            index, name = key.split(".")
            if value.ndim:  # fused Adam pairs moments with weights by their place in memory
                value = torch.empty_like(parameters[int(index)]).copy_(value)
            states.setdefault(int(index), {})[name] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
        return header["history"]
