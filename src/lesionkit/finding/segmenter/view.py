"""What a segmenter is shown, in training and in use alike. This is part of a model's format."""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.finding.purpose import Purpose
from lesionkit.finding.segmenter.sequences import Scan

#: A scan this many times as long as the usual one, or as short, has its spacing in another unit.
_UNLIKE_SIZE = 16
#: Grey levels are cut off at this many spreads from the centre.
_FURTHEST_LEVEL = 8
#: Values beyond these percentiles, such as a hot pixel, do not move the centre or the spread.
_TRUSTED_PERCENTILES = (0.5, 99.5)


def frame_over(scan: Scan, purpose: Purpose) -> Frame:
    """The working grid. For a network of slices, it keeps a volume's slices as they are."""
    axes, step = purpose.axes, np.ones(len(scan.shape))
    sides = np.array(scan.shape[-axes:])
    if purpose.spacing is None:
        step[-axes:] = sides.max() / purpose.size
    elif scan.spacing is None:
        raise ValueError(
            "the model was trained on scans with a spacing, but the image states none; "
            "give its millimetres per pixel as spacing=, or with --spacing"
        )
    else:
        step[-axes:] = purpose.spacing / scan.spacing[-axes:]
        longest = int((sides / step[-axes:]).argmax())
        across = sides[longest] * scan.spacing[-axes:][longest]
        usual = purpose.size * purpose.spacing[longest]
        if not 1 / _UNLIKE_SIZE < across / usual < _UNLIKE_SIZE:
            raise ValueError(
                f"the image is {across:.4g} mm across, but the model was trained on scans of "
                f"about {usual:.4g} mm; give the right spacing as spacing=, or with --spacing"
            )
    return Frame.covering(np.zeros(len(step)), scan.shape, step)


def view_of(scan: Scan, frame: Frame, purpose: Purpose) -> Array:
    """The sequences on the working grid, as (channel, ...), with grey levels around 0."""
    view = np.empty((len(scan.channels), *frame.shape), np.float32)
    for index, channel in enumerate(scan.channels):
        center, spread = purpose.levels[index] if purpose.levels else _own_levels(channel)
        view[index] = (frame.sample(channel) - center) / spread
        if purpose.levels and np.abs(view[index]).min() > _FURTHEST_LEVEL:
            raise ValueError(
                f"the values of {purpose.sequences[index]} run from {channel.min():.4g} to "
                f"{channel.max():.4g}, but the model was trained on values around {center:.4g}; "
                "give the scan in the units of the training scans"
            )
    return view.clip(-_FURTHEST_LEVEL, _FURTHEST_LEVEL, out=view)


def _own_levels(channel: Array) -> tuple[float, float]:
    """Padding does not count: the lowest value, and a value that fills every corner."""
    corner, *others = channel[np.ix_(*[(0, -1)] * channel.ndim)].ravel()
    is_content = channel > channel.min()
    if all(other == corner for other in others):
        is_content &= channel != corner
    for values in (channel[is_content], channel):
        if values.size:
            values = values.astype(np.float64)
            values = values.clip(*np.percentile(values, _TRUSTED_PERCENTILES))
            if np.ptp(values):
                return float(values.mean()), float(values.std())
    return float(values.mean()), float(channel.std()) or 1.0
