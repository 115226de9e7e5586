"""Wide rows in the journal."""

import json
import math

import numpy as np
import pytest

from lesionkit.cohort.store.packing import packed, unpacked

FLOATS = [math.nan, -math.inf, -0.0, 5e-324, *np.random.default_rng(0).normal(size=1000).tolist()]
WIDE = {"unit": "mm", **{f"feature_{n}": x for n, x in enumerate(FLOATS)}, "n": 3, "spacing": None}


def test_a_wide_row_comes_back_the_same():
    text = json.dumps(packed(WIDE))
    assert repr(unpacked(json.loads(text))) == repr(WIDE)
    assert len(text) < len(json.dumps(WIDE)) / 2


def test_a_narrow_row_stays_plain():
    assert packed({"dice": 0.5}) == unpacked({"dice": 0.5}) == {"dice": 0.5}


def test_damage_is_an_error_that_the_journal_passes_over():
    names, floats, others = packed(WIDE)
    for stored in ([names[8:], floats, others], [names, floats[8:], others], [names, floats, {}]):
        with pytest.raises(ValueError, match="damaged"):
            unpacked(stored)
