"""From a scan to its labels and candidates."""

from typing import Any

import numpy as np

from lesionkit.core.color import AlreadyGray
from lesionkit.core.sizes import Sizing
from lesionkit.core.types import Array, Spacing
from lesionkit.finding.frames import bounds, box_between
from lesionkit.finding.model import Segmenter
from lesionkit.finding.results import Candidate, Canvas, Finding
from lesionkit.finding.scans import hint_from
from lesionkit.finding.search import CONVINCING, PLAUSIBLE, Region, Seed, part_at
from lesionkit.finding.segmenter.sequences import Scan
from lesionkit.finding.segmenter.tiles import chances
from lesionkit.finding.segmenter.view import frame_over, view_of
from lesionkit.ops.regions import label, regions

_MOST_CANDIDATES = 20
#: Where the map is faint at a hint, the outline follows this share of its peak there.
_FAINT_SHARE = 0.7


def find_with(model: Segmenter, image: Any, spacing: Spacing, point: Any, box: Any) -> Finding[Any]:
    scan = Scan.of(image, model.purpose.sequences, model.purpose.axes, spacing)
    stack, hint = scan.stack, hint_from(point, box, scan.stack.layout)
    chance, labels = map(scan.orientation.as_stored, _labelled(model, scan))
    with AlreadyGray():
        mask = _hinted(chance, hint) if hint else chance >= CONVINCING
        parts = _as_one(mask, chance) if hint else _largest_parts(mask, chance)
    canvas, sizing = Canvas.of(stack), Sizing.of(stack, spacing)
    return Finding(
        canvas.filled(mask),
        [Candidate.measured(region, sizing, canvas) for region in parts],
        stack.images(stack.data),
        canvas.filled(labels * mask),
        dict(model.purpose.labels),
    )


def _labelled(model: Segmenter, scan: Scan) -> tuple[Array, Array]:
    """At each pixel, the probability of any label, and the most probable one."""
    purpose = model.purpose
    frame = frame_over(scan, purpose)
    view = view_of(scan, frame, purpose)
    total, best = np.zeros(scan.shape, np.float32), np.zeros(scan.shape, np.float32)
    labels = np.zeros(scan.shape, np.min_scalar_type(max(purpose.labels)))
    if all(channel.min() == channel.max() for channel in scan.channels):
        return total, labels
    maps = chances(model.network, view, purpose.window)
    for number, coarse in zip(purpose.labels, maps, strict=True):
        _, chance = frame.restore(coarse, scan.shape)
        labels[chance > best] = number
        np.maximum(best, chance, out=best)
        total += chance
    return total.clip(0, 1, out=total), labels


def _hinted(chance: Array, hint: Seed) -> Array:
    """All that is marked in a box, or the part under a click."""
    cell = np.floor(hint.center)
    is_box = hint.source == "box"
    place = hint.box(chance.shape) if is_box else box_between(cell, cell + 1, chance.shape)
    mask, peak = np.zeros(chance.shape, bool), chance[place].max()
    if peak < PLAUSIBLE:
        return mask
    marked = chance >= (CONVINCING if peak >= CONVINCING else _FAINT_SHARE * peak)
    if not is_box:
        return part_at(marked, tuple(side.start for side in place))
    mask[place] = marked[place]
    return mask


def _as_one(mask: Array, chance: Array) -> list[Region]:
    if not mask.any():
        return []
    box = bounds(mask)
    return [Region(box, mask[box].copy(), float(chance[mask].mean()))]


def _largest_parts(mask: Array, chance: Array) -> list[Region]:
    """Best first. Any further specks are in the mask, but are not listed."""
    numbers, found = label(mask), []
    parts = regions(numbers, chance)
    for row in np.argsort(-parts["pixels"], kind="stable")[:_MOST_CANDIDATES]:
        box = tuple(map(slice, *parts["box"][row].reshape(2, -1).tolist()))
        found.append(Region(box, numbers[box] == parts["label"][row], float(parts["mean"][row])))
    return sorted(found, key=lambda region: -region.score)
