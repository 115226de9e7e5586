"""What a lab would write in place of the commands: python plain_script.py COMMAND LIST FOLDER

It writes only masks; or the 48 wavelet features and six of the co-occurrence features; or Dice, IoU
and HD95; or the probabilities of a model.joblib beside LIST. It takes a volume slice by slice.
"""

import functools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

PROPERTIES = ("contrast", "correlation", "ASM", "homogeneity", "entropy", "variance")


def brightest_class(smooth):
    from sklearn.cluster import KMeans

    model = KMeans(3, n_init=1, random_state=0).fit(smooth.reshape(-1, 1))
    return (model.labels_.reshape(smooth.shape) == model.cluster_centers_.argmax()).astype("uint8")


def read(path):
    """The values, and the affine of a NIfTI file."""
    if path.suffix == ".png":
        import cv2

        return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None
    if path.name.endswith(".nii.gz"):
        import nibabel

        scan = nibabel.load(path)
        return scan.get_fdata(dtype="float32").T.squeeze(), scan.affine
    import pydicom

    slices = [pydicom.dcmread(file) for file in (path.glob("*.dcm") if path.is_dir() else [path])]
    slices.sort(key=lambda each: float(each.ImagePositionPatient[2]))
    return np.stack([each.pixel_array for each in slices]).astype("float32").squeeze(), np.eye(4)


def mask_of(image):
    import cv2

    def smoothed(image, span):
        return cv2.bilateralFilter(cv2.blur(image, (7, 7)), 9, 75 / 255 * span, 75)

    span = 255 if image.dtype == "uint8" else float(np.ptp(image))
    if image.ndim == 2:
        return brightest_class(smoothed(image, span))
    return brightest_class(np.stack([smoothed(each, span) for each in image]))  # only in 2-D


def segment(path, folder):
    import cv2

    image, affine = read(path)
    mask = mask_of(image)
    if affine is None:
        cv2.imwrite(str(folder / path.name), mask * 255)
        return
    import nibabel

    name = path.name.removesuffix(".nii.gz") + ".nii.gz"
    nibabel.save(nibabel.Nifti1Image(mask.T, affine), folder / name)


def evaluate(path, truth, folder):
    from scipy import ndimage

    mask, truth = mask_of(read(path)[0]) > 0, read(truth)[0] > 0
    edges = [each & ~ndimage.binary_erosion(each) for each in (mask, truth)]
    distances = [ndimage.distance_transform_edt(~a)[b] for a, b in (edges, edges[::-1])]
    both = (mask & truth).sum()
    dice, iou = 2 * both / (mask.sum() + truth.sum()), both / (mask | truth).sum()
    return [dice, iou, np.percentile(np.concatenate(distances), 95)]


def features(path, folder):
    import cv2
    import pywt
    from skimage.feature import graycomatrix, graycoprops

    def describe(band):
        levels = cv2.normalize(band, None, 0, 31, cv2.NORM_MINMAX, cv2.CV_8U)
        counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
        return [graycoprops(counts, name).mean() for name in PROPERTIES]

    def row_of(image):
        row = describe(image)
        for _ in range(4):
            image, (detail, _, _) = pywt.dwt2(image, "haar")
            row += describe(image) + describe(detail)
        return row

    image = read(path)[0].astype("float32")
    return row_of(image) if image.ndim == 2 else np.mean([row_of(each) for each in image], axis=0)


def run(command, folder, line):
    work = {"segment": segment, "evaluate": evaluate}.get(command, features)
    return work(*map(Path, line.split(",")), folder)


def main():
    command, listing, folder = sys.argv[1:]
    lines = Path(listing).read_text().splitlines()[1:]
    work = functools.partial(run, command, Path(folder))
    if len(lines) == 1:
        rows = [work(lines[0])]
    else:
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            rows = list(pool.map(work, lines, chunksize=1 + len(lines) // 150))
    if command == "predict":
        import joblib

        rows = joblib.load(Path(listing).with_name("model.joblib")).predict_proba(rows)
    if command != "segment":
        np.savetxt(Path(folder, f"{command}.csv"), rows, delimiter=",")


if __name__ == "__main__":
    main()
