"""A type checker knows which kind of array comes back."""

from mypy import api

PROGRAM = """
import numpy as np
import lesionkit as lk
from typing import assert_type

scan = lk.read("scan.nii")
assert_type(lk.gaussian_filter(scan, 2), lk.Image)
assert_type(lk.kmeans(scan).labels, lk.Image)
assert_type(lk.find_tumor(scan, "flair").mask.spacing, tuple[float, ...] | None)
lk.canny(np.zeros((4, 4))).sum()
lk.canny(np.zeros((4, 4))).spacing  # type: ignore[attr-defined]
lk.canny("scan.nii")  # type: ignore[type-var]
lk.otsu(scan, mask=3)  # type: ignore[arg-type]
"""


def test_results_have_the_type_of_their_image(tmp_path):
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nwarn_unused_ignores = True\nfollow_imports = silent"
    )
    options = ["--config-file", str(tmp_path / "mypy.ini"), "--cache-dir", str(tmp_path)]
    report, _, status = api.run([*options, "-c", PROGRAM])
    assert status == 0, report
