"""Every native entry point on generated shapes, strides, dtypes and extreme parameters.

LESIONKIT_FUZZ_CASES, the number over all operations, and LESIONKIT_FUZZ_SEED choose a longer or
another run; .ci/release makes one under the sanitizers.
"""

import os

import pytest

from support.draw import Draw
from support.engines import KERNEL_ENGINES, REFERENCE
from support.records import Trial
from support.table import FUZZES

CASES_EACH = int(os.environ.get("LESIONKIT_FUZZ_CASES", 48 * len(FUZZES))) // len(FUZZES)
SEED = int(os.environ.get("LESIONKIT_FUZZ_SEED", 0))
#: What a refusal may say: a drawn mask or image can leave no pixel to use.
NO_PIXEL = ("empty", "only NaN")


def result_or_none(record, engine, call):
    try:
        return record.run(engine, call)
    except ValueError as error:
        if any(cause in str(error) for cause in NO_PIXEL):
            return None
        raise


def run_case(fuzz, number):
    """Returns whether there was a result to compare."""
    record = fuzz.record
    draw = Draw(f"{fuzz.name} {SEED} {number}", may_batch=record.takes_batch)
    call = fuzz.call(draw)
    if record.takes_batch:
        call = call.but(batch=draw.batch)
    engine = draw.choice(KERNEL_ENGINES)
    try:
        actual = result_or_none(record, engine, call)
        expected = result_or_none(record, REFERENCE, call)
        if expected is None:  # only the host looks for an image with no pixel
            assert actual is None or engine.backend != "cpu", "only the reference refused it"
            return False
        assert actual is not None, "only the engine refused it"
        fuzz.check(Trial(call, actual, expected, draw.unit))
    except Exception as error:
        error.add_note(f"case {number} on {engine.name}: {call}")
        raise
    return True


@pytest.mark.parametrize("fuzz", FUZZES, ids=lambda fuzz: fuzz.name)
def test_nothing_crashes_or_disagrees(fuzz):
    compared = sum(run_case(fuzz, number) for number in range(CASES_EACH))
    assert compared > CASES_EACH // 2
