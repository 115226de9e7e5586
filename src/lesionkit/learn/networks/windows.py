"""Random windows of an image together with its masks, in two or three dimensions."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lesionkit.core.types import Array

#: Standard deviations, for grey levels that spread over about 1.
_GAIN, _SHADING, _CONTRAST, _NOISE = 0.08, 0.06, 0.08, 0.02
#: Shading is interpolated between this many random values along each axis.
_SHADING_KNOTS = 3


def turn(random: np.random.Generator, spread: float, mirror: bool = True) -> Array:
    """A rotation in the plane by about `spread` radians, mirrored half of the time."""
    angle, side = random.normal(0, spread), random.choice([-1, 1]) if mirror else 1
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [1, side]


def cut(source: Tensor, center: Array, axes: Array, shape: tuple[int, ...]) -> Tensor:
    """The window of `source` (channel, ...) that the columns of `axes` span. Beyond it lies 0."""
    # PyTorch wants the axes last to first, and positions from -1 to 1.
    scale = 2 / np.array(source.shape[1:])
    spans, middle = np.flip(scale[:, None] * axes / 2), np.flip(scale * center - 1)
    placement = torch.tensor(np.column_stack([spans, middle]), dtype=torch.float32)
    grid = functional.affine_grid(placement[None], [1, 1, *shape], align_corners=False)
    return functional.grid_sample(source[None], grid, align_corners=False)[0]


def relit(image: Tensor, random: np.random.Generator, pivot: float = 0) -> Tensor:
    """Each channel with its own gain, shading, noise, and contrast about the level `pivot`."""
    channels, *shape = image.shape

    def draw(spread: float, *sides: int) -> Tensor:
        return torch.from_numpy(spread * random.standard_normal((channels, *sides), np.float32))

    single, knots = (1,) * len(shape), draw(_SHADING, *(_SHADING_KNOTS,) * len(shape))
    mode = "bilinear" if len(shape) == 2 else "trilinear"
    shading = functional.interpolate(knots[None], shape, mode=mode)[0]
    gain = 1 + draw(_GAIN, *single) + shading + draw(_CONTRAST, *single) * (image - pivot)
    return image * gain + draw(_NOISE, *single) * draw(1, *shape)
