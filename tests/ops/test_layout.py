"""The copy behind `reorient`, with strides on both sides that no public call gives it."""

import itertools

import numpy as np
import pytest

from lesionkit import _cpu

ORDERS = list(itertools.permutations(range(3)))


def stored(shape, dtype, order, steps):
    """Zeros whose axes lie in memory in `order` with these steps, and the array that holds them."""
    whole = np.zeros([shape[axis] * abs(steps[axis]) for axis in order], dtype)
    return whole.transpose(np.argsort(order))[tuple(slice(None, None, s) for s in steps)], whole


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("shape", [(19, 35, 67), (3, 1100, 290), (1, 5, 1)])
def test_any_strides_give_the_same_bytes(shape, dtype):
    random, item = np.random.default_rng(0), np.dtype(dtype).itemsize
    values = np.frombuffer(random.bytes(np.prod(shape) * item), np.uint8)  # NaN of every kind
    values = (values % 2 if dtype == "bool" else values).view(dtype).reshape(shape)
    for orders in itertools.product(ORDERS, repeat=2):
        (source, _), (target, whole) = (
            stored(shape, dtype, order, random.choice([1, 1, -1, -1, 2], 3)) for order in orders
        )
        source[...] = values
        _cpu.copy(source[None], target[None])
        assert target.tobytes() == values.tobytes(), (source.strides, target.strides)
        target[...] = 0
        assert not whole.view(np.uint8).any()
