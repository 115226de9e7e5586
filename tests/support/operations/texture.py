import numpy as np

import lesionkit as lk
from lesionkit.texture import FEATURES
from support.images import scene
from support.records import Call, Case, Record
from support.tolerances import close, of_largest


def far_offsets(given):
    return [(1, -2, 0), (-1, 0, 2)] if len(given.space) == 3 else [(1, -2), (0, 1)]


def any_pairs(draw, reach):
    """The arguments that say which pairs of pixels are counted."""
    image = draw.image()
    offsets = [[draw.randint(-reach, reach) for _ in draw.space] for _ in range(draw.randint(1, 5))]
    return Call(
        image,
        levels=draw.choice([1, 2, 7, 32, 39, 40, 255, 256]),
        offsets=draw.choice([None, offsets]),
        symmetric=draw.chance(0.5),
        value_range=draw.choice([None, (0, draw.unit / 3)]),
        mask=draw.mask_or_none(),
    )


def calls_and_skimage_matrices():
    from skimage.feature import graycomatrix

    image, angles = scene((40, 50)) // 8, np.arange(4) * np.pi / 4
    for symmetric in (True, False):
        matrices = graycomatrix(image, [1], angles, 32, symmetric=symmetric)
        yield Call(image, value_range=(0, 32), symmetric=symmetric), matrices


glcm = Record(
    lk.glcm,
    Case("symmetric", lambda given: Call(given.image)),
    Case(
        "ordered",
        lambda given: Call(
            given.image, 300, offsets=far_offsets(given), symmetric=False, mask=given.mask
        ),
    ),
)


@glcm.fuzz()
def any_offsets(draw):
    return any_pairs(draw, reach=70 if draw.ndim == 2 else 9)


@glcm.oracle()
def skimage_graycomatrix():
    for call, matrices in calls_and_skimage_matrices():
        yield call, matrices[:, :, 0].transpose(2, 0, 1)


def all_features(**options):
    return lambda given: Call(given.image, features="all", mask=given.mask, **options)


glcm_features = Record(
    lk.glcm_features,
    Case("mean", all_features(), close(1e-8, 1e-7)),
    Case("merge", all_features(aggregate="merge", levels=100), close(1e-8, 1e-7)),
    Case("ordered", all_features(aggregate=None, symmetric=False), close(1e-8, 1e-7)),
    Case(
        "slices",
        lambda given: Call(given.image, 8, slice_axis=1, mask=given.mask),
        close(1e-9, 1e-9),
        dims=(3,),
    ),
)


@glcm_features.fuzz(of_largest(1e-6))
def any_feature(draw):
    aggregate = draw.choice(["mean", "merge", None])
    return any_pairs(draw, reach=2).but(features=draw.choice(FEATURES), aggregate=aggregate)


@glcm_features.oracle(close(1e-7))
def skimage_graycoprops():
    from skimage.feature import graycoprops

    named_alike = ["contrast", "dissimilarity", "homogeneity", "correlation", "variance"]
    for call, matrices in calls_and_skimage_matrices():
        features = {name: graycoprops(matrices, name)[0] for name in named_alike}
        features["energy"] = graycoprops(matrices, "ASM")[0]
        features["joint_average"] = graycoprops(matrices, "mean")[0] + 1  # IBSI counts from 1
        features["entropy"] = graycoprops(matrices, "entropy")[0] / np.log(2)
        yield call.but(features=list(features), aggregate=None), features


glcm_maps = Record(
    lk.glcm_maps,
    Case(
        "masked",
        lambda given: Call(given.image, window=3, offsets=far_offsets(given), mask=given.mask),
        close(1e-5, 1e-5),
    ),
)


@glcm_maps.fuzz(of_largest(1e-4))
def any_map(draw):
    return any_pairs(draw, reach=2).but(
        features=draw.choice(FEATURES),
        window=3,
        aggregate=draw.choice(["mean", "merge"]),
        border=draw.border(),
    )


wavelet_features = Record(
    lk.wavelet_features,
    Case(
        "masked",
        lambda given: Call(given.image, scales=1, mask=given.mask),
        close(2e-3, 2e-3),
        dims=(2,),
    ),
    composed=True,
)
