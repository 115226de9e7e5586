import itertools

import numpy as np

import lesionkit as lk
from support.images import BORDERS, scene, with_channels
from support.records import Call, Case, Record
from support.tolerances import close, rounding, where_finite


def images_and_borders():
    images = [scene(shape, "float64") for shape in [(30, 41), (3, 2), (6, 9, 11)]]
    return itertools.product(images, BORDERS)


box_filter = Record(
    lk.box_filter,
    Case("3", lambda given: Call(given.image, 3), rounding(levels=0)),
    Case("7", lambda given: Call(given.image), rounding(levels=0)),
    Case("43", lambda given: Call(given.image, 43, border="wrap"), rounding(3e-6, levels=0)),
)


@box_filter.fuzz(where_finite(1e-5, levels=0))
def any_box(draw):
    sizes = draw.sizes(100)
    if draw.ndim == 3:
        sizes[2] = 3
    return Call(draw.image(), sizes, border=draw.border())


@box_filter.oracle(close(1e-7, 1e-12))
def scipy_uniform_filter():
    from scipy import ndimage

    for image, border in images_and_borders():
        yield Call(image, 5, border=border), ndimage.uniform_filter(image, 5, mode=border)


@box_filter.oracle()
def opencv_blur():
    import cv2

    image = scene((60, 70))
    yield Call(image, 7), cv2.blur(image, (7, 7))


gaussian_filter = Record(
    lk.gaussian_filter,
    Case("narrow", lambda given: Call(given.image, 1.0), rounding()),
    Case("wide", lambda given: Call(given.image, 3.1, border="constant"), rounding()),
    Case("spaced", lambda given: Call(given.image, 1.5, spacing=given.spacing), rounding()),
    Case("of an Image", lambda given: Call(lk.Image(given.image, given.spacing), 1.5), rounding()),
)


@gaussian_filter.fuzz(where_finite(1e-5))
def any_sigma(draw):
    sigma = draw.choice([0, 0.7, 3, 1e9])
    return Call(draw.image(), sigma, radius=draw.radii(20), border=draw.border())


@gaussian_filter.oracle(close(1e-7, 1e-12))
def scipy_gaussian_filter():
    from scipy import ndimage

    for image, border in images_and_borders():
        smooth = ndimage.gaussian_filter(image, 1.3, radius=4, mode=border)
        yield Call(image, 1.3, border=border), smooth


def over_channels(given):
    return Call(given.image, given.unit / 4, 1.0, channel_axis=-1)


bilateral_filter = Record(
    lk.bilateral_filter,
    Case("narrow", lambda given: Call(given.image, given.unit / 8, 1.0), rounding(3e-6)),
    Case(
        "wide",
        lambda given: Call(given.image, given.unit / 3, 75, radius=6, border="reflect"),
        rounding(3e-6),
        dims=(2,),
    ),
    Case("3 channels", over_channels, rounding(3e-6), channels=3),
    Case("5 channels", over_channels, rounding(3e-6), channels=5),
)


@bilateral_filter.fuzz(where_finite(1e-5))
def any_sigmas(draw):
    channels = draw.choice([None, None, None, 1, 2, 3, 4, 16])
    return Call(
        draw.image(channels),
        draw.unit * draw.choice([1e-9, 0.05, 0.3, 1e9]),
        draw.choice([1e-9, 1, 1e9]),
        radius=draw.radii(11 if draw.ndim == 2 else 3),
        border=draw.border(),
        channel_axis=-1 if channels else None,
    )


@bilateral_filter.oracle(rounding(float32=0.01 / 255))
def opencv_bilateral_filter():
    import cv2

    for dtype in (np.uint8, np.float32):
        image = scene((60, 70)).astype(dtype)
        yield Call(image, 30, 3, radius=4), cv2.bilateralFilter(image, 9, 30, 3)


median_filter = Record(
    lk.median_filter,
    Case("3", lambda given: Call(given.image, 3)),
    Case("5", lambda given: Call(given.image, 5)),
    Case("7", lambda given: Call(given.image, 7, border="nearest"), dims=(2,)),
    Case("9", lambda given: Call(given.image, 9, border="nearest"), dims=(2,)),
    Case("17", lambda given: Call(given.image, 17, border="nearest"), dims=(2,)),
)


@median_filter.fuzz()
def any_window(draw):
    return Call(draw.image(), draw.sizes(9 if draw.ndim == 2 else 3), border=draw.border())


clahe = Record(
    lk.clahe,
    Case("3 tiles", lambda given: Call(given.image, tiles=3), rounding()),
)


@clahe.fuzz(where_finite(1e-5))
def any_tiles(draw):
    clip_limit = draw.choice([0, 1e-9, 2, 1e99])
    return Call(draw.image(), tiles=draw.choice([1, 3, 8]), clip_limit=clip_limit)


to_gray = Record(
    lk.to_gray,
    Case("rgb", lambda given: Call(given.image), rounding(levels=0), channels=3),
    Case("alpha", lambda given: Call(given.image), rounding(levels=0), channels=4),
)


@to_gray.fuzz(where_finite(1e-6, levels=0))
def any_picture(draw):
    return Call(draw.image(channels=draw.choice([3, 4])))


@to_gray.oracle(rounding())
def opencv_cvt_color():
    import cv2

    picture = with_channels((30, 40), "uint8", 3)
    yield Call(picture), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
