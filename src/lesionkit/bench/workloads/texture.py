"""Wavelets and co-occurrence."""

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.peers import (
    flat,
    mahotas,
    pywt,
)
from lesionkit.bench.workloads.base import Workload, with_lesion
from lesionkit.core.types import Array


def _glcm_features(levels: int) -> Workload:
    return Workload(
        f"glcm features {levels}",
        lambda x, **o: lk.glcm_features(x, levels, **o),
        {
            "scikit-image": lambda x: peers.skimage_features(x, levels),
            "mahotas": lambda x: mahotas.features.haralick(
                peers.to_levels(x, levels), return_mean=True
            ),
        },
    )


def _mahotas_in_mask(pair: tuple[Array, Array]) -> Array:
    box = mahotas.bbox(pair[1], as_slice=True)
    levels = (peers.to_levels(pair[0][box], 32) + 1) * pair[1][box]
    return mahotas.features.haralick(levels, ignore_zeros=True, return_mean=True)


WORKLOADS = [
    Workload(
        "haar",
        lambda x, **o: lk.haar_dwt(x, 4, **o).to_pywt(),
        {"PyWavelets": lambda x: pywt.wavedecn(x, "haar", level=4)},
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
    Workload("glcm", lk.glcm, {"scikit-image": lambda x: peers.skimage_glcm(x, 32)}),
    *map(_glcm_features, (32, 256)),
    Workload("glcm maps", lk.glcm_maps, {"flash-radiomics": flat(peers.flash_maps)}),
    Workload(
        "wavelet features",
        lk.wavelet_features,
        {"PyWavelets + scikit-image": flat(peers.pywt_features)},
        tolerance=1e-2,
    ),
    Workload(
        "glcm features in a mask",
        lambda pair, **o: lk.glcm_features(pair[0], mask=pair[1], **o),
        {"mahotas": _mahotas_in_mask},
        with_lesion,
    ),
]
