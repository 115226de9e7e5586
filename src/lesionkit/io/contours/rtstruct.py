"""DICOM RT structure sets: contours in millimetres, which become voxels only on a scan."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.types import Array
from lesionkit.io.contours import slabs
from lesionkit.io.contours.patches import EMPTY, Patch
from lesionkit.io.contours.placing import require_same_frame
from lesionkit.io.contours.segments import Drawing, Segment, Wanted, chosen, labels_for, listed
from lesionkit.io.contours.solids import Solid
from lesionkit.io.contours.sources import digest_of, instance_of, known_source_of, text_of
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.headers import open_header, without_warnings

_CLOSED, _XOR = "CLOSED_PLANAR", "CLOSEDPLANAR_XOR"
_CONTOUR_DATA = 0x30060050


def read(path: Path, wanted: Wanted) -> Drawing:
    with without_warnings():
        data = open_header(path).data
        structures = _structures(data)
        scan = _checked_scan(wanted.scan, list(structures))
        picked = chosen(list(structures), wanted.choice)
        structure_set = _StructureSet(data, scan)
        patches, remarks = {}, []
        for segment in picked:
            try:
                patches[segment], remark = structure_set.drawn(structures[segment])
            except ValueError as error:
                raise ValueError(f"structure {segment}: {error}") from None
            if remark:
                remarks.append(f"{segment} {remark}")
            if patches[segment].is_empty and wanted.choice is not None:
                raise ValueError(remarks[-1])
    if all(patch.is_empty for patch in patches.values()):
        raise ValueError("; ".join(remarks))
    return Drawing(patches, scan, remarks)


def _structures(data: Any) -> dict[Segment, Any]:
    items = tags.items(data, "StructureSetROISequence")
    if not items:
        raise ValueError("it is an RTSTRUCT with no structures")
    numbers = [tags.integer(item, "ROINumber") for item in items]
    if len(set(numbers)) < len(numbers):
        raise ValueError("several of its structures share one ROINumber, and so their contours")
    return {
        Segment(label, text_of(item, "ROIName")): item
        for label, item in zip(labels_for(numbers), items, strict=True)
    }


def _checked_scan(scan: Grid | None, segments: list[Segment]) -> Grid:
    if scan is None:
        raise ValueError(
            "it is an RTSTRUCT, whose contours have no grid of their own; read it with "
            f"lesionkit.read_mask(path, like=scan). It has {listed(segments)}"
        )
    if scan.geometry is None or len(scan.geometry.origin) < 3:
        raise ValueError(
            "its contours are places in the patient, but the scan states none for its voxels"
        )
    return scan


class _StructureSet:
    """Draws the structures of one file on one scan. Each is parsed only when it is needed."""

    def __init__(self, data: Any, scan: Grid) -> None:
        self._data, self._scan = data, scan
        self._outlines: dict[int, list[Any]] = {}
        for item in tags.items(data, "ROIContourSequence"):
            self._outlines.setdefault(tags.integer(item, "ReferencedROINumber"), []).append(item)

    def drawn(self, structure: Any) -> tuple[Patch, str]:
        """Its voxels, and what must be said of them. There is always a reason for having none."""
        outlines = self._outlines.get(tags.integer(structure, "ROINumber"), [])
        solid, others = self._solid(outlines)
        if solid is None:
            has = f"only {' and '.join(sorted(others))} contours" if others else "no contours"
            return EMPTY, f"encloses nothing, as it has {has}"
        require_same_frame(digest_of(structure, "ReferencedFrameOfReferenceUID"), self._scan)

        known = _stated_spacing(outlines) or self._source_spacing(solid)
        spacing = known or self._likely_spacing(solid, outlines)
        lows, highs = slabs.faces(solid.planes, spacing, joins_runs=not known)
        patch = solid.voxels(lows, highs)
        are_outside = solid.vertices_outside()
        if patch.is_empty and are_outside.all():
            return patch, "lies wholly outside the scan; give the scan that it was drawn on"
        if patch.is_empty:
            return patch, "encloses no voxel's centre"
        remarks = []
        if are_outside.any():
            remarks.append("reaches outside the scan and is cut off there")
        if others:
            remarks.append(f"has {' and '.join(sorted(others))} contours, which add nothing")
        if slabs.are_striped(solid.planes, lows, highs):
            remarks.append("skips slices at even intervals, and those stay empty")
        return patch, ", and ".join(remarks)

    def _solid(self, outlines: list[Any]) -> tuple[Solid | None, set[str]]:
        """Of the closed contours, with the kinds of any others."""
        contours, kinds, others = [], [], set()
        for item in _within(outlines, "ContourSequence"):
            kind = tags.code(item, "ContourGeometricType")
            if kind not in (_CLOSED, _XOR):
                others.add(kind or "untyped")
            elif len(points := _points(item)):
                contours.append(points)
                kinds.append(kind)
        are_xor = [kind == _XOR for kind in kinds]
        return Solid(contours, are_xor, self._scan) if contours else None, others

    def _source_spacing(self, solid: Solid) -> float | None:
        """Of the slices that it was drawn on, if those are the scan's or those of its files."""
        if solid.is_parallel and slabs.follow(solid.planes, solid.step):
            return solid.step
        source = self._source_grid
        if source and source.geometry:
            on_source = solid.seen_from(source)
            fits = on_source.is_parallel and slabs.fit(on_source.planes, on_source.step)
            return on_source.step if fits else None
        listed_count = len(list(_within(self._referenced_series, "ContourImageSequence")))
        has_as_many = listed_count == solid.slice_count > len(solid.planes)
        fits = solid.is_parallel and slabs.fit(solid.planes, solid.step)
        return solid.step if has_as_many and fits else None

    def _likely_spacing(self, solid: Solid, outlines: list[Any]) -> float:
        """From its own planes, from the other structures, or at last from the scan."""
        if spacing := slabs.run_spacing(solid.planes):
            return spacing
        beside = [spacing for normal, spacing in self._runs if abs(normal @ solid.normal) > 0.999]
        if beside and slabs.fit(solid.planes, min(beside)):
            return min(beside)
        gap = float(np.diff(solid.planes).min(initial=np.inf))
        fits = solid.is_parallel and slabs.fit(solid.planes, solid.step)
        if gap <= slabs.WIDEST_SLICE_GAP and not fits:
            return gap
        contours = _within(outlines, "ContourSequence")
        thickness = max(tags.number(item, "ContourSlabThickness") or 0 for item in contours)
        return min(thickness, gap) if thickness > 0 else solid.step

    @functools.cached_property
    def _runs(self) -> list[tuple[Array, float]]:
        """The normal and spacing of each structure that has evenly spaced planes."""
        runs = []
        for outlines in self._outlines.values():
            try:
                solid, _ = self._solid(outlines)
            except ValueError:  # it is that structure's fault, and is raised if it is asked for
                continue
            if solid and (spacing := slabs.run_spacing(solid.planes)):
                runs.append((solid.normal, spacing))
        return runs

    @functools.cached_property
    def _referenced_series(self) -> list[Any]:
        frames = tags.items(self._data, "ReferencedFrameOfReferenceSequence")
        studies = _within(frames, "RTReferencedStudySequence")
        return list(_within(studies, "RTReferencedSeriesSequence"))

    @functools.cached_property
    def _source_grid(self) -> Grid | None:
        """The grid of the scan's files, if the structure set says that it was drawn on them."""
        source = known_source_of(self._scan)
        if source is None:
            return None
        frames = [frame for volume in source.volumes for frame in volume]
        series = {tags.code(item, "SeriesInstanceUID") for item in self._referenced_series} - {""}
        if series:
            is_named = tags.code(frames[0].header.data, "SeriesInstanceUID") in series
        else:
            contours = _within(tags.items(self._data, "ROIContourSequence"), "ContourSequence")
            images = _within(contours, "ContourImageSequence")
            instances = {instance_of(frame) for frame in frames}
            is_named = any(tags.code(i, "ReferencedSOPInstanceUID") in instances for i in images)
        return source.grid.transposed(source.grid.axes) if is_named else None


def _within(items: Any, keyword: str) -> Iterator[Any]:
    return (inner for item in items for inner in tags.items(item, keyword))


def _stated_spacing(outlines: list[Any]) -> float | None:
    planes = next(_within(outlines, "SourcePixelPlanesCharacteristicsSequence"), None)
    return None if planes is None else abs(tags.number(planes, "SpacingBetweenSlices") or 0)


def _points(contour: Any) -> Array:
    """From the raw bytes, as pydicom would make an object of each number."""
    element = contour.get_item(_CONTOUR_DATA)
    text = bytes(element.value or b"").strip(b" \0\\") if element is not None else b""
    try:
        points = np.array(text.split(b"\\") if text else [], float).reshape(-1, 3)
    except ValueError:
        points = np.full((1, 3), np.nan)
    if not (np.abs(points) < 1e9).all():
        raise ValueError("the ContourData of a contour is not a list of x, y and z")
    return points + (tags.numbers(contour, "ContourOffsetVector") or 0)
