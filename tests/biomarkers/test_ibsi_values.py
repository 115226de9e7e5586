"""The IBSI's reference values: its digital phantom, and its lung CT in five configurations."""

import csv
import re
from decimal import Decimal

import pytest

import lesionkit as lk
from support.engines import CPU_ENGINES, REFERENCE
from support.ibsi import AGGREGATIONS
from support.images import DATA, needs_scans

pytestmark = needs_scans

CONFIGURATIONS = {
    "A": {"value_range": (-500, 400), "bin_width": 25},
    "B": {"value_range": (-500, 400), "levels": 32, "resample": (3, 2, 2)},
    "C": {"value_range": (-1000, 400), "bin_width": 25, "resample": 2, "ivh_bin_width": 2.5},
    "D": {"outliers": 3, "levels": 32, "resample": 2},
    "E": {
        "value_range": (-1000, 400),
        "outliers": 3,
        "levels": 32,
        "resample": 2,
        "order": 3,
        "ivh_levels": 1000,
    },
}


def reference_rows(path, delimiter):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter=delimiter)
        return [
            r for r in rows if r["reference value"] and "Diagnostics" not in r.get("family", "")
        ]


def misses(rows, measure):
    """As in the IBSI's sheet, a value counts to the three digits that it is stated with."""
    found, missed = {}, []
    for row in rows:
        tag, dimensions, combined = re.fullmatch(
            r"(.+?)(?:_(2D|2_5D|3D)(_avg|_comb)?)?", row["tag"]
        ).groups()
        aggregation = f"{dimensions}{combined or '_avg'}" if dimensions else None
        if aggregation not in found:
            options = AGGREGATIONS.get(aggregation, {})
            found[aggregation] = measure(families="texture" if aggregation else "all", **options)
        value = found[aggregation][tag]
        gap = abs(Decimal(f"{value:.3g}") - Decimal(row["reference value"]))
        if not gap <= Decimal(row["tolerance"]):
            missed.append((row["tag"], value, row["reference value"], row["tolerance"]))
    return missed


@pytest.mark.parametrize("engine", [REFERENCE, *CPU_ENGINES], ids=lambda engine: engine.name)
@pytest.mark.parametrize("binning", [{"bin_width": 1}, {"levels": 6}], ids=str)
def test_the_digital_phantom(engine, binning):
    folder = DATA / "ibsi"
    image, mask = lk.read(folder / "phantom.nii.gz"), lk.read(folder / "mask.nii.gz")
    rows = reference_rows(folder / "reference_values.csv", ";")
    assert len(rows) == 482
    assert not misses(rows, lambda **more: engine.radiomics(image, mask, **binning, **more))


@pytest.mark.parametrize(
    ("name", "count"), [("A", 346), ("B", 346), ("C", 210), ("D", 210), ("E", 210)]
)
def test_the_lung_ct(name, count):
    folder = DATA / "ibsi" / "ct"
    image, mask = lk.read(folder / "image.nii.gz"), lk.read(folder / "mask.nii.gz")
    rows = reference_rows(folder / f"configuration_{name}.csv", ",")
    assert len(rows) == count
    options = CONFIGURATIONS[name]
    assert not misses(rows, lambda **more: lk.radiomics(image, mask, **options, **more))
