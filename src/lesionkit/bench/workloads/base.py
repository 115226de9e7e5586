"""A workload, and the inputs that several share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from lesionkit.core.types import Array

#: "512" is a 512² MRI slice, "12M" is 12 megapixels of mammograms, and "volume" a FLAIR scan.
ScanSize = Literal["64", "odd", "512", "1024", "12M", "volume"]


class Scans(NamedTuple):
    """A kind of real scan."""

    size: ScanSize
    dtype: str


class Masked(NamedTuple):
    image: Array
    mask: Array


@dataclass(frozen=True)
class Workload:
    """`run(input, batch=, backend=)` is the public call, and `prepare` makes its input, untimed.

    Attributes:
        tolerance: The mean difference from the reference allowed, as a share of the mean size.
        ratio_cases: The scans on which `pytest bench` times it, each a row of the table of ratios.
        large_window: Whether its peers take so long that the sweep gives it only part of a volume.
    """

    name: str
    run: Callable[..., Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    prepare: Callable[[Array], Any] = lambda image: image
    tolerance: float = 1e-3
    has_cuda_kernel: bool = True
    gpu_peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    ratio_cases: Sequence[Scans] = ()
    large_window: bool = False


def slices(*dtypes: str) -> list[Scans]:
    return [Scans("512", dtype) for dtype in dtypes]


VOLUME = Scans("volume", "int16")


def range_sigma(dtype: Any) -> float:
    return 75.0 if str(dtype).endswith("uint8") else 600.0


def as_channels(count: int) -> Callable[[Array], Array]:
    """Shifted copies, which are correlated as the sequences of one scan are."""
    return lambda image: np.stack([np.roll(image, 3 * c, c % 2) for c in range(count)], axis=-1)


def with_lesion(image: Array) -> Masked:
    """The image, and a sparse mask: an ellipse a fifth as long as each side."""
    axes = np.ogrid[tuple(slice(-2, 3, complex(0, side)) for side in image.shape)]
    distance = np.asarray(sum(np.square(2 * axis) for axis in axes))
    return Masked(image, distance <= max(1, distance.min()))
