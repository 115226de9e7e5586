import itertools

import numpy as np

import lesionkit as lk
from support.images import BORDERS, scene
from support.operations.filters import images_and_borders
from support.records import Call, Case, Record
from support.tolerances import of_range, rounding, where_finite

laplacian_of_gaussian = Record(
    lk.laplacian_of_gaussian,
    Case("spaced", lambda given: Call(given.image, 1.5, spacing=given.spacing), rounding(2e-6)),
    Case(
        "in slices",
        lambda given: Call(given.image, 2.2, slice_axis=1, border="reflect"),
        rounding(2e-6),
        dims=(3,),
    ),
)


def any_slice_axis(draw):
    return draw.choice([None, None, 0, 1, -1]) if draw.ndim == 3 else None


@laplacian_of_gaussian.fuzz(where_finite(1e-5))
def any_sigma(draw):
    return Call(
        draw.image(),
        draw.choice([1e-9, 0.3, 0.8, 2 if draw.ndim == 3 else 5]),
        spacing=draw.spacing(),
        cutoff=draw.choice([1, 2.5, 4]),
        slice_axis=any_slice_axis(draw),
        border=draw.border(),
    )


@laplacian_of_gaussian.oracle(of_range(1e-12))
def scipy_gaussian_laplace():
    from scipy import ndimage

    for (image, border), sigma in itertools.product(images_and_borders(), (1.6, 2.3)):
        # SciPy's weights do not quite sum to zero.
        leak = ndimage.gaussian_laplace(np.ones((1,) * image.ndim), sigma)
        smooth = ndimage.gaussian_filter(image, sigma, mode=border)
        answer = ndimage.gaussian_laplace(image, sigma, mode=border) - leak * smooth
        yield Call(image, sigma, border=border), answer


@laplacian_of_gaussian.oracle(of_range(1e-12))
def scipy_laplace():
    from scipy import ndimage

    for image, border in images_and_borders():
        yield Call(image, 0.01, border=border), ndimage.laplace(image, mode=border)


#: Of an odd and an even length, and with no symmetry.
UNEVEN_PAIR = ([0.1, 0.5, 0.3], [0.2, -0.1, 0.05, -0.3, 0.15, 0.1, -0.05, 0.02])

wavelet_bands = Record(
    lk.wavelet_bands,
    Case("coif1", lambda given: Call(given.image), rounding(3e-6)),
    Case(
        "given pair",
        lambda given: Call(given.image, UNEVEN_PAIR, bands=["HH", "LH"], slice_axis=2),
        rounding(3e-6),
        dims=(3,),
    ),
)


@wavelet_bands.fuzz(where_finite(1e-5))
def any_wavelet(draw):
    lengths = [draw.choice([1, 2, 5, draw.randint(1, 40 if draw.ndim == 2 else 9)]) for _ in "LH"]
    pair = [(draw.numbers.uniform(-1, 1, n) / n).tolist() for n in lengths]
    slice_axis = any_slice_axis(draw)
    axes = 3 if draw.ndim == 3 and slice_axis is None and 1 not in draw.space else 2
    names = ["".join(letters) for letters in itertools.product("LH", repeat=axes)]
    image = draw.image()
    if draw.chance(0.3) and not draw.batch:  # stored in any order
        steps = np.eye(3)[:, draw.sample(range(3), 3)] * draw.choices([1, -1], k=3)
        image = lk.Image(image, geometry=lk.Geometry.from_steps((0, 0, 0), steps))
    return Call(
        image,
        draw.choice(["haar", "db2", "coif1", pair, pair]),
        bands=draw.choice([None, draw.sample(names, draw.randint(1, 4))]),
        slice_axis=slice_axis,
        border=draw.border(),
    )


@wavelet_bands.oracle(of_range(1e-12))
def pywavelets_swtn():
    import pywt

    for shape, name in itertools.product([(12, 18), (6, 8, 10)], ["haar", "db2", "coif1", "db5"]):
        image = scene(shape, "float64")
        (bands,) = pywt.swtn(image.T, name, 1)
        answer = {key.replace("a", "L").replace("d", "H"): bands[key].T for key in sorted(bands)}
        wavelet = pywt.Wavelet(name).filter_bank[:2] if name == "db5" else name
        yield Call(image, wavelet, border="wrap"), answer


@wavelet_bands.oracle(of_range(1e-12))
def scipy_convolve1d():
    from scipy import ndimage

    image, (low, high) = scene((9, 14), "float64"), UNEVEN_PAIR
    for border in BORDERS:
        along_x = ndimage.convolve1d(image, high, axis=1, mode=border)
        answer = {"HL": ndimage.convolve1d(along_x, low, axis=0, mode=border)}
        yield Call(image, UNEVEN_PAIR, bands="HL", border=border), answer
