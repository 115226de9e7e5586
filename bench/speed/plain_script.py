"""What a lab would write in place of the commands: python plain_script.py COMMAND LIST FOLDER

It writes only masks, or only the 48 wavelet features and six of the co-occurrence features.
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


def segment(path, folder):
    import cv2

    def smoothed(image, span):
        return cv2.bilateralFilter(cv2.blur(image, (7, 7)), 9, 75 / 255 * span, 75)

    if path.suffix == ".png":
        mask = brightest_class(smoothed(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 255))
        cv2.imwrite(str(folder / path.name), mask * 255)
        return
    import nibabel

    scan = nibabel.load(path)
    volume = scan.get_fdata(dtype="float32").T
    span = float(np.ptp(volume))
    mask = brightest_class(np.stack([smoothed(image, span) for image in volume]))  # only in 2-D
    nibabel.save(nibabel.Nifti1Image(mask.T, scan.affine), folder / path.name)


def features(path, folder):
    import cv2
    import pywt
    from skimage.feature import graycomatrix, graycoprops

    def describe(band):
        levels = cv2.normalize(band, None, 0, 31, cv2.NORM_MINMAX, cv2.CV_8U)
        counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
        return [graycoprops(counts, name).mean() for name in PROPERTIES]

    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype("float32")
    row = describe(image)
    for _ in range(4):
        image, (detail, _, _) = pywt.dwt2(image, "haar")
        row += describe(image) + describe(detail)
    return row


def main():
    command, listing, folder = sys.argv[1:]
    paths = [Path(line) for line in Path(listing).read_text().splitlines()[1:]]
    work = functools.partial(
        {"segment": segment, "features": features}[command], folder=Path(folder)
    )
    if len(paths) == 1:
        rows = [work(paths[0])]
    else:
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            rows = list(pool.map(work, paths, chunksize=1 + len(paths) // 150))
    if command == "features":
        np.savetxt(Path(folder, "features.csv"), rows, delimiter=",")


if __name__ == "__main__":
    main()
