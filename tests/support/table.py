"""Every record in `support/operations`, and their cases as one flat table."""

import importlib
import pkgutil

import numpy as np

from support import operations
from support.records import Given, Record, compare, named_arrays


class Row:
    """One case of one operation."""

    def __init__(self, record, case):
        self.record, self.case = record, case
        self.name, self.dims = f"{record.name} {case.name}", case.dims

    def make(self, shape, dtype, seed=0):
        if self.case.channels is None:
            return self.case.make(shape, dtype, seed)
        channels = [self.case.make(shape, dtype, seed + c) for c in range(self.case.channels)]
        return np.stack(channels, axis=-1)

    def outputs(self, engine, image, unit, batch=False):
        """The result's arrays by name."""
        space = image.shape[1:] if batch else image.shape
        if self.case.channels is not None:
            space = space[:-1]
        call = self.case.call(Given(image, unit, space, batch))
        result = self.record.run(engine, call.but(batch=True) if batch else call)
        return named_arrays(result, self.case.tolerance, self.record.parts)

    def compare(self, actual, expected, unit):
        compare(actual, expected, self.case.tolerance, unit)


def _records():
    for topic in pkgutil.iter_modules(operations.__path__):
        module = importlib.import_module(f"{operations.__name__}.{topic.name}")
        yield from (value for value in vars(module).values() if isinstance(value, Record))


RECORDS = list(_records())
ROWS = [Row(record, case) for record in RECORDS for case in record.cases]
FUZZES = [fuzz for record in RECORDS for fuzz in record.fuzzes]
ORACLES = [oracle for record in RECORDS for oracle in record.oracles]
