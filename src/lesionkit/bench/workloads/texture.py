"""Wavelets and co-occurrence."""

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.absence import CannotTakeError
from lesionkit.bench.peers import (
    flat,
    mahotas,
    pywt,
)
from lesionkit.bench.workloads.base import Masked, Scans, Workload, slices, with_lesion
from lesionkit.core.types import Array


def _glcm_features(levels: int) -> Workload:
    return Workload(
        f"glcm features {levels}",
        lambda x, **o: lk.glcm_features(x, levels, **o),
        {
            "scikit-image": flat(lambda x: peers.skimage_features(x, levels)),
            "mahotas": lambda x: mahotas.features.haralick(
                peers.to_levels(x, levels), return_mean=True
            ),
        },
        ratio_cases=slices("uint8"),
    )


def _mahotas_in_mask(masked: Masked) -> Array:
    box = mahotas.bbox(masked.mask, as_slice=True)
    levels = (peers.to_levels(masked.image[box], 32) + 1) * masked.mask[box]
    if 1 in levels.shape:  # it needs a pair in every direction
        raise CannotTakeError("a mask one pixel thick")
    return mahotas.features.haralick(levels, ignore_zeros=True, return_mean=True)


WORKLOADS = [
    Workload(
        "haar",
        lambda x, **o: lk.haar_dwt(x, 4, **o).to_pywt(),
        {"PyWavelets": lambda x: pywt.wavedecn(x, "haar", level=4)},
        ratio_cases=[Scans("512", "float32"), Scans("12M", "float32")],
    ),
    Workload(
        "haar, 1 level",
        lambda x, **o: lk.haar_dwt(x, **o).to_pywt(),
        {"PyWavelets": lambda x: pywt.dwtn(x, "haar")},
    ),
    Workload(
        "haar inverse",
        lk.haar_idwt,
        {"PyWavelets": lambda p: pywt.waverecn(p.to_pywt(), "haar")},
        lambda x, **o: lk.haar_dwt(x, 4, **o),
    ),
    Workload(
        "glcm",
        lk.glcm,
        {"scikit-image": flat(lambda x: peers.skimage_glcm(x, 32))},
        ratio_cases=slices("uint8"),
    ),
    *map(_glcm_features, (32, 256)),
    Workload(
        "glcm maps",
        lk.glcm_maps,
        {"flash-radiomics": flat(peers.flash_maps)},
        ratio_cases=slices("uint8"),
    ),
    Workload(
        "wavelet features",
        lk.wavelet_features,
        {"PyWavelets + scikit-image": flat(peers.pywt_features)},
        tolerance=1e-2,
        ratio_cases=slices("float32"),
    ),
    Workload(
        "glcm features in a mask",
        lambda x, **o: lk.glcm_features(x.image, mask=x.mask, **o),
        {"mahotas": _mahotas_in_mask},
        with_lesion,
    ),
]
