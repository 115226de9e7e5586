"""Calls of `resample` by any affine map, and what other libraries answer to them."""

from typing import NamedTuple

import numpy as np

import lesionkit as lk
from support.records import Call


class Grid(NamedTuple):
    """Voxel `index` of the new grid lies at `steps @ index + offset` in the old."""

    shape: tuple
    steps: np.ndarray
    offset: np.ndarray

    def call(self, image, **options):
        """Any axes of `image` before those of the grid are a batch."""
        ndim = len(self.shape)
        old = lk.Geometry.from_steps(np.zeros(ndim), np.eye(ndim))
        new = lk.Geometry.from_steps(self.offset[::-1], self.steps[::-1, ::-1])
        like = lk.Image(np.zeros(self.shape, bool), geometry=new)
        return Call(lk.Image(image, geometry=old), like=like, **options)

    def resample(self, engine, image, **options):
        call = self.call(image, **options)
        return np.asarray(engine.resample(*call.args, **call.options))

    def positions(self):
        """Shaped (axes, *shape)."""
        offset = self.offset.reshape(-1, *[1] * len(self.shape))
        return np.tensordot(self.steps, np.indices(self.shape), 1) + offset

    def is_inside(self, old_shape):
        faces = zip(self.positions(), old_shape, strict=True)
        return np.all([(at >= -0.5) & (at < length - 0.5) for at, length in faces], axis=0)


def centred(old_shape, steps, shape=None, shift=0.0):
    """`steps` is a matrix or its diagonal. By default the new grid overhangs the old a little."""
    steps = np.array(steps, float)
    steps = np.diag(steps) if steps.ndim == 1 else steps
    if shape is None:
        followed = np.abs(steps).argmax(axis=0)
        lengths = np.take(old_shape, followed) / np.abs(steps).max(axis=0)
        shape = [int(length) + 2 for length in lengths]
    offset = np.subtract(old_shape, 1) / 2 - steps @ np.subtract(shape, 1) / 2 + shift
    return Grid(tuple(shape), steps, offset)


def rotation(ndim, *angles):
    """Turns by each angle, in radians, in the plane of the next two axes from the last."""
    matrix = np.eye(ndim)
    for axis, angle in zip(range(ndim - 2, -1, -1), angles, strict=False):
        turn = np.eye(ndim)
        cos, sin = np.cos(angle), np.sin(angle)
        turn[axis : axis + 2, axis : axis + 2] = [[cos, -sin], [sin, cos]]
        matrix = matrix @ turn
    return matrix


def shear(ndim, moved, along, slope):
    matrix = np.eye(ndim)
    matrix[moved, along] = slope
    return matrix
