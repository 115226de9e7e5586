"""Runs a network over a view of any size, in the windows that it was trained on."""

import functools
import itertools
import math

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.network import Network

#: The least share of a window that the next one covers too.
_OVERLAP = 0.25


def chances(network: Network, view: Array, window: tuple[int, ...]) -> Array:
    """The probability of each label as (label, ...), from a view (channel, ...)."""
    shape = view.shape[1:]
    if len(shape) > len(window):
        return np.stack([chances(network, plane, window) for plane in view.swapaxes(0, 1)], axis=1)
    lacking = np.maximum(np.subtract(window, shape), 0)
    view = np.pad(view, [(0, 0), *((cells // 2, cells - cells // 2) for cells in lacking)])
    sums = np.zeros((network.design.outputs, *view.shape[1:]), np.float32)
    weights, tent = np.zeros(view.shape[1:], np.float32), _tent(window)
    for box in itertools.product(*map(_spans, view.shape[1:], window)):
        sums[:, *box] += tent * _softmax(network.logits(view[:, *box]))
        weights[box] += tent
    return (sums / weights)[:, *map(slice, lacking // 2, lacking // 2 + shape)]


def _spans(length: int, side: int) -> list[slice]:
    count = 1 + math.ceil((length - side) / (side * (1 - _OVERLAP)))
    starts = np.linspace(0, length - side, count).round().astype(int).tolist()
    return [slice(start, start + side) for start in starts]


def _tent(window: tuple[int, ...]) -> Array:
    """A window counts most in its middle, where the network sees all around."""
    lines = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 1 for side in window)
    return functools.reduce(np.multiply.outer, lines).astype(np.float32)


def _softmax(logits: Array) -> Array:
    """Against a background whose logit is 0."""
    peak = logits.max(axis=0, initial=0)
    odds = np.exp(logits - peak)
    return odds / (odds.sum(axis=0) + np.exp(-peak))
