import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.scoring import all_scores


def test_distances_on_a_tilted_scan_are_true():
    place = lk.Geometry.from_steps((0, 0, 0), np.array([[1, 0, 0], [0, 1, 3], [0, 0, 4]]))
    found, truth = (lk.Image(np.zeros((3, 4, 4), bool), geometry=place) for _ in range(2))
    found[0, 1, 1] = truth[2, 1, 1] = True
    assert all_scores(found, truth)["hd95"] == pytest.approx(10)
