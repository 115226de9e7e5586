"""Writes DICOM scans, and structure sets and segmentations that refer to them."""

import highdicom
import numpy as np
import pydicom
from pydicom import uid

import lesionkit as lk

STUDY, FRAME = "1.2.3.4", "1.2.3.5"
AXIAL = lk.Geometry((-11.3, -9.1, 20), (0.8, 1.1, 2), np.eye(3))
_TURN = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
GEOMETRIES = {
    "axial": AXIAL,
    "oblique": lk.Geometry(AXIAL.origin, AXIAL.spacing, _TURN),
    "sagittal": lk.Geometry(AXIAL.origin, AXIAL.spacing, [[0, 0, -1], [1, 0, 0], [0, -1, 0]]),
    "tilted": lk.Geometry.from_steps(
        AXIAL.origin, np.array([[0.8, 0, 0], [0, 1.056, 0], [0, -0.308, 2]])
    ),
}
SHAPE = (7, 21, 27)
ALL_TYPE_2 = {
    "PatientID": "7", "PatientName": "Doe^Jane", "PatientBirthDate": "", "PatientSex": "F",
    "AccessionNumber": "", "StudyID": "1", "StudyDate": "20200101", "StudyTime": "120000",
}  # fmt: skip


def item(**attributes):
    data = pydicom.Dataset()
    data.update(attributes)
    return data


def decimals(numbers):
    return [f"{number:.6f}" for number in np.ravel(numbers)]


def instance(sop_class, **attributes):
    """An attribute that is None is left out."""
    stated = {
        "SOPClassUID": sop_class,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": STUDY,
        "SeriesInstanceUID": uid.generate_uid(),
        "FrameOfReferenceUID": FRAME,
        "Modality": "CT",
    }
    stated |= ALL_TYPE_2 | attributes
    data = item(**{key: value for key, value in stated.items() if value is not None})
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return data


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def image(pixels, sop_class=uid.CTImageStorage, **attributes):
    data = instance(sop_class, **attributes)
    data.set_pixel_data(np.asarray(pixels, np.uint16), "MONOCHROME2", 16)
    return data


def series(folder, geometry=AXIAL, shape=SHAPE, seed=0, **attributes):
    """The datasets of a scan that is saved in `folder`, from its first slice to its last."""
    steps = geometry.steps()
    lengths = np.linalg.norm(steps, axis=0)
    stated = {
        "SeriesInstanceUID": uid.generate_uid(),
        "ImageOrientationPatient": decimals((steps / lengths).T[:2]),
        "PixelSpacing": decimals(lengths[1::-1]),
        "SliceThickness": 2,
    } | attributes
    slices = []
    for index, pixels in enumerate(np.random.default_rng(seed).integers(0, 900, shape)):
        position = decimals(place(geometry, [[index, 0, 0]]))
        slices.append(image(pixels, ImagePositionPatient=position, **stated))
        saved(folder / f"{seed}-{shape[0] - index:03}.dcm", slices[-1])
    return slices


def mammogram(path, shape=(21, 27), **attributes):
    pixels = np.random.default_rng(0).integers(0, 900, shape)
    stated = {"FrameOfReferenceUID": None, "Modality": "MG", "ImagerPixelSpacing": [0.07, 0.07]}
    data = image(
        pixels, uid.DigitalMammographyXRayImageStorageForPresentation, **stated | attributes
    )
    saved(path, data)
    return data


def blank(geometry=AXIAL, shape=SHAPE):
    return lk.Image(np.zeros(shape, np.int16), geometry=geometry)


def place(geometry, indices):
    """Rows of slice, row and column, as rows of x, y and z."""
    return np.asarray(indices, float)[:, ::-1] @ geometry.steps().T + geometry.origin


def centres(scan):
    return place(scan.geometry, np.indices(scan.shape).reshape(3, -1).T).reshape(*scan.shape, 3)


def on_slice(geometry, index, polygon):
    return place(geometry, [(index, row, column) for row, column in polygon])


def box(top, left, bottom, right):
    """The polygon around the pixels [top:bottom, left:right]."""
    return np.array([(top, left), (top, right), (bottom, right), (bottom, left)]) - 0.5


def rtstruct(path, structures, kind="CLOSED_PLANAR", drawn_on=(), numbers=None, frame=FRAME):
    """`structures` pairs each name with contours: points, or a kind and points."""
    structures = list(structures.items() if isinstance(structures, dict) else structures)
    data = instance(uid.RTStructureSetStorage, SpecificCharacterSet="ISO_IR 192")
    data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    data.StructureSetROISequence, data.ROIContourSequence = [], []
    numbers = numbers or range(1, len(structures) + 1)
    for number, (name, contours) in zip(numbers, structures, strict=True):
        data.StructureSetROISequence.append(
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        )
        pairs = [each if isinstance(each, tuple) else (kind, each) for each in contours]
        items = [item(ContourGeometricType=k, ContourData=decimals(points)) for k, points in pairs]
        data.ROIContourSequence.insert(0, item(ReferencedROINumber=number, ContourSequence=items))
    if drawn_on:
        images = [item(ReferencedSOPInstanceUID=each.SOPInstanceUID) for each in drawn_on]
        own = item(SeriesInstanceUID=drawn_on[0].SeriesInstanceUID, ContourImageSequence=images)
        study = item(RTReferencedSeriesSequence=[own])
        data.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    return saved(path, data)


def segmentation(sources, pixels, names, kind="BINARY", **options):
    """As highdicom makes it. `names` is by segment number."""
    tissue = highdicom.sr.CodedConcept("85756007", "SCT", "Tissue")
    described = [
        highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL")
        for number, name in names.items()
    ]
    return highdicom.seg.Segmentation(
        sources, pixels, kind, described, uid.generate_uid(), 2, uid.generate_uid(), 1,
        "maker", "model", "1", "1", **options,
    )  # fmt: skip


def blobs(shape=SHAPE):
    """Labels 1, 2 and 3, with no symmetry and with empty slices between them."""
    labels = np.zeros(shape, np.uint8)
    labels[1:3, 2:9, 3:12], labels[2, 12:19, 9:26], labels[5, 4:7, 15:20] = 1, 2, 3
    labels[1, 2, 3] = 0
    return labels
