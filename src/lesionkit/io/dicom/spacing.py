"""The attributes in which the standard states a spacing."""

from collections.abc import Sequence
from typing import Any

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.tags import Numbers, pydicom

_CENTIMETRES, _TWO_DIMENSIONS = 3, 1
#: What FrameIncrementPointer names if the frames are no slices, but times, views or energies.
_NOT_THROUGH_SPACE = frozenset(map(pydicom.tag.Tag, (
    "FrameTime", "FrameTimeVector", "FramePrimaryAngleVector", "FrameSecondaryAngleVector",
    "EnergyWindowVector", "DetectorVector", "PhaseVector", "RotationVector", "TimeSlotVector",
    "AngularViewVector", "TimeSliceVector",
)))  # fmt: skip


def pixel_spacing(frame: Any) -> Numbers | None:
    """Between rows and between columns. What is measured nearest to the patient counts."""
    return (
        _stated(frame, "PixelSpacing", "PixelMeasuresSequence")
        or _stated(frame, "ObjectPixelSpacingInCenterOfBeam", "ProjectionPixelCalibrationSequence")
        or _from_detector(frame)
        or _stated(frame, "ImagePlanePixelSpacing")
        or _from_ultrasound_regions(frame.header)
        or _stated(frame, "NominalScannedPixelSpacing")
    )


def slice_offsets(frames: Sequence[Any]) -> Numbers:
    """How far along the normal each frame of a file is from the first. Empty if not stated."""
    first, data = frames[0], frames[0].header
    step = next(iter(first.numbers("SpacingBetweenSlices", "PixelMeasuresSequence")), 0)
    in_volume = ("ImagePositionVolume", "PlanePositionVolumeSequence")  # 3-D ultrasound
    if first.numbers(*in_volume):
        places = tuple([frame.numbers(*in_volume)[2] for frame in frames])
    elif tags.has(data, "SliceVector"):
        places = tuple([number * step for number in tags.numbers(data, "SliceVector") if step])
    else:
        places = tags.numbers(data, "GridFrameOffsetVector")
        places = places or tags.numbers(data, "SliceLocationVector")
        if not places and step and may_be_slices(data):
            places = tuple([index * step for index in range(len(frames))])
    if places and len(places) != len(frames):
        raise ValueError(f"it has {len(frames)} frames, but places {len(places)}")
    return tuple([place - places[0] for place in places])


def may_be_slices(data: Any) -> bool:
    """False if a file says that its frames differ in something other than their place."""
    return _NOT_THROUGH_SPACE.isdisjoint(tags.values(data, "FrameIncrementPointer"))


def _stated(frame: Any, keyword: str, *groups: str) -> Numbers | None:
    """Devices write zeros for "unknown", and some write one value for both axes."""
    found = frame.numbers(keyword, *groups)
    return (found[0], found[-1]) if len(found) in (1, 2) and min(found) > 0 else None


def _from_detector(frame: Any) -> Numbers | None:
    spacing = _stated(frame, "ImagerPixelSpacing", "FramePixelDataPropertiesSequence")
    factor = frame.numbers("EstimatedRadiographicMagnificationFactor", "XRayGeometrySequence")
    if spacing is None or not factor or factor[0] <= 1:
        return spacing
    return spacing[0] / factor[0], spacing[1] / factor[0]


def _from_ultrasound_regions(data: Any) -> Numbers | None:
    """The regions that show anatomy must agree. Traces and spectra have other units."""
    found = set()
    for region in tags.items(data, "SequenceOfUltrasoundRegions"):
        units = {tags.integer(region, f"PhysicalUnits{axis}Direction") for axis in "YX"}
        steps = [abs(tags.number(region, f"PhysicalDelta{axis}") or 0) for axis in "YX"]
        is_picture = tags.integer(region, "RegionSpatialFormat", _TWO_DIMENSIONS) == _TWO_DIMENSIONS
        if is_picture and units == {_CENTIMETRES} and min(steps) > 0:
            found.add(tuple([round(10 * step, 9) for step in steps]))
    return found.pop() if len(found) == 1 else None
