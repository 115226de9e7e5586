"""A mask as a binary DICOM SEG that refers to the scan's own files."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit._version import __version__
from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io.contours import layers
from lesionkit.io.contours.patches import EMPTY, Patch
from lesionkit.io.contours.seg import MANUFACTURER
from lesionkit.io.contours.seg_sources import on_its_source
from lesionkit.io.contours.segments import Segment
from lesionkit.io.contours.sources import instance_of
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame, normal_of
from lesionkit.io.dicom.tags import pydicom
from lesionkit.io.files import replacing

highdicom = require("highdicom", "io")

_TISSUE = ("85756007", "SCT", "Tissue")
_SEGMENTATION = ("113076", "DCM", "Segmentation")
_SOURCE_IMAGE = ("121322", "DCM", "Source Image for Image Processing Operation")
_MOST_SEGMENTS, _LABEL_BYTES, _DESCRIPTION_BYTES = 2**16 - 1, 64, 1024
#: A SEG must have these, though they may be empty.
_MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID",
    "StudyDate", "StudyTime", "ReferringPhysicianName",
)  # fmt: skip
_PATIENT_AND_STUDY_GROUPS = (0x0008, 0x0010, 0x0012, 0x0020, 0x0032, 0x0038)


def write(path: Path, mask: Image, like: Any, names: Mapping[int, str]) -> None:
    mask, slices = on_its_source(path, mask, like)
    drawing = layers.taken_apart(mask, names)
    patches = drawing.patches or {Segment(1): EMPTY}
    if len(patches) > _MOST_SEGMENTS:
        raise ValueError(f"a SEG holds at most {_MOST_SEGMENTS:,} segments, not {len(patches):,}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"(py|high)dicom\.|lesionkit\.io\.contours\.")
        data = _without_frames(slices[0].header.data, list(patches))
        data.SegmentsOverlap = "YES" if layers.overlap(list(patches.values())) else "NO"
        _refer_to(data, slices)
        _add_frames(data, list(patches.values()), slices)
        with replacing(path) as temporary:
            data.save_as(temporary, enforce_file_format=True)


def _without_frames(source: Any, segments: Sequence[Segment]) -> Any:
    """highdicom gives the patient, the study, the series and the segments.

    It is shown one small slice in place of the scan. With the scan itself it would need a whole
    volume for each segment, and would refuse mosaics and slices whose orientations differ by
    rounding.
    """
    stand_in = _stand_in(source)
    # These are copied as they are. highdicom would refuse one that is missing or oddly written.
    as_stated = [stand_in[keyword] for keyword in _MAY_BE_EMPTY if keyword in stand_in]
    for keyword in _MAY_BE_EMPTY:
        stand_in.pop(keyword, None)
        setattr(stand_in, keyword, None)
    data = highdicom.seg.Segmentation(
        source_images=[stand_in],
        pixel_array=np.ones((1, 8, 8), np.uint8),
        segmentation_type="BINARY",
        segment_descriptions=[_description(n, each) for n, each in enumerate(segments, start=1)],
        series_instance_uid=highdicom.UID(),
        series_number=1000 + max(tags.integer(source, "SeriesNumber"), 0) % 10**6,
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer=MANUFACTURER,
        manufacturer_model_name=MANUFACTURER,
        software_versions=__version__,
        device_serial_number="0",
        content_label="SEGMENTATION",
        series_description="Segmentation",
    )
    data.update({element.tag: element for element in as_stated})
    data.SpecificCharacterSet = "ISO_IR 192"
    if not tags.code(source, "FrameOfReferenceUID"):
        del data.FrameOfReferenceUID, data.PositionReferenceIndicator
    return data


def _stand_in(source: Any) -> Any:
    """A slice with the patient and study of `source`, and its text decoded."""
    data = pydicom.Dataset()
    for tag in sorted(source.keys()):
        if tag.group in _PATIENT_AND_STUDY_GROUPS:
            data.add(copy.deepcopy(source[tag]))
    for element in data.iterall():
        if element.VR == "PN" and not element.is_empty:  # a name keeps its bytes beside its text
            names = element.value if element.VM > 1 else [element.value]
            element.value = "\\".join(map(str, names))
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
        setattr(data, keyword, data.get(keyword) or highdicom.UID())
    data.SpecificCharacterSet, data.Modality = "ISO_IR 192", "CT"
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.CTImageStorage, highdicom.UID()
    data.ImagePositionPatient, data.ImageOrientationPatient = [0, 0, 0], [1, 0, 0, 0, 1, 0]
    data.Rows, data.Columns, data.PixelSpacing, data.SliceThickness = 8, 8, [1, 1], 1
    return data


def _description(number: int, segment: Segment) -> Any:
    whole = f"Label {segment.label}" + (f": {segment.name}" if segment.name else "")
    if len(whole.encode()) > _DESCRIPTION_BYTES:
        raise ValueError(f"the name of label {segment.label} is too long for a SEG")
    short = (segment.name or whole).replace("\\", "/").encode()[:_LABEL_BYTES]
    tissue = highdicom.sr.CodedConcept(*_TISSUE)
    item = highdicom.seg.SegmentDescription(
        number, short.decode(errors="ignore").strip(), tissue, tissue, algorithm_type="MANUAL"
    )
    # The standard has no "unknown". This one claims neither a hand nor a program alone.
    item.SegmentAlgorithmType, item.SegmentAlgorithmName = "SEMIAUTOMATIC", "Unspecified"
    item.SegmentDescription = whole
    return item


def _refer_to(data: Any, slices: Sequence[Frame]) -> None:
    files = {frame.header: frame for frame in slices}.values()
    for frame in files:
        if not (instance_of(frame) and frame.header.sop_class):
            raise ValueError(
                f"{frame.header.path.name} has no UID by which a SEG could refer to it"
            )
    data.SourceImageSequence = [_reference(frame) for frame in files]
    data.ReferencedSeriesSequence[0].ReferencedInstanceSequence = [*map(_reference, files)]
    if any(tags.code(frame.header, "LossyImageCompression") == "01" for frame in files):
        data.LossyImageCompression = "01"


def _add_frames(data: Any, patches: Sequence[Patch], slices: Sequence[Frame]) -> None:
    """The first segment has a frame on every slice, so that the file has the scan's grid."""
    frames = [
        (number, index)
        for number, patch in enumerate(patches, start=1)
        for index in (range(len(slices)) if number == 1 else patch.slices() or [0])
    ]
    is_placed = slices[0].is_placed
    if not is_placed:
        del data.DimensionIndexSequence[1:]
    data.pop("DimensionOrganizationType", None)
    _add_shared_groups(data, slices)
    of_slice = [_slice_groups(frame) for frame in slices]
    data.PerFrameFunctionalGroupsSequence = [
        _item(
            FrameContentSequence=[_item(DimensionIndexValues=[number, index + 1][: 1 + is_placed])],
            SegmentIdentificationSequence=[_item(ReferencedSegmentNumber=number)],
            **of_slice[index],
        )
        for number, index in frames
    ]
    (data.Rows, data.Columns), data.NumberOfFrames = slices[0].shape, len(frames)

    def pictures() -> Iterator[Array]:
        for number, index in frames:
            picture = np.zeros(slices[0].shape, np.uint8)
            patches[number - 1].paint_slice(index, picture, 1)
            yield picture

    data.PixelData = _packed(pictures())


def _add_shared_groups(data: Any, slices: Sequence[Frame]) -> None:
    first, shared = slices[0], pydicom.Dataset()
    data.SharedFunctionalGroupsSequence = [shared]
    if not (first.orientation and first.position and slices[-1].position):
        data.PatientOrientation = first.header.data.get("PatientOrientation")
        if first.spacing:  # highdicom opens no pixel measures that lack a thickness
            data.PixelSpacing = _decimals(first.spacing)
        return
    shared.PlaneOrientationSequence = [_item(ImageOrientationPatient=_decimals(first.orientation))]
    extent = np.subtract(slices[-1].position, first.position) @ normal_of(first.orientation)
    step = extent / max(len(slices) - 1, 1)
    thickness = abs(next(iter(first.numbers("SliceThickness", "PixelMeasuresSequence")), 0)) or step
    measures = _item(
        PixelSpacing=_decimals(first.spacing) if first.spacing else None,
        SliceThickness=_decimals([thickness]) if thickness else None,
    )
    if step:
        measures.SpacingBetweenSlices = _decimals([step])
    shared.PixelMeasuresSequence = [measures]


def _slice_groups(frame: Frame) -> dict[str, Any]:
    image = _reference(frame)
    if frame.header.frame_count > 1:
        image.ReferencedFrameNumber = frame.index + 1
    image.SpatialLocationsPreserved = "YES" if frame.corner is None else "NO"
    image.PurposeOfReferenceCodeSequence = [highdicom.sr.CodedConcept(*_SOURCE_IMAGE)]
    derivation = _item(
        DerivationCodeSequence=[highdicom.sr.CodedConcept(*_SEGMENTATION)],
        SourceImageSequence=[image],
    )
    groups = {"DerivationImageSequence": [derivation]}
    if frame.is_placed and frame.position:
        groups["PlanePositionSequence"] = [_item(ImagePositionPatient=_decimals(frame.position))]
    return groups


def _packed(pictures: Iterator[Array]) -> bytes:
    """Frames follow each other bit by bit, so one may begin inside a byte."""
    parts, left = [], np.zeros(0, np.uint8)
    for picture in pictures:
        bits = np.concatenate([left, picture.ravel()])
        whole, left = np.split(bits, [len(bits) // 8 * 8])
        parts.append(np.packbits(whole, bitorder="little").tobytes())
    return b"".join([*parts, np.packbits(left, bitorder="little").tobytes()])


def _reference(frame: Frame) -> Any:
    return _item(
        ReferencedSOPClassUID=frame.header.sop_class, ReferencedSOPInstanceUID=instance_of(frame)
    )


def _item(**attributes: Any) -> Any:
    item = pydicom.Dataset()
    item.update(attributes)
    return item


def _decimals(numbers: Sequence[float]) -> list[str]:
    return [pydicom.valuerep.format_number_as_ds(float(number)) for number in numbers]
