"""Every operation has its record, and its reference agrees with the record's oracles."""

import inspect

import numpy as np
import pytest

import lesionkit as lk
from support.engines import REFERENCE
from support.records import compare, named_arrays
from support.table import FUZZES, ORACLES, RECORDS, ROWS

#: The public functions that no backend runs.
NOT_OPERATIONS = {
    "find_tumor",
    "get_include",
    "get_library_dir",
    "get_num_threads",
    "list_series",
    "phantom",
    "read",
    "read_mask",
    "set_num_threads",
    "show_config",
    "write",
}


def test_every_operation_has_one_record():
    functions = {name for name in lk.__all__ if inspect.isroutine(getattr(lk, name))}
    assert sorted(record.name for record in RECORDS) == sorted(functions - NOT_OPERATIONS)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_a_record_has_cases_and_is_fuzzed(record):
    assert record.cases
    assert record.fuzzes or record.composed


@pytest.mark.parametrize("entries", [ROWS, FUZZES, ORACLES], ids=["rows", "fuzzes", "oracles"])
def test_names_are_distinct(entries):
    assert len({entry.name for entry in entries}) == len(entries)


@pytest.mark.parametrize("oracle", ORACLES, ids=lambda oracle: oracle.name)
def test_the_reference_matches_the_oracle(oracle):
    record, tolerance, answers = oracle.record, oracle.tolerance, list(oracle.answers())
    assert answers
    for call, answer in answers:
        print(call)
        ours = named_arrays(record.run(REFERENCE, call), tolerance, record.parts)
        unit = np.ptp(np.asarray(call.args[0], float))
        compare(ours, named_arrays(answer, tolerance), tolerance, unit, same_dtype=False)
