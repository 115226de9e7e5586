"""Texture features of wavelet bands."""

import functools
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.companions import mask_of
from lesionkit.core.stack import Stack
from lesionkit.core.turns import upright_turn
from lesionkit.core.types import ArrayLike, BackendName
from lesionkit.ops import wavelets
from lesionkit.ops.texture.cooccurrence import Features, feature_table, named_columns
from lesionkit.ops.texture.options import DEFAULT_OFFSETS, Binning, feature_names
from lesionkit.reference.records import FeatureRequest


def wavelet_features(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    scales: int = 4,
    levels: int = 32,
    features: Features = None,
    batch: bool = False,
    backend: BackendName = None,
) -> dict[str, Any]:
    """`glcm_features` of the LL and HL bands at each level of the Haar transform: 48 by default.

    Names run from "LL1_contrast" to "HL4_variance". HL is the difference along the first axis, "da"
    or "daa". Each band is binned over its own range. A band with no pair in the mask gives NaN.
    A scan with a geometry is first turned upright, so that its storage order does not matter.

    Args:
        image: A 2-D image or 3-D volume.
        mask: A coefficient counts when its block touches the mask.
        scales: The number of levels of the transform.
        levels: The number of grey levels.

    Returns:
        A dict by name: of numbers, or in a batch of arrays over the images.

    >>> features = lk.wavelet_features(lk.phantom().image)
    >>> len(features), list(features)[:2]
    (48, ['LL1_contrast', 'LL1_correlation'])
    """
    stack = Stack(image, batch, backend)
    scales = check.integer("scales", scales, 1, wavelets.MAX_LEVELS)
    names, numbers = feature_names(features)
    request, binning = FeatureRequest(numbers, "mean"), Binning(levels)
    axes, inside = len(stack.shape), mask_of(stack, mask)
    approximation = stack.data
    if turn := upright_turn(stack.grid, stack.layout.directions):
        turn = turn.of_a_batch()
        approximation = turn.of_array(approximation)
        inside = None if inside is None else turn.of_array(inside)

    table = stack.table(scales, 2, len(names))
    for scale in range(scales):
        approximation, details = wavelets.split(stack, approximation, stack.real)
        if inside is not None:
            touched, _ = wavelets.split(stack, inside, np.float32)
            inside = touched > 0
        for b, band in enumerate((approximation, details[:, 2 ** (axes - 1) - 1])):
            pairing = binning.pairing(stack, band, inside, DEFAULT_OFFSETS[axes], True)
            table[:, scale, b] = feature_table(stack, band, inside, pairing, request)
    return named_columns(stack, _columns(scales, tuple(names)), table.reshape(len(table), -1))


@functools.lru_cache(maxsize=16)
def _columns(scales: int, features: tuple[str, ...]) -> list[str]:
    bands = [f"{band}{scale + 1}" for scale in range(scales) for band in ("LL", "HL")]
    return [f"{band}_{feature}" for band in bands for feature in features]
