"""Reading and writing files beside SimpleITK, on one thread: python bench/speed/reading.py [WORD]

A word keeps only the rows whose name has it. Files come from the page cache. SimpleITK is timed up
to its own image, without the copy into NumPy. The first call and the memory are measured in a fresh
process: the first with its imports, and the memory as the peak's growth over the image's size.
"""

import ctypes
import functools
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import lesionkit as lk
from lesionkit.bench.timing import time_in_turns
from scans import DATA, scans

SLICES = 180
SECONDS = 0.5


@functools.cache
def simpleitk():
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    return sitk


def read_by_simpleitk(path):
    sitk = simpleitk()
    is_series = Path(path).is_dir()
    return sitk.ReadImage(
        sitk.ImageSeriesReader.GetGDCMSeriesFileNames(path) if is_series else path
    )


READERS = {"lesionkit": lk.read, "SimpleITK": read_by_simpleitk}


def save_series(folder):
    import pydicom
    from pydicom import uid

    folder.mkdir()
    images, series, study = scans("512", "int16"), uid.generate_uid(), uid.generate_uid()
    for index in range(SLICES):
        data = pydicom.Dataset()
        data.set_pixel_data(images[index % len(images)], "MONOCHROME2", 16)
        data.SOPClassUID, data.Modality, data.InstanceNumber = uid.CTImageStorage, "CT", index + 1
        data.SeriesInstanceUID, data.StudyInstanceUID = series, study
        data.ImagePositionPatient = [-180, -180, 2 * index]
        data.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        data.PixelSpacing, data.SliceThickness = [0.7, 0.7], 2
        data.RescaleSlope, data.RescaleIntercept = 1, -1024
        data.save_as(folder / f"{index}.dcm", enforce_file_format=True)
    return [folder]


def save_copies(images, folder, suffix, is_compressed):
    paths = [folder / f"{index}_{is_compressed}{suffix}" for index in range(len(images()))]
    for image, path in zip(images(), paths, strict=True):
        simpleitk().WriteImage(image, path, is_compressed)
    return paths


def brats_files():
    return sorted((DATA / "brats").glob("*/*_flair.nii.gz"))[:4]


@functools.cache
def volumes():
    return [simpleitk().ReadImage(path) for path in brats_files()[:2]]


@functools.cache
def films():
    return [simpleitk().GetImageFromArray(film) for film in scans("1024", "uint8")]


def files_to_read(folder):
    def copies(images, suffix, is_compressed):
        return functools.partial(save_copies, images, folder, suffix, is_compressed)

    return {
        "BraTS .nii.gz": brats_files,
        f"{SLICES} DICOM slices": functools.partial(save_series, folder / "series"),
        "BraTS .nii": copies(volumes, ".nii", False),
        "BraTS .nrrd, gzip": copies(volumes, ".nrrd", True),
        "BraTS .nrrd, raw": copies(volumes, ".nrrd", False),
        "BraTS .mha, zlib": copies(volumes, ".mha", True),
        "BraTS .tif, raw": copies(volumes, ".tif", False),
        "Mammogram .png": copies(films, ".png", True),
    }


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure_a_fresh_process(reader, path):
    lk.set_num_threads(1)
    start = time.perf_counter()
    READERS[reader](path)
    seconds = time.perf_counter() - start
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    READERS[reader](path)
    print(json.dumps([seconds, peak_bytes() - before]))


def in_a_fresh_process(reader, path):
    command = [sys.executable, __file__, "--fresh", reader, path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def timed(name, rivals):
    ours, theirs = time_in_turns(rivals, SECONDS).values()
    return {"file": name, "ms": 1e3 * ours, "SimpleITK": 1e3 * theirs, "ratio": theirs / ours}


def assert_agree(image, peer):
    np.testing.assert_array_equal(image.array, simpleitk().GetArrayViewFromImage(peer))
    if image.geometry:
        np.testing.assert_allclose(image.geometry.origin, peer.GetOrigin(), atol=1e-4)
        np.testing.assert_allclose(image.geometry.spacing, peer.GetSpacing(), atol=1e-4)


def reading(name, paths):
    paths = list(map(str, paths))
    for path in paths:
        assert_agree(lk.read(path), read_by_simpleitk(path))
    rivals = {n: [functools.partial(read, path) for path in paths] for n, read in READERS.items()}
    row = timed(name, rivals)
    (first, memory), (its_first, its_memory) = (in_a_fresh_process(n, paths[0]) for n in READERS)
    size = lk.read(paths[0]).nbytes
    row |= {"first, ms": 1e3 * first, "its first": 1e3 * its_first}
    return row | {"memory": memory / size, "its memory": its_memory / size}


def writing(name, folder):
    suffix = name.split()[-1]
    if suffix == ".png":
        image, peer = lk.Image(scans("1024", "uint8")[0]), films()[0]
    else:
        image, peer = lk.read(brats_files()[0]), volumes()[0]
    ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"
    rivals = {
        "lesionkit": [lambda: lk.write(ours, image)],
        "SimpleITK": [lambda: simpleitk().WriteImage(peer, theirs, True, 1)],
    }
    row = timed(name, rivals)
    assert_agree(lk.read(ours), read_by_simpleitk(str(ours)))
    np.testing.assert_array_equal(lk.read(ours).array, image.array)
    return row | {"MB": ours.stat().st_size / 1e6, "its MB": theirs.stat().st_size / 1e6}


def main(word=""):
    from lesionkit.cli.console import print_table

    lk.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = files_to_read(folder)
        written = [f"Write {end}" for end in (".nii.gz", ".nii", ".nrrd", ".mha", ".tif", ".png")]
        reads = [reading(name, files[name]()) for name in files if word in name]
        writes = [writing(name, folder) for name in written if word in name]
    for rows in filter(None, (reads, writes)):
        print_table(rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fresh"]:
        measure_a_fresh_process(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
