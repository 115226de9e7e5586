"""The record of an operation: its cases, its fuzzing and its oracles.

Each public operation has one, in the module of `support/operations` that is named as its own:

    box_filter = Record(
        lk.box_filter,
        Case("3", lambda given: Call(given.image, 3), rounding(levels=0)),
    )

    @box_filter.fuzz(where_finite(1e-5, levels=0))
    def any_window(draw):
        return Call(draw.image(), draw.sizes(9), border=draw.border())

    @box_filter.oracle(close(atol=1e-12))
    def scipy():
        from scipy import ndimage

        image = scene((30, 41), "float64")
        yield Call(image, 5), ndimage.uniform_filter(image, 5, mode="mirror")

A tolerance is one function from `support.tolerances`, or a dict of them for the named parts of a
result. An argument may be an `lk.Image`.
"""

import inspect
import operator
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from support.images import blobs, scene
from support.tolerances import exact


class Call:
    """The arguments of one call. The tests add `batch` and `backend`."""

    def __init__(self, *args, **options):
        self.args, self.options = args, options

    def but(self, **options):
        return Call(*self.args, **self.options | options)

    def __repr__(self):
        def brief(value):
            is_large = hasattr(value, "dtype") and np.prod(value.shape) > 20
            return f"<{value.dtype} {value.shape}>" if is_large else repr(value)

        named = [f"{name}={brief(value)}" for name, value in self.options.items()]
        return f"Call({', '.join([*map(brief, self.args), *named])})"


@dataclass(frozen=True)
class Given:
    """What a case builds its call from. `image` comes in every dtype, shape and layout."""

    image: np.ndarray
    #: The image's range.
    unit: float
    #: Its shape without the axes of a batch or of channels.
    space: tuple
    batch: bool

    @property
    def mask(self):
        mask = blobs(self.space)
        mask.flat[0] = True
        return mask

    @property
    def spacing(self):
        return (3, 1, 0.7)[: len(self.space)]


@dataclass(frozen=True)
class Case:
    """A call that must match the reference on every engine, and in every layout and batch."""

    name: str
    #: From a `Given` to a `Call`.
    call: Callable
    tolerance: Callable | dict = exact
    _: KW_ONLY
    dims: tuple = (2, 3)
    #: If given, the image has a last axis of this many channels.
    channels: int | None = None
    #: From (shape, dtype, seed) to an image.
    make: Callable = scene


@dataclass(frozen=True)
class Trial:
    """One fuzzed call, with the results of the engine under test and of the reference."""

    call: Call
    actual: Any
    expected: Any
    unit: float


@dataclass(frozen=True)
class Fuzz:
    name: str
    record: "Record"
    #: From a `Draw` to a `Call`.
    call: Callable
    #: Asserts on a `Trial`.
    check: Callable


@dataclass(frozen=True)
class Oracle:
    name: str
    record: "Record"
    #: Yields pairs of a `Call` and what an outside library answers.
    answers: Callable
    tolerance: Callable | dict


class Record:
    def __init__(self, operation, *cases, parts=None, composed=False):
        """`parts` turns a result that is neither an array nor a dict into arrays by name.

        A `composed` operation has no kernel of its own, and so needs no fuzzing.
        """
        self.operation, self.cases, self.parts, self.composed = operation, cases, parts, composed
        self.name = operation.__name__
        self.takes_batch = "batch" in inspect.signature(operation).parameters
        self.fuzzes, self.oracles = [], []

    def fuzz(self, tolerance=exact, *, parts=None, check=None):
        """Marks a function from a `Draw` to a `Call`, whose result must match the reference.

        Where a tolerance cannot say what is right, `check` asserts on the whole `Trial` instead.
        """

        def matches_the_reference(trial):
            actual, expected = (
                named_arrays(result, tolerance, parts or self.parts)
                for result in (trial.actual, trial.expected)
            )
            compare(actual, expected, tolerance, trial.unit)

        def add(call):
            name = f"{self.name} {call.__name__}"
            self.fuzzes.append(Fuzz(name, self, call, check or matches_the_reference))
            return call

        return add

    def oracle(self, tolerance=exact):
        """Marks a generator of calls and of an outside library's answers, to test the reference.

        It imports that library itself, since the fuzzer also runs where few are installed.
        """

        def add(answers):
            self.oracles.append(Oracle(f"{self.name} {answers.__name__}", self, answers, tolerance))
            return answers

        return add

    def run(self, engine, call):
        return engine.call(self.operation, *call.args, **call.options)


def named_arrays(result, tolerance, parts=None):
    """The arrays of a result that a tolerance covers."""
    if parts:
        result = parts(result)
    if isinstance(tolerance, dict):
        part = operator.getitem if isinstance(result, dict) else getattr
        result = {name: part(result, name) for name in tolerance}
    if not isinstance(result, dict):
        result = {"result": result}
    return {name: np.asarray(value) for name, value in result.items()}


def compare(actual, expected, tolerance, unit, same_dtype=True):
    """Asserts that two dicts of arrays agree."""
    assert list(actual) == list(expected)
    for name in expected:
        assert actual[name].shape == expected[name].shape, name
        assert not same_dtype or actual[name].dtype == expected[name].dtype, name
        check = tolerance[name] if isinstance(tolerance, dict) else tolerance
        if expected[name].dtype.kind not in "buif":
            check = exact
        try:
            check(actual[name], expected[name], unit)
        except AssertionError as error:
            error.add_note(f"in {name!r}")
            raise
