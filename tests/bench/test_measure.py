"""The benchmark accounts for every peer, and notices a wrong result."""

import json

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.absence import Absence, Status
from lesionkit.bench.measure import measure, results_agree
from lesionkit.bench.suite import run_workload
from lesionkit.bench.workloads import WORKLOADS, Workload
from support.images import scene
from support.processes import run_command

IMAGES = [scene((32, 32), seed=seed) for seed in range(2)]


def broken(image):
    raise RuntimeError("out of\norder")


def mean_beside(**rivals):
    return Workload("mean", lk.box_filter, rivals)


def test_each_peer_has_a_time_or_a_reason():
    workload = mean_beside(
        working=np.sort,
        missing=lambda image: peers.Lazy("no_such_library.filters").mean(image),
        choosy=peers.only(["float32"], np.sort),
        broken=broken,
        slow=broken,
    )
    result = measure(workload, IMAGES, 0, too_slow=["slow", "not a peer"])
    assert list(result.peers) == ["working"]
    assert result.absent_peers == {
        "missing": Absence(Status.NOT_INSTALLED, "no_such_library"),
        "choosy": Absence(Status.CANNOT_TAKE, "uint8"),
        "broken": Absence(Status.FAILED, "RuntimeError: out of order"),
        "slow": Absence(Status.LEFT_OUT, "too slow"),
    }
    assert list(result.failed_peers) == ["broken"]


def test_a_peer_that_fails_on_a_later_image_has_no_time():
    workload = mean_beside(fickle=lambda image: image is IMAGES[0] or broken(image))
    result = measure(workload, IMAGES, 60)  # enough for every turn, on any machine
    assert (result.peers, list(result.failed_peers)) == ({}, ["fickle"])


def test_a_library_that_is_there_but_does_not_load_has_failed(tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("import no_such_library")
    monkeypatch.syspath_prepend(tmp_path)
    workload = mean_beside(half=lambda image: peers.Lazy("half_installed").mean(image))
    assert "no_such_library" in measure(workload, IMAGES, 0).failed_peers["half"].reason


def test_the_results_and_the_log_name_a_failed_peer(caplog):
    result = next(run_workload(mean_beside(rival=broken), IMAGES, 0, with_cpu=True, batch=1))
    assert json.loads(json.dumps(result))["absent_peers"] == {
        "rival": {"status": "failed", "reason": "RuntimeError: out of order"}
    }
    assert "rival: failed (RuntimeError: out of order)" in caplog.text


def test_the_command_shows_a_peer_that_cannot_take_the_input(tmp_path):
    options = ["--only", "clahe", "--dtype", "float32", "--size", 64, "--seconds", 0]
    assert (
        "OpenCV: cannot take this input (float32)"
        in run_command("bench", *options, cwd=tmp_path).stderr
    )
    result = json.loads((tmp_path / "lesionkit-bench/bench.json").read_text())["results"][0]
    assert result["absent_peers"]["OpenCV"]["status"] == "cannot take this input"


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float64"])
@pytest.mark.parametrize("name", WORKLOADS)
def test_no_shipped_peer_fails(name, dtype):
    result = measure(WORKLOADS[name], [lk.phantom((48, 48)).image.astype(dtype)], 0)
    assert not result.failed_peers
    assert result.agrees


def test_a_wrong_result_does_not_agree():
    def wrong(image, backend=None):
        return lk.box_filter(image, 7 if backend == "numpy" else 3)

    assert measure(Workload("wrong", wrong), IMAGES, 0).agrees is False


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ([np.nan, 1], [0, 1]),
        ([0, 1], [np.nan, 1]),
        ([np.inf, 5], [np.inf, 1]),
        ([-np.inf, -np.inf], [np.inf, np.inf]),
        ([1], [1, 1]),
    ],
)
def test_nan_infinity_and_shapes_must_match(actual, expected):
    assert results_agree(np.array(expected), np.array(expected), 0)
    assert not results_agree(np.array(actual), np.array(expected), 1e-3)
