"""Images with a geometry, whose values say where each voxel lies."""

import itertools

import numpy as np

import lesionkit as lk
from lesionkit.core.images import grid_of
from support.images import scene

SPACING = (4.0, 0.8, 1.25)
#: A voxel's value is its position in the world times these.
WEIGHTS = np.array([1.0, 37.0, 911.0])
#: Every storage order of a volume.
ORDERS = [
    "".join(letters)
    for pairs in itertools.permutations(["LR", "PA", "SI"])
    for letters in itertools.product(*pairs)
]


def oblique(spacing=SPACING, angle=0.3, origin=(-20.0, 13.0, 7.0)):
    cos, sin = np.cos(angle), np.sin(angle)
    about_z, about_x = (
        [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]],
        [[1, 0, 0], [0, cos, -sin], [0, sin, cos]],
    )
    return lk.Geometry.from_steps(origin, np.dot(about_z, about_x) * spacing[::-1])


def scan(shape=(9, 22, 25), dtype="int16", seed=0):
    return lk.Image(scene(shape, dtype, seed), SPACING[-len(shape) :], oblique())


def positions(geometry, lengths):
    """The value that each voxel of a grid has in `map_of_positions`."""
    indices = np.indices(lengths)[::-1]
    steps = geometry.steps()[:, : len(lengths)]
    return np.tensordot(WEIGHTS @ steps, indices, 1) + WEIGHTS @ geometry.origin


def map_of_positions(shape=(6, 7, 8), geometry=None):
    geometry = geometry or oblique()
    return lk.Image(positions(geometry, shape), geometry=geometry)


def assert_lies_true(image, atol=1e-6):
    """For what was made from `map_of_positions` without changing any value."""
    axes = grid_of(image).axes
    values = np.moveaxis(np.asarray(image), axes, range(-len(axes), 0))
    expected = positions(image.geometry, values.shape[-len(axes) :])
    np.testing.assert_allclose(values, np.broadcast_to(expected, values.shape), 0, atol)
    np.testing.assert_allclose(image.spacing, image.geometry.spacing[: len(axes)][::-1])


def assert_same_place(result, image):
    assert isinstance(result, lk.Image)
    assert (result.spacing, result.geometry) == (image.spacing, image.geometry)
