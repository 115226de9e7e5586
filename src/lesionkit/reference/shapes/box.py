"""A search for the box of least volume around some points, at any angle.

It tries an even spread of frames, and then turns the best of them by ever smaller steps. The search
is in float32, and in the kernel's order of operations, so that both make the same choices. On
tumours and on turned bricks, its volume came within 0.6% of the least from a far longer search.
"""

from typing import NamedTuple

import numpy as np

from lesionkit.reference.types import Array

#: Frames in the first spread, and turns in each round after it.
_SPREAD, _TURNS = 256, 16
#: At each stage: how many of the best frames go on, and for how many rounds.
_STAGES = ((8, 3), (3, 6), (1, 20))
#: Turns are Gibbs vectors. Those up to tan(pi / 8) along each axis reach every box.
_WIDEST_TURN, _FIRST_STEP = np.float32(0.41421356), np.float32(0.04)
#: The multiples of these, modulo 1, fill a cube evenly.
_STRIDES = np.array([0.8191725133961645, 0.6710436067037893, 0.5497004779019703])
#: A box's own axes are always tried, since a thin box can turn about no other.
_AXES = np.concatenate([np.eye(3), -np.eye(3)]).astype(np.float32)


class _Candidate(NamedTuple):
    volume: float
    frame: Array
    step: np.float32


def least_box(points: Array) -> Array:
    """The sides of the box around (points, 3) that lie about the origin, longest first."""
    scaled = (points / np.abs(points).max()).astype(np.float32)
    frames = _turned(np.eye(3, dtype=np.float32), _WIDEST_TURN * _directions(0, _SPREAD))
    volumes = _volumes(scaled, frames)
    best = [_Candidate(*tried, _FIRST_STEP) for tried in zip(volumes, frames, strict=True)]
    used = _SPREAD
    for kept, rounds in _STAGES:
        best = sorted(best, key=lambda candidate: candidate.volume)[:kept]
        for _ in range(rounds):
            turns = np.concatenate([_AXES, _directions(used, _TURNS - len(_AXES))])
            used += _TURNS - len(_AXES)
            best = [_improved(candidate, scaled, turns) for candidate in best]
    return np.sort(np.ptp(points @ _squared_up(best[0].frame).T, axis=0))[::-1]


def _directions(first: int, count: int) -> Array:
    """Points from -1 to 1 along each axis, of which number 0 is the origin."""
    multiples = np.arange(first, first + count)[:, None] * _STRIDES + 0.5
    return (2 * (multiples - np.floor(multiples)) - 1).astype(np.float32)


def _turned(frame: Array, turns: Array) -> Array:
    """A frame, whose rows are its axes, after each of the turns about those axes."""
    a, b, c = turns.T
    scale = 2 / (1 + a * a + b * b + c * c)
    change = [
        [-(b * b + c * c), a * b - c, a * c + b],
        [a * b + c, -(a * a + c * c), b * c - a],
        [a * c - b, b * c + a, -(a * a + b * b)],
    ]
    return frame + scale[:, None, None] * _product(np.array(change).transpose(2, 0, 1), frame)


def _product(left: Array, right: Array) -> Array:
    """`left @ right` over an axis of 3, with no fused or reordered arithmetic."""
    first, second, third = (left[..., i, None] * right[i] for i in range(3))
    return first + second + third


def _volumes(points: Array, frames: Array) -> Array:
    sides = np.ptp(_product(frames, points.T), axis=-1)
    return sides[:, 0] * sides[:, 1] * sides[:, 2]


def _improved(candidate: _Candidate, points: Array, turns: Array) -> _Candidate:
    frames = _turned(candidate.frame, candidate.step * turns)
    volumes = _volumes(points, frames)
    least = volumes.argmin()
    if volumes[least] < candidate.volume:
        return _Candidate(volumes[least], frames[least], candidate.step)
    return candidate._replace(step=candidate.step / 2)


def _squared_up(frame: Array) -> Array:
    """With axes of length 1 at right angles, in float64."""
    first, second, _ = frame.astype(float)
    third = np.cross(first, second)
    axes = np.array([first, np.cross(third, first), third])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
