"""Output folders as lesionkit 0.1 left them."""

import hashlib
import json
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pytest

import lesionkit as lk
from support import dicom
from support.cohorts import read_rows
from support.commands import lesionkit
from support.images import scene

PICTURE = scene((20, 24), "uint8")
PARAMETERS = {
    "segment": {"method": "kmeans", "k": 3},
    "find": {"modality": "mammogram", "model": None, "spacing": [2.0], "point": None, "box": None},
}


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def state_of(path):
    status = path.stat()
    return [[path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns]]


def is_kept(image, *options, mask=None, command="segment"):
    """Whether a run reuses a row that 0.1 stored. The case must keep its name in any event."""
    settings = {"version": "0.1.0", "command": command, "parameters": PARAMETERS[command]}
    settings |= {"files": digest(None)} if command == "find" else {}
    record = {
        "name": "old",
        "source": digest([str(image), None]),
        "key": digest([json.dumps(settings), state_of(image), state_of(mask) if mask else "", ""]),
        "rows": [{"pixels": -1}],
        "files": {},
        "error": "",
    }
    folder = Path(tempfile.mkdtemp(dir=image.parent))
    (folder / f"{command}.jsonl").write_text(f'{{"format": 1}}\n{json.dumps(record)}\n')
    (folder / "index.csv").write_text(f"image,mask\n{image},{mask or ''}")
    lesionkit(command, folder / "index.csv", "-o", folder, *options)
    row = read_rows(folder / f"{command}.csv")[0]
    assert row["name"] == "old"
    return row["pixels"] == "-1"


@pytest.mark.parametrize(
    ("suffixes", "kept"),
    [
        ((".png", ".pgm", ".npy", ".mat", ".nii", ".nii.gz"), True),
        ((".tif", ".jpg", ".nrrd"), False),
    ],
)
def test_a_result_is_kept_by_the_format_of_its_image_and_of_its_mask(tmp_path, suffixes, kept):
    lk.write(tmp_path / "plain.png", PICTURE)
    for suffix in suffixes:
        lk.write(path := tmp_path / f"a{suffix}", lk.Image(PICTURE, (2, 3)))
        assert is_kept(path) == kept, suffix
        lk.write(path, lk.Image(PICTURE > 100, (2, 3)))
        assert is_kept(tmp_path / "plain.png", mask=path) == kept, suffix


def test_dicom_and_odd_pictures_are_redone(tmp_path):
    assert not is_kept(dicom.save(tmp_path / "a.dcm", PICTURE))
    picture, turned = PIL.Image.fromarray(PICTURE), PIL.Image.Exif()
    turned[0x0112] = 6
    picture.save(tmp_path / "turned.png", exif=turned)
    picture.convert("1").save(tmp_path / "bits.png")
    picture.convert("P").save(tmp_path / "palette.png")
    picture.save(tmp_path / "jpeg.png", "JPEG")
    for name in ("turned", "bits", "palette", "jpeg"):
        assert not is_kept(tmp_path / f"{name}.png"), name


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({}, True),
        ({"sform_code": 0, "qform_code": 1}, True),
        ({"sform_code": 0, "qform_code": 0}, False),
        ({"pixdim": [1, 5, 5, 5, 1, 1, 1, 1]}, False),
        ({"srow_x": [1, 0, 1.2, 0], "srow_z": [0, 0, 1.6, 0]}, False),
    ],
)
def test_odd_nifti_is_redone(tmp_path, fields, kept):
    stored = nibabel.Nifti1Image(scene((6, 20, 24), "uint8").T, np.diag([1, 1, 2, 1]))
    for name, value in fields.items():
        stored.header[name] = value
    nibabel.save(nibabel.Nifti1Image(stored.dataobj, None, stored.header), tmp_path / "a.nii")
    assert is_kept(tmp_path / "a.nii") == kept


def test_a_spacing_that_was_ignored_is_now_applied(tmp_path):
    for name, kept in (("a.png", True), ("a.nii", False)):
        lk.write(tmp_path / name, lk.Image(PICTURE, (1, 1)))
        assert is_kept(tmp_path / name, "-m", "mammogram", "--spacing", 2, command="find") == kept


@pytest.mark.parametrize("options", [("-k", 4), ("--spacing", 2)])
def test_other_options_are_other_work(tmp_path, options):
    lk.write(tmp_path / "a.png", PICTURE)
    assert not is_kept(tmp_path / "a.png", *options)
