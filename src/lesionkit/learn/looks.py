"""What an image looks like, in few enough numbers to compare every pair of a large cohort."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lesionkit.learn.framing import unit_range
from lesionkit.learn.samples import Pixels
from lesionkit.ops.filters import gaussian_filter

Vector = NDArray[np.float32]

_GRAIN_SIDE, _DETAIL_SIDE, _OUTLINE_SIDE = 256, 32, 16
#: In pixels of those thumbnails: what is smoother than this is common to all heads or breasts.
_DETAIL_SIGMA, _OUTLINE_SIGMA = 1.0, 1.5
#: Of the mean contrast. It keeps flat parts from being raised to full strength.
_CONTRAST_FLOOR = 0.1
#: The power of the blurred body that fades its edge, which is alike in unrelated images.
_EDGE_FADING = 4
_BODY_RANKS, _AIR_RANKS, _GRAIN_RANKS = (10, 25, 75, 90, 99, 99.9), (25, 50, 75), (50, 90)
_GRAIN_STEPS = (1, 2, 4)
#: Of the body's median. They keep the logarithms finite.
_LEAST_LEVEL, _LEAST_GRAIN = 0.01, 0.001


class Look(NamedTuple):
    """Three views of one image.

    Attributes:
        detail: The pattern inside the body, which neighbouring slices share. Of length 1.
        outline: The coarse form, of length 1.
        tone: Grey levels and noise, which the planes of one examination share.
    """

    detail: Vector
    outline: Vector
    tone: Vector


def look_of(image: Pixels) -> Look:
    """A volume is known by its middle slice."""
    while image.ndim > 2:
        image = image.take(min(image.shape) // 2, axis=int(np.argmin(image.shape)))
    picture = unit_range(_resized(image, *np.clip(image.shape, _DETAIL_SIDE, _GRAIN_SIDE)), 99)
    coarse = _resized(picture, _OUTLINE_SIDE, _OUTLINE_SIDE)
    outline = coarse - gaussian_filter(coarse, _OUTLINE_SIGMA)
    return Look(_unit(_detail(picture)), _unit(outline), _tone(picture))


def _detail(picture: Pixels) -> Pixels:
    small = _resized(picture, _DETAIL_SIDE, _DETAIL_SIDE)
    band = small - gaussian_filter(small, _DETAIL_SIGMA)
    contrast = np.sqrt(gaussian_filter(band * band, _DETAIL_SIGMA))
    body = (small > small.mean() / 2).astype(np.float32)
    inside = gaussian_filter(body, _DETAIL_SIGMA) ** _EDGE_FADING
    return inside * band / (contrast + (_CONTRAST_FLOOR * contrast.mean() or 1))


def _tone(picture: Pixels) -> Vector:
    """Every other pixel of every other row is enough for ranks."""
    values = picture[::2, ::2]
    body = values > values.mean()
    unit = _ranks(values[body], (50,))[0] or 1
    levels = np.r_[_ranks(values[body], _BODY_RANKS), _ranks(values[~body], _AIR_RANKS)]
    grain = []
    for step in _GRAIN_STEPS:
        down = picture[step::2] - picture[:-step:2]
        across = np.abs(down[:, step::2] - down[:, :-step:2])
        inside = body[: across.shape[0], : across.shape[1]]
        grain += [*_ranks(across[inside], _GRAIN_RANKS), across[~inside].sum() / across.size]
    floored = np.r_[levels / unit + _LEAST_LEVEL, np.array(grain) / unit + _LEAST_GRAIN]
    return np.log(floored).astype(np.float32)


def _ranks(values: Pixels, percents: tuple[float, ...]) -> Pixels:
    if values.size == 0:
        return np.zeros(len(percents))
    return np.sort(values)[(np.array(percents) / 100 * values.size).astype(int)]


def _resized(image: Pixels, *sides: int) -> Pixels:
    """By the means of boxes, or by repeating pixels."""
    for axis, side in enumerate(sides):
        if image.shape[axis] != side:
            edges = np.arange(side + 1) * image.shape[axis] // side
            counts = np.expand_dims(np.diff(edges).clip(1), 1 - axis).astype(np.float32)
            image = np.add.reduceat(image, edges[:-1], axis, np.float32) / counts
    return image


def _unit(image: Pixels) -> Vector:
    centred = (image - image.mean()).ravel().astype(np.float32)
    return centred / (np.linalg.norm(centred) or np.float32(1))
