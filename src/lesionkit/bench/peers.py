"""The other libraries, each imported on first use and held to the same number of threads."""

import contextlib
import importlib
import importlib.util
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench.absence import CannotTakeError, NotInstalledError
from lesionkit.core.types import Array


class Lazy:
    """A module that is imported when a name in it is first used."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        library = self._module.partition(".")[0]
        if importlib.util.find_spec(library) is None:
            raise NotInstalledError(library)
        value = getattr(importlib.import_module(self._module), name)
        setattr(self, name, value)
        return value


ckwrap, cv2, dip = Lazy("ckwrap"), Lazy("cv2"), Lazy("diplib")
ndimage, sitk, skfuzzy = Lazy("scipy.ndimage"), Lazy("SimpleITK"), Lazy("skfuzzy")
skfilters, skcluster = Lazy("skimage.filters"), Lazy("sklearn.cluster")
skfeature, skmeasure, pywt = Lazy("skimage.feature"), Lazy("skimage.measure"), Lazy("pywt")
mahotas, cc3d, surface_distance = Lazy("mahotas"), Lazy("cc3d"), Lazy("surface_distance")
flash_radiomics, cucim_feature = Lazy("flash_radiomics"), Lazy("cucim.skimage.feature")


@contextlib.contextmanager
def equal_threads(count: int) -> Iterator[None]:
    setters: list[Callable[[], Any]] = [
        lambda: cv2.setNumThreads(count),
        lambda: dip.SetNumberOfThreads(count),
        lambda: sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(count),
        lambda: skcluster.KMeans,  # loads its OpenMP, for threadpoolctl to find
        lambda: Lazy("threadpoolctl").threadpool_limits(count),
    ]
    for setter in setters:
        with contextlib.suppress(ImportError):  # it is reported when that peer is timed
            setter()
    before = lk.get_num_threads()
    lk.set_num_threads(count)
    try:
        yield
    finally:
        lk.set_num_threads(before)


def flat(call: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """For a peer that takes no volume. OpenCV would take the last axis for channels."""

    def checked(image: Array) -> Any:
        if image.ndim != 2:
            raise CannotTakeError("a volume")
        return call(image)

    return checked


def only(dtypes: Sequence[str], call: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For a peer that takes only some dtypes, of an image or of the first of several inputs."""
    taken = [np.dtype(name) for name in dtypes]

    def checked(inputs: Any) -> Any:
        image = inputs[0] if isinstance(inputs, tuple) else inputs
        if image.dtype not in taken:
            raise CannotTakeError(image.dtype.name)
        return call(inputs)

    return checked


def without_ipp(call: Callable[[Array], Any]) -> Callable[[Array], Any]:
    def plain(image: Array) -> Any:
        cv2.ipp.setUseIPP(False)
        try:
            return call(image)
        finally:
            cv2.ipp.setUseIPP(True)

    return plain


def ckwrap_kmeans(image: Array, k: int) -> Array:
    """np.bincount, the optimal split of the occupied levels, and a look-up."""
    try:
        counts = np.bincount(image.ravel())
    except ValueError as error:
        raise CannotTakeError("negative values") from error
    levels = np.flatnonzero(counts)
    table = np.zeros(len(counts), np.uint8)
    weights = counts[levels].astype(float)
    table[levels] = ckwrap.ckmeans(levels.astype(float), min(k, len(levels)), weights).labels + 1
    return table.take(image)


def sklearn_kmeans(points: Array, k: int, start: Array | None = None) -> Array:
    init = "k-means++" if start is None else start
    return skcluster.KMeans(k, init=init, n_init=1, random_state=0).fit(points).labels_


def skfuzzy_cmeans(points: Array, k: int) -> Array:
    return skfuzzy.cmeans(points.T.astype(float), k, 2, 1e-3, 100, seed=0)[1].argmax(axis=0)


def to_levels(image: Array, levels: int) -> Array:
    """The binning that scikit-image and mahotas leave to the caller."""
    low, high = float(image.min()), float(image.max())
    if image.dtype == np.uint8 and (low, high) == (0, 255):
        return image // np.uint8(256 // levels) if levels < 256 else image
    scaled = (image.astype(np.float32) - low) * (levels / ((high - low) or 1))
    return np.minimum(scaled, levels - 1).astype(np.uint8)


def skimage_glcm(image: Array, levels: int) -> Array:
    return skfeature.graycomatrix(
        to_levels(image, levels), [1], np.arange(4) * np.pi / 4, levels, symmetric=True
    )


def skimage_features(image: Array, levels: int) -> list[float]:
    counts = skimage_glcm(image, levels)
    names = ("contrast", "correlation", "ASM", "homogeneity", "entropy", "variance")
    return [skfeature.graycoprops(counts, name).mean() for name in names]


def pywt_features(image: Array) -> list[float]:
    features = []
    for _ in range(4):
        image, (detail, _, _) = pywt.dwt2(image, "haar")
        features += skimage_features(image, 32) + skimage_features(detail, 32)
    return features


def flash_maps(image: Array) -> Any:
    flash_radiomics.logger.setLevel(logging.ERROR)
    extractor = flash_radiomics.RadiomicsFeatureExtractor(
        binCount=32, kernelRadius=3, backend="cpu"
    )
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(
        glcm=["Contrast", "Correlation", "JointEnergy", "Idm", "JointEntropy", "SumSquares"]
    )
    mask = np.ones(image.shape, np.uint8)
    mask.flat[0] = 0  # it refuses a mask with one value
    with tempfile.TemporaryDirectory() as folder:
        scan, region = sitk.GetImageFromArray(image), sitk.GetImageFromArray(mask)
        return extractor.execute(
            scan, region, spatialMode=True, output_hdf5_path=f"{folder}/maps.h5"
        )


def sitk_canny(image: Array) -> Any:
    return sitk.CannyEdgeDetection(
        sitk.GetImageFromArray(image.astype(np.float32)), 5, 12, [1.4**2] * 3
    )


def surface_hd95(masks: tuple[Array, Array]) -> float:
    if not all(mask.any() for mask in masks):  # it would use np.Inf, which NumPy 2 lacks
        raise CannotTakeError("an empty mask")
    distances = surface_distance.compute_surface_distances(*masks, (1,) * masks[0].ndim)
    return surface_distance.compute_robust_hausdorff(distances, 95)
