"""Random arguments for the fuzzer."""

import random

import numpy as np

from support.images import BORDERS, DTYPES, layouts, scene, span


class Draw(random.Random):
    """One case: a shape and a dtype, and then as many arrays and options as it needs.

    Attributes:
        space: The shape of one image. `shape` has the batch's axis too, if `batch` is set.
        unit: The range of the last image drawn, or of the dtype before that.
        numbers: A NumPy generator, for arrays.
    """

    def __init__(self, seed, may_batch=True):
        super().__init__(seed)
        self.numbers = np.random.default_rng(self.getrandbits(32))
        self.space = [self._short_length() for _ in range(self.choice([1, 1, 2]))]
        self.space.append(self._length_near_a_vector())
        if self.chance(0.3):
            self.shuffle(self.space)
        self.ndim = len(self.space)
        self.batch = self.chance(0.2) and may_batch
        self.shape = (self.randint(1, 3), *self.space) if self.batch else tuple(self.space)
        self.dtype = self.choice(DTYPES)
        self.unit = span(self.dtype)

    def _short_length(self):
        return self.choice([1, 2, 3, self.randint(1, 9)])

    def _length_near_a_vector(self):
        return self.choice([1, 2, 15, 16, 17, 63, 64, 65, 129, self.randint(1, 300), 256])

    def chance(self, probability):
        return self.random() < probability

    def stored(self, array):
        """The array in some memory layout."""
        return self.choice([array, array, array, *layouts(array).values()])

    def image(self, channels=None):
        """A scene; or a few tied values, the dtype's limits, NaN and infinity, or whole floats."""
        shape = self.shape if channels is None else (*self.shape, channels)
        image, kind = scene(shape, self.dtype, self.getrandbits(16)), self.random()
        is_float = image.dtype.kind == "f"
        if kind < 0.3:
            image = self.numbers.choice(image.ravel()[: self.randint(1, 3)], shape)
        elif kind < 0.4 and not is_float:
            limits = np.iinfo(image.dtype)
            image = self.numbers.choice([limits.min, limits.max, 1], shape).astype(image.dtype)
            self.unit = 65535
        elif kind < 0.5 and is_float:
            not_finite = self.choice([np.nan, np.inf, -np.inf])
            image[self.numbers.random(shape) < self.choice([0.02, 0.5])] = not_finite
        elif kind < 0.6 and is_float:
            image, self.unit = np.rint(image * 100), 200
        return self.stored(image)

    def mask(self):
        """From empty to full."""
        mask = self.numbers.random(self.shape) < self.choice([0, 0.03, 0.5, 0.97, 1])
        return self.stored(mask.astype(self.choice([bool, np.uint8, np.int32])))

    def mask_or_none(self):
        return None if self.chance(0.5) else self.mask()

    def radii(self, most):
        radii = [self.choice([0, 1, 1, 2, 3, self.randint(0, most)]) for _ in self.space]
        if self.chance(0.5) and (self.ndim == 2 or radii[0] < 4):
            return [radii[0]] * self.ndim
        return radii

    def sizes(self, most_radius):
        return [2 * radius + 1 for radius in self.radii(most_radius)]

    def border(self):
        return self.choice(BORDERS)

    def spacing(self):
        return self.choice([None, [self.choice([0.4, 1, 2.5]) for _ in self.space]])
