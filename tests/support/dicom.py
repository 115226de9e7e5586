"""Writes small DICOM files. A dict among the tags stands for a sequence of one item."""

import struct

import numpy as np
import pydicom
from pydicom.uid import CTImageStorage, EnhancedMRImageStorage, ExplicitVRLittleEndian, generate_uid

PATIENT = "Doe^Jane"
AXIAL = [1, 0, 0, 0, 1, 0]


def item(**tags):
    return with_tags(pydicom.Dataset(), tags)


def with_tags(data, tags):
    """None removes a tag."""
    for name, value in tags.items():
        if value is None:
            data.pop(name, None)
        else:
            setattr(data, name, [item(**value)] if isinstance(value, dict) else value)
    return data


def dataset(pixels, z=None, series="1.2.3", dtype=np.uint16, **tags):
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID = CTImageStorage, generate_uid()
    data.SeriesInstanceUID, data.PatientName, data.InstanceNumber = series, PATIENT, 1
    pixels = np.asarray(pixels, dtype)
    photometric = "RGB" if tags.get("SamplesPerPixel") == 3 else "MONOCHROME2"
    data.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    if z is not None:
        data.ImagePositionPatient, data.ImageOrientationPatient = [1, 2, z], AXIAL
        data.PixelSpacing, data.SliceThickness = [0.5, 0.25], 5
    return with_tags(data, tags)


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def save(path, pixels, z=None, **tags):
    return saved(path, dataset(pixels, z, **tags))


#: The functional group that holds each attribute in an enhanced file.
_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "EffectiveEchoTime": "MREchoSequence",
    "TemporalPositionIndex": "FrameContentSequence",
    "FrameType": "MRImageFrameTypeSequence",
}
_ENHANCED_NAMES = {
    "EchoTime": "EffectiveEchoTime",
    "TemporalPositionIdentifier": "TemporalPositionIndex",
    "ImageType": "FrameType",
}


def save_slices(folder, slices):
    """`slices` are pairs of pixels and tags. Returns what to read."""
    for i, (pixels, tags) in enumerate(slices):
        save(folder / f"IM{i}", pixels, 0, **tags)
    return folder


def save_enhanced(folder, slices):
    """The same as one multi-frame file."""
    frames = []
    for _, tags in slices:
        groups = {}
        for name, value in tags.items():
            name = _ENHANCED_NAMES.get(name, name)
            groups.setdefault(_GROUPS[name], {})[name] = value
        frames.append(item(**groups))
    shared = {
        "PlaneOrientationSequence": {"ImageOrientationPatient": AXIAL},
        "PixelMeasuresSequence": {"PixelSpacing": [0.5, 0.25], "SliceThickness": 5},
    }
    return save(
        folder / "enhanced.dcm",
        [pixels for pixels, _ in slices],
        SOPClassUID=EnhancedMRImageStorage,
        SharedFunctionalGroupsSequence=shared,
        PerFrameFunctionalGroupsSequence=frames,
    )


def at(z, value=None, **tags):
    """A slice for `save_slices`, filled with `value` or else with its position."""
    pixels = np.full((3, 4), z if value is None else value)
    return pixels, {"ImagePositionPatient": [1, 2, z], **tags}


def siemens_header(**fields):
    """The private "CSA" header of a Siemens image. Each field is a VR and a list of values."""
    packed = b"SV10\x04\x03\x02\x01" + struct.pack("<2I", len(fields), 77)
    for name, (vr, values) in fields.items():
        packed += struct.pack("<64si4s3i", name.encode(), len(values), vr, 0, len(values), 77)
        for value in values:
            text = str(value).encode().ljust(12, b"\0")
            packed += struct.pack("<4i", len(text), len(text), 77, len(text)) + text
    return packed
