import numpy as np

import lesionkit as lk
from support.records import Call, Case, Record
from support.tolerances import close, of_largest

label = Record(
    lk.label,
    Case("1", lambda given: Call(given.image > given.unit / 5, connectivity=1)),
    Case("2", lambda given: Call(given.image > given.unit / 5, connectivity=2)),
    Case("full", lambda given: Call(given.image > given.unit / 5)),
)


@label.fuzz()
def any_mask(draw):
    return Call(draw.mask(), connectivity=draw.randint(1, draw.ndim))


def in_stripes(given):
    labels = np.arange(np.prod(given.space)).reshape(given.space) // 23 % 9
    return Call(np.broadcast_to(labels, given.image.shape), given.image)


def columns(join):
    """A batch gives a list of tables, whose columns `join` puts together."""

    def parts(found):
        if isinstance(found, list):
            return {name: join([table[name] for table in found]) for name in found[0]}
        return found

    return parts


regions = Record(
    lk.regions,
    Case("in stripes", in_stripes, close(1e-12, 1e-12)),
    parts=columns(np.stack),
)


@regions.fuzz(of_largest(1e-12), parts=columns(np.concatenate))
def any_labels(draw):
    labels = draw.numbers.integers(0, draw.choice([1, 3, 300]), draw.shape)
    return Call(draw.stored(labels), draw.image())
