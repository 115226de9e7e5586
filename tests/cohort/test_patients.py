"""Where the patient of a case comes from."""

import h5py
import numpy as np
import pytest
import scipy.io

from lesionkit.cohort.cases import Case
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.patient_folders import folders_of_patients
from lesionkit.cohort.patients import find_patients
from lesionkit.learn.samples import numbered
from support import dicom
from support.classes import textures


def patients_of_dicom(root, headers):
    for i, (image, tags) in enumerate(zip(textures(len(headers))[0], headers, strict=True)):
        dicom.save(root / "ab"[2 * i // len(headers)] / f"{i}.dcm", image, series=f"1.{i}", **tags)
    found = find_patients(collect([root]))
    return found.numbers.tolist(), found.sources


@pytest.mark.parametrize(
    "headers",
    [
        [{"PatientID": code} for code in ("Z9", "z9 ", "A1", "A1B")],
        [{"PatientID": "ANONYMOUS", "PatientName": f"N^{name}"} for name in "ZZAB"],
        [{"PatientID": "site7", "PatientName": f"N^{name}"} for name in "ZZAB"],
        [
            {"PatientID": f"Mass-Training_P_0000{view}"}
            for view in ("1_LEFT_CC", "1_LEFT_MLO", "2_LEFT_CC", "3_LEFT_CC")
        ],
    ],
)
def test_dicom_headers(tmp_path, headers):
    assert patients_of_dicom(tmp_path, headers) == ([0, 0, 1, 2], {"dicom": 4})


def test_a_study_is_one_patient_where_the_ids_are_gone(tmp_path):
    headers = [{"PatientID": "", "StudyInstanceUID": f"1.2.{study}"} for study in (5, 5, 6, 7)]
    assert patients_of_dicom(tmp_path, headers) == ([0, 0, 1, 2], {"dicom": 2, "likeness": 2})


def test_a_series_in_a_manifest_and_the_column_that_overrules_it(tmp_path):
    for scan, code in enumerate("778"):
        for z in range(2):
            dicom.save(tmp_path / f"{scan}/{z}", np.eye(4), z, series=f"1.{scan}", PatientID=code)
    for names, expected in ((",,", [0, 0, 1]), ("x,y,y", [0, 1, 1]), ("x,,x", [0, 0, 0])):
        rows = [f"{scan},{name}" for scan, name in enumerate(names.split(","))]
        (tmp_path / "index.csv").write_text("\n".join(["image,patient", *rows]))
        assert find_patients(collect([tmp_path / "index.csv"])).numbers.tolist() == expected


@pytest.mark.parametrize("version", [5, 7.3])
def test_figshare_ids_that_differ_by_a_final_letter(tmp_path, version):
    for i, pid in enumerate(["MR040240", "MR040240B", "MR040240C", "MR040241", "100360", "10036"]):
        if version == 5:
            scipy.io.savemat(tmp_path / f"{i}.mat", {"cjdata": {"image": np.eye(8), "PID": pid}})
            continue
        with h5py.File(tmp_path / f"{i}.mat", "w") as file:
            file["cjdata/image"] = np.eye(8)
            file["cjdata/PID"] = np.array([[ord(letter)] for letter in pid], np.uint16)
            file["cjdata/PID"].attrs["MATLAB_class"] = np.bytes_("char")
    found = find_patients(collect([tmp_path]))
    assert (found.numbers.tolist(), found.sources) == ([0, 0, 0, 1, 2, 3], {"matlab": 6})


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("a/p1 a/p1 a/p2 b/p3 b/p4", [0, 0, 1, 2, 3]),
        ("a/p1 a/p2 a/p3 b/P1 b/p2", [0, 1, 2, 0, 1]),
        ("a/oslo a/rome b/oslo b/rome", None),
        ("a/p1/t1 a/p1/visit2 a/p2/t1 b/p3/t1 b/p4/t1", [0, 0, 1, 2, 3]),
        ("a/axial/p1 a/coronal/p1 a/axial/p2 b/axial/p3 b/axial/p4", [0, 0, 1, 2, 3]),
        ("a/oslo/p1 a/oslo/p2 a/rome/p3 b/oslo/p4 b/rome/p5", [0, 1, 2, 3, 4]),
        ("a a b b", None),
        ("a/train a/test b/train b/test", None),
        ("a/images/axial a/images/sagittal b/images/axial b/images/sagittal", None),
        ("a/yes a/yes b/no b/no", None),
    ],
)
def test_a_folder_for_each_patient(folders, expected):
    cases = [Case(f"/data/{each}/x.png", "x.png", label=each[0]) for each in folders.split()]
    routes = folders_of_patients(cases)
    assert (numbered(routes).tolist() if any(routes) else None) == expected
