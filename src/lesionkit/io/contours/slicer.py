"""3D Slicer's .seg.nrrd: layers of labels, and header fields that name each segment."""

import colorsys
import io
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.images import Image, grid_of
from lesionkit.io import nrrd
from lesionkit.io.contours import layers
from lesionkit.io.contours.patches import EMPTY, Patch, patches_of
from lesionkit.io.contours.segments import Drawing, Segment, Wanted, chosen, labels_for
from lesionkit.io.files import replacing
from lesionkit.io.labels import as_labels

_FIELD = re.compile(r"Segment(\d+)_(\w+)")
_BINARY = "Binary labelmap"
#: Slicer has renamed this field.
_REPRESENTATIONS = ("Segmentation_SourceRepresentation", "Segmentation_MasterRepresentation")


def read(path: Path, wanted: Wanted) -> Drawing:
    image, header = nrrd.load(path)
    grid = grid_of(image)
    assert grid
    if any("fractional" in header.get(field, "").lower() for field in _REPRESENTATIONS):
        raise ValueError("it holds fractional label maps; save it from Slicer with binary ones")
    if image.color:
        raise ValueError("it holds colours, not labels")
    volumes = as_labels(image.array).reshape(-1, *(1, *grid.lengths)[-3:])
    if volumes.min() < 0:
        raise ValueError("it has labels below 0")
    # Slicer saves a segmentation that has no voxels as one voxel, whose place means nothing.
    is_blank = math.prod(grid.shape) == 1
    by_layer = [{} if is_blank else patches_of(volume) for volume in volumes]
    found = _described(header, by_layer, is_blank)
    for layer, undescribed in enumerate(by_layer):
        found += [(Segment(value, "", layer), patch) for value, patch in undescribed.items()]

    labels = labels_for([segment.label for segment, _ in found])
    patches = {
        segment._replace(label=label): patch
        for label, (segment, patch) in zip(labels, found, strict=True)
    }
    space = wanted.scan if is_blank and wanted.scan else grid.transposed(grid.axes)
    return Drawing({each: patches[each] for each in chosen(list(patches), wanted.choice)}, space)


def write(path: Path, mask: Image, names: Mapping[int, str]) -> None:
    drawing = layers.taken_apart(mask, names)
    volumes = layers.painted(drawing, keeps_layers=True).array
    volumes = volumes.reshape(-1, *(1, *drawing.grid.shape)[-3:])
    # Slicer wants three axes in space, and before them any layers.
    array = np.moveaxis(volumes, 0, -1) if len(volumes) > 1 else volumes[0]
    stored = io.BytesIO()
    header = _grid_fields(drawing.grid, has_layers=len(volumes) > 1)
    nrrd.pynrrd.write(stored, array, header, compression_level=1, index_order="C")

    fields = dict.fromkeys(
        (*_REPRESENTATIONS, "Segmentation_ContainedRepresentationNames"), _BINARY
    )
    for number, segment in enumerate(drawing.patches):
        own = _segment_fields(segment, volumes.shape[1:])
        fields |= {f"Segment{number}_{key}": value for key, value in own.items()}
    # pynrrd writes only ASCII, and Slicer's names are UTF-8.
    lines = "".join(f"{key}:={value}\n" for key, value in fields.items())
    text, _, voxels = stored.getvalue().partition(b"\n\n")
    with replacing(path) as temporary:
        temporary.write_bytes(b"\n".join([text, lines.encode(), voxels]))


def _described(
    header: dict[str, Any], by_layer: list[dict[int, Patch]], is_blank: bool
) -> list[tuple[Segment, Patch]]:
    """The segments that the header lists. Their patches are taken out of `by_layer`."""
    listed: dict[int, dict[str, str]] = {}
    for key, value in header.items():
        if match := _FIELD.fullmatch(key):
            listed.setdefault(int(match[1]), {})[match[2]] = value

    found = []
    for number, fields in sorted(listed.items()):
        # Before Slicer 4.11 each segment had a layer to itself, and any value there was its own.
        is_old = "LabelValue" not in fields
        layer = 0 if is_blank else int(fields.get("Layer", number if is_old else 0))
        if not 0 <= layer < len(by_layer):
            raise ValueError(
                f"its Segment{number} is in layer {layer}, but it has only {len(by_layer)} layers"
            )
        label = number + 1 if is_old else int(fields["LabelValue"])
        values = list(by_layer[layer]) if is_old else [label]
        patch = Patch.union([by_layer[layer].pop(value, EMPTY) for value in values])
        name = re.sub(r"\\([\\n])", lambda m: m[1].replace("n", " "), fields.get("Name", ""))
        found.append((Segment(label, name, layer), patch))
    return found


def _grid_fields(grid: Grid, has_layers: bool) -> dict[str, Any]:
    layer_axis = [np.nan] if has_layers else []
    fields: dict[str, Any] = {"kinds": [*(["list"] if has_layers else []), *["domain"] * 3]}
    if grid.geometry:
        geometry = grid.geometry.in_3d()
        fields["space"], fields["space origin"] = "left-posterior-superior", geometry.origin
        fields["space directions"] = np.array([*[[x] * 3 for x in layer_axis], *geometry.steps().T])
    elif grid.spacing:
        fields["spacings"] = [*layer_axis, *(*grid.spacing[::-1], 1.0)[:3]]
    return fields


def _segment_fields(segment: Segment, shape: tuple[int, ...]) -> dict[str, Any]:
    # Steps of the golden ratio keep the hues of any few labels apart.
    color = colorsys.hsv_to_rgb(segment.label * 0.618 % 1, 0.6, 0.9)
    fields = {
        "ID": f"Segment_{segment.label}",
        "LabelValue": segment.label,
        "Layer": segment.layer,
        "Color": " ".join(f"{share:.3f}" for share in color),
        "Extent": " ".join(f"0 {length - 1}" for length in shape[::-1]),
    }
    return fields | ({"Name": segment.name.replace("\\", "\\\\")} if segment.name else {})
