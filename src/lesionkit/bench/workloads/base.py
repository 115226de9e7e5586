"""A workload, and the inputs that several share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lesionkit.core.types import Array


@dataclass(frozen=True)
class Workload:
    """`run(input, batch=, backend=)` is the public call, and `prepare` makes its input, untimed.

    Attributes:
        tolerance: The mean difference from the reference allowed, as a share of the mean size.
    """

    name: str
    run: Callable[..., Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    prepare: Callable[[Array], Any] = lambda image: image
    tolerance: float = 1e-3
    has_cuda_kernel: bool = True
    gpu_peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)


def range_sigma(dtype: Any) -> float:
    return 75.0 if str(dtype).endswith("uint8") else 600.0


def as_channels(count: int) -> Callable[[Array], Array]:
    """Shifted copies, which are correlated as the sequences of one scan are."""
    return lambda image: np.stack([np.roll(image, 3 * c, c % 2) for c in range(count)], axis=-1)


def with_lesion(image: Array) -> tuple[Array, Array]:
    """The image, and a sparse mask: an ellipse a fifth as long as each side."""
    axes = np.ogrid[tuple(slice(-2, 3, complex(0, side)) for side in image.shape)]
    distance = sum(np.square(2 * axis) for axis in axes)
    return image, distance <= max(1, np.min(distance))
