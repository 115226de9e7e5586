"""The frames of the scan that a SEG is to refer to, and the mask as it lies on them."""

from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core import turns
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.grid import Grid
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.images.opening import opened
from lesionkit.io.contours import placing
from lesionkit.io.contours.sources import source_of
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import without_warnings
from lesionkit.io.dicom.loading import load
from lesionkit.io.dicom.stacking import Arrangement
from lesionkit.ops.sampling import resample


def on_its_source(path: Path, mask: Image, like: Any) -> tuple[Image, list[Frame]]:
    """`mask` lies on `like` already, which may be a view of the scan, or None."""
    grid = grid_of(mask)
    assert grid
    if grid.dicom is None:
        raise ValueError(
            f"cannot write {path}: a DICOM SEG names the patient, the study and the images that it "
            "belongs to, so it needs a scan that was read from DICOM; pass that as like=, or "
            "write a .seg.nrrd or .nii.gz"
        )
    source = source_of(grid)
    if path.exists() and any(map(path.samefile, grid.dicom.files)):
        raise ValueError(f"cannot write {path}: it is one of the scan's own files")

    if len(source.volumes) > 1 and mask.shape == source.grid.shape and not mask.names:
        if len(source.volumes[0]) == 1 and not source.grid.is_placed:  # the frames of a film
            return Image(mask.array, color=False), [volume[0] for volume in source.volumes]
        if mask.dtype == bool:
            raise ValueError(
                "the mask has a volume for each of the scan's, and a SEG refers to one; write "
                "mask[i] with like=scan[i]"
            )
    space = source.grid.transposed(source.grid.axes)
    return _on_the_grid(mask, space), _volume_of(like, source, space)


def _on_the_grid(image: Image, space: Grid) -> Image:
    """Turned and padded. Views of a scan that states no place are placed within it all the same."""
    grid = grid_of(image)
    assert grid
    if grid.placement and space.placement and grid.is_placed == space.is_placed:
        grid, space = grid._replace(is_placed=True), space._replace(is_placed=True)
        if not placing.is_part_of(grid, space):
            error = turns.different_grids("mask", grid, "scan", space)
            raise ValueError(f"a SEG lies on the voxels of the scan's files, but {error}")
    image, losses = placing.on_the_scan(placed(image.array, grid), space)
    if losses:
        raise ValueError(f"the mask cannot be written whole: {'; '.join(losses)}")
    return image


def _volume_of(like: Any, source: Arrangement, space: Grid) -> list[Frame]:
    """Of several echoes or time points, the one with the values of `like`, or else the first."""
    values, grid, _ = opened(like)
    if len(source.volumes) == 1 or grid is None or grid.axes[0] > 0:
        return source.volumes[0]
    shown = placed(to_numpy(values), grid)
    for volume in source.volumes:
        with without_warnings():
            own = load(Arrangement([volume], space), wants_mask=False)
        if grid.spacing and space.spacing and grid.is_placed == space.is_placed:
            own = resample(own, like=shown, order=0)  # `like` may be turned or cut
        if np.array_equal(own.array, shown.array, equal_nan=True):
            return volume
    return source.volumes[0]
