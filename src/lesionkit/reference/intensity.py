"""Statistics of grey values, and the linear map that normalises by them."""

from lesionkit.reference.arrays import namespace, quiet, usable
from lesionkit.reference.types import Array


@quiet
def moments(
    images: Array,
    mask: Array | None,
    pixels: Array,
    means: Array,
    remainders: Array,
    deviations: Array,
) -> None:
    """The number of usable pixels of each image, their mean and their population deviation.

    `images` is (count, *space), and each output is (count,). `remainders` is what the means lost
    when they were rounded. The means and deviations of an image with no usable pixel are NaN.
    """
    xp, inside = namespace(images), usable(images, mask)
    for i in range(len(images)):
        sample = images[i][inside[i]].astype(float)
        pixels[i] = sample.size
        if not sample.size:
            means[i], remainders[i], deviations[i] = xp.nan, 0, xp.nan
            continue
        # A power of two changes no digit, and keeps the squares within range.
        scale = 2.0 ** -xp.clip(xp.frexp(abs(sample).max())[1], -1000, 1000)
        sample *= scale
        mean = sample[0] + (sample - sample[0]).sum() / sample.size
        offsets = sample - mean
        means[i] = mean / scale
        remainders[i] = offsets.sum() / sample.size / scale
        deviations[i] = offsets.std() / scale


def percentiles(images: Array, mask: Array | None, percents: Array, out: Array) -> None:
    """Exact percentiles of the usable pixels, linear between the two nearest values.

    `images` is (count, *space), and `out` is (count, len(percents)). It is NaN for an image with
    no usable pixel.
    """
    xp, inside = namespace(images), usable(images, mask)
    for i in range(len(images)):
        sample = images[i][inside[i]].astype(float)
        out[i] = xp.percentile(sample, percents) if sample.size else xp.nan


@quiet
def rescale(
    images: Array, origins: Array, remainders: Array, units: Array, clip: bool, out: Array
) -> None:
    """(value - origin - remainder) / unit, and with `clip` at least 0 and at most 1.

    `images` and `out` are (count, *space), and the tables are (count,). A unit of 0 counts as 1,
    and one of NaN gives zeros. NaN and infinite pixels stay as they are.
    """
    xp = namespace(images)
    for i in range(len(images)):
        values = images[i].astype(float)
        mapped = (values - origins[i] - remainders[i]) / xp.where(units[i] > 0, units[i], 1)
        mapped = xp.where(units[i] >= 0, xp.clip(mapped, 0, 1) if clip else mapped, 0)
        out[i] = xp.where(xp.isfinite(values), mapped, values)
