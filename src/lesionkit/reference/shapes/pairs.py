"""Moran's I and Geary's C. Their sums over all pairs of voxels are convolutions."""

import functools

import numpy as np

from lesionkit._native import cpu
from lesionkit.reference.types import Array

#: The longest side that the CPU kernel takes. Beyond it the definition is faster.
LONGEST_KERNEL_SIDE = cpu.max_autocorrelation_side
#: The spectra are never held whole, but in parts of about this many frequencies.
_FREQUENCIES_AT_ONCE = 1 << 15


class AutocorrelationColumn:
    MORAN = cpu.AutocorrelationColumn.moran
    GEARY = cpu.AutocorrelationColumn.geary
    COUNT = cpu.AutocorrelationColumn.count


def autocorrelation(images: Array, masks: Array, spacing: tuple[float, ...], out: Array) -> None:
    """Of the values inside each mask, with pairs weighted by the inverse of their distance.

    `out` is (count, AutocorrelationColumn), and NaN unless the values are finite and differ.
    """
    out[...] = np.nan
    for image, mask, row in zip(images, masks != 0, out, strict=True):
        values = image[mask].astype(float)
        if len(values) == 0 or not np.isfinite(values).all() or values.min() == values.max():
            continue
        values /= np.abs(values).max()
        values -= values.mean()
        values /= np.sqrt(np.square(values).mean())
        weights, products, squares = _sums_over_pairs(mask, values, spacing)
        row[AutocorrelationColumn.MORAN] = products / weights
        row[AutocorrelationColumn.GEARY] = (1 - 1 / len(values)) * (squares - products) / weights


def _sums_over_pairs(mask: Array, values: Array, spacing: tuple[float, ...]) -> Array:
    """Of the weights, and of the weights times both values, or times one value's square.

    By Parseval's theorem each is a sum over frequencies, here times one common factor.
    """
    halves = [_smooth_length(length) for length in mask.shape]
    weights = _spectrum_of_weights(halves, spacing)
    weights[1:-1] *= 2  # for the negative frequencies, which rfft leaves out
    mirrored = np.ix_(*(np.r_[:half, half:0:-1] for half in halves[1:]))
    spectra = np.empty((3, len(weights), *mask.shape[1:]), complex)
    field = np.zeros(mask.shape)
    for power, spectrum in enumerate(spectra):
        field[mask] = values**power
        np.fft.rfft(field, 2 * halves[0], axis=0, out=spectrum)

    sums = np.zeros(3)
    step = max(_FREQUENCIES_AT_ONCE // np.broadcast(*mirrored).size, 1)
    for first in range(0, len(weights), step):
        part = spectra[:, first : first + step]
        for axis in range(1, mask.ndim):
            part = np.fft.fft(part, 2 * halves[axis], axis=axis + 1)
        weighted = (part[:2] * weights[first : first + step][:, *mirrored]).view(float)
        pairs = zip(weighted[[0, 1, 0]], part.view(float), strict=True)
        sums += [(one * other).sum() for one, other in pairs]
    return sums


def _spectrum_of_weights(halves: list[int], spacing: tuple[float, ...]) -> Array:
    """It is real and even, so this holds only the frequencies from 0 up along each axis."""
    offsets = np.ix_(*(np.arange(n + 1) * step for n, step in zip(halves, spacing, strict=True)))
    distances = functools.reduce(np.hypot, offsets)
    distances.flat[0] = np.inf
    spectrum = 1 / distances
    for axis, half in enumerate(halves):
        spectrum = np.fft.hfft(spectrum, axis=axis).take(range(half + 1), axis)
    return spectrum


def _smooth_length(least: int) -> int:
    """The first from `least` up with no prime factor above 5, for which an FFT is quick."""
    length = least
    while 30 ** length.bit_length() % length:
        length += 1
    return length
