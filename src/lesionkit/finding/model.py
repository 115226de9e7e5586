"""The file that holds a model: a NumPy archive of plain arrays, with no pickle."""

import functools
import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.types import Array
from lesionkit.finding.network import LEVELS, Architecture, Design, Network
from lesionkit.finding.purpose import UNNAMED, Purpose
from lesionkit.io.files import UnreadableFileError, replacing

#: Add a format when the layers or the views change, and keep reading the earlier ones.
T1CE_FORMAT, SEGMENTER_FORMAT = 1, 2
SHIPPED = Path(__file__).with_name("t1ce.npz")
#: The channels that each "t1ce" network is shown.
INPUTS = {"locator": 1, "outliner": 2}
_MOST_BYTES = 2**28


@dataclass(frozen=True, eq=False)
class Model:
    """The two "t1ce" networks. `credit` names the data that they were trained on."""

    locator: Network
    outliner: Network
    credit: str = ""

    def objection_to(self, modality: str) -> str | None:
        return None if modality == "t1ce" else f"the model takes only t1ce, not {modality}"

    def save(self, path: Path) -> None:
        networks = {role: getattr(self, role) for role in INPUTS}
        _write(path, networks, format=T1CE_FORMAT, credit=self.credit)


@dataclass(frozen=True, eq=False)
class Segmenter:
    """One network for any organ and modality, with what it was trained for."""

    network: Network
    purpose: Purpose
    credit: str = ""

    def objection_to(self, modality: str) -> str | None:
        """A model whose one sequence has no name may have been trained on anything."""
        names = self.purpose.sequences
        if names in ((UNNAMED,), (modality,)):
            return None
        return f"the model takes {' with '.join(names)}, not {modality}"

    def save(self, path: Path) -> None:
        _write(
            path,
            {"network": self.network},
            format=SEGMENTER_FORMAT,
            credit=self.credit,
            architecture=self.network.design.architecture,
            purpose=json.dumps(asdict(self.purpose)),
        )


def _write(path: Path, networks: dict[str, Network], **about: int | str) -> None:
    # Not `Array`, since NumPy takes these keywords beside options of other types.
    arrays: dict[str, Any] = {name: np.array(value) for name, value in about.items()}
    for role, network in networks.items():
        for name, (weights, bias) in network.layers.items():
            arrays[f"{role}.{name}.weights"] = weights.astype(np.float16)
            arrays[f"{role}.{name}.bias"] = bias
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load(path: str | os.PathLike[str] | None = None) -> Model | Segmenter:
    """The model in a file, by default the one that ships. It is read again only if it changes."""
    if path is not None and not isinstance(path, str | os.PathLike):
        raise TypeError(f"model must be the path of a file from train-finder, not {path!r}")
    file = SHIPPED if path is None else Path(path).absolute()
    status = file.stat()
    return _read(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: tuple[int, ...]) -> Model | Segmenter:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        version = int(arrays["format"])
        if version == T1CE_FORMAT:
            locator, outliner = (
                _network(arrays, role, Design(inputs, _widths(arrays, role)))
                for role, inputs in INPUTS.items()
            )
            return Model(locator, outliner, str(arrays["credit"]))
        if version == SEGMENTER_FORMAT:
            return _segmenter(arrays)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"it has no array {error}" if isinstance(error, KeyError) else error
        raise UnreadableFileError(
            f"cannot read {path} as a model: {cause}; make one with lesionkit train-finder"
        ) from None
    raise UnreadableFileError(
        f"cannot read {path}: it has model format {version}, and this release reads up to format "
        f"{SEGMENTER_FORMAT}; upgrade lesionkit"
    )


def _segmenter(arrays: dict[str, Array]) -> Segmenter:
    purpose = Purpose.parsed(json.loads(str(arrays["purpose"])))
    design = Design(
        len(purpose.sequences),
        _widths(arrays, "network"),
        len(purpose.labels),
        purpose.axes,
        check.one_of("architecture", str(arrays["architecture"]), get_args(Architecture)),
    )
    return Segmenter(_network(arrays, "network", design), purpose, str(arrays["credit"]))


def _widths(arrays: dict[str, Array], role: str) -> tuple[int, ...]:
    first_layers = ["enter", *(f"down{level}" for level in range(1, LEVELS))]
    return tuple(len(arrays[f"{role}.{name}.bias"]) for name in first_layers)


def _network(arrays: dict[str, Array], role: str, design: Design) -> Network:
    layers = {}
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
