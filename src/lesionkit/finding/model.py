"""The file that holds a "t1ce" model: a NumPy archive of plain arrays, with no pickle."""

import functools
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.network import LEVELS, Design, Network
from lesionkit.io.files import UnreadableFileError, replacing

#: Raise this when the layers or the views change, and keep reading the earlier formats.
FORMAT = 1
SHIPPED = Path(__file__).with_name("t1ce.npz")
#: The channels that each network is shown.
INPUTS = {"locator": 1, "outliner": 2}
_MOST_BYTES = 2**28


@dataclass(frozen=True, eq=False)
class Model:
    """`credit` names the data that the networks were trained on."""

    locator: Network
    outliner: Network
    credit: str = ""

    def save(self, path: Path) -> None:
        # Not `Array`, since NumPy takes these keywords beside options of other types.
        arrays: dict[str, Any] = {"format": np.array(FORMAT), "credit": np.array(self.credit)}
        for role in INPUTS:
            for name, (weights, bias) in getattr(self, role).layers.items():
                arrays[f"{role}.{name}.weights"] = weights.astype(np.float16)
                arrays[f"{role}.{name}.bias"] = bias
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **arrays)


def load(path: str | os.PathLike[str] | None = None) -> Model:
    """The model in a file, by default the one that ships. It is read again only if it changes."""
    if path is not None and not isinstance(path, str | os.PathLike):
        raise TypeError(f"model must be the path of a file from train-finder, not {path!r}")
    file = SHIPPED if path is None else Path(path).absolute()
    status = file.stat()
    return _read(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: tuple[int, ...]) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        version = int(arrays["format"])
        if version == FORMAT:
            locator, outliner = (_network(arrays, role) for role in INPUTS)
            return Model(locator, outliner, str(arrays["credit"]))
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"it has no array {error}" if isinstance(error, KeyError) else error
        raise UnreadableFileError(
            f"cannot read {path} as a model: {cause}; make one with lesionkit train-finder"
        ) from None
    raise UnreadableFileError(
        f"cannot read {path}: it has model format {version}, and this release reads format "
        f"{FORMAT}; upgrade lesionkit"
    )


def _network(arrays: dict[str, Array], role: str) -> Network:
    first_layers = ["enter", *(f"down{level}" for level in range(1, LEVELS))]
    widths = tuple(len(arrays[f"{role}.{name}.bias"]) for name in first_layers)
    design, layers = Design(INPUTS[role], widths), {}
    for name, shape in design.layer_shapes().items():
        weights, bias = (
            arrays[f"{role}.{name}.{part}"].astype(np.float32) for part in ("weights", "bias")
        )
        if (weights.shape, bias.shape) != (shape, shape[:1]):
            raise ValueError(f"the layer {role}.{name} has shape {weights.shape}, not {shape}")
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise ValueError(f"the layer {role}.{name} has values that are not finite")
        layers[name] = (weights, bias)
    return Network(design, layers)
