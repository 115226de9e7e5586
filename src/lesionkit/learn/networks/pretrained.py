"""What pretrained weights must fit, and how they expect their input."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import timm

#: The grey equivalent of the mean and the deviation that most ImageNet weights expect.
USUAL_NORMALIZATION = (0.449, 0.226)


def require_fit(body: Any, path: Path, backbone: str) -> None:
    """timm leaves at random what a file lacks, and drops what it has in excess."""
    stored, needed = timm.models.load_state_dict(str(path)).keys(), body.state_dict().keys()
    odd = [name for name in stored ^ needed if not name.endswith("num_batches_tracked")]
    if odd := sorted(name for name in odd if not name.startswith("fc.")):
        lacking = sum(name in needed for name in odd)
        raise ValueError(
            f"{path} does not hold the weights of {backbone}: it lacks {lacking} tensors and has "
            f"{len(odd) - lacking} others, such as {odd[0]}; name the backbone that it was made for"
        )


def normalization_of(body: Any, path: Path | None) -> tuple[float, float]:
    """As timm lists it for the backbone, unless the hub's config.json lies beside the file."""
    settings = body.pretrained_cfg
    if path and (config := path.with_name("config.json")).is_file():
        try:
            stated = json.loads(config.read_text())
        except ValueError as error:
            raise ValueError(f"cannot read {config}, beside the weights: {error}") from error
        if isinstance(stated, dict) and stated.get("architecture") == settings["architecture"]:
            settings = settings | stated.get("pretrained_cfg", stated)
    return float(np.mean(settings["mean"])), float(np.mean(settings["std"]))
