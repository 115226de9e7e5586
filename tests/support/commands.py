"""Runs the command in this process, and writes the scans and contours that it reads."""

import numpy as np
from click.testing import CliRunner
from pydicom.uid import RTStructureSetStorage

from lesionkit.cli.app import app
from support import dicom

#: Text that only a DICOM SEG may repeat.
DETAILS = {
    "PatientID": "MRN-8841",
    "PatientBirthDate": "19570311",
    "AccessionNumber": "ACC-5512",
    "StudyInstanceUID": "1.2.826.77.1",
    "FrameOfReferenceUID": "1.2.826.77.2",
    "SeriesDescription": "Ward 9 follow-up",
}
SERIES = "1.2.826.77.3"


def lesionkit(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def save_series(folder, volume, series=SERIES, prefix="IM", **tags):
    """Its voxels are (2, 0.5, 0.25) mm, and the first lies at (1, 2, 0)."""
    for index, pixels in enumerate(volume):
        path = folder / f"{prefix}{index}"
        dicom.save(path, pixels, 2 * index, series=series, Modality="CT", **DETAILS, **tags)
    return folder


def save_boxes_as_rtstruct(path, boxes):
    """`boxes` maps names to slices of the grid of `save_series`."""
    frame = DETAILS["FrameOfReferenceUID"]
    data = dicom.dataset(np.zeros((2, 2)), series="1.2.826.77.4", PixelData=None, **DETAILS)
    data.SOPClassUID, data.Modality = RTStructureSetStorage, "RTSTRUCT"
    data.StructureSetROISequence = [
        dicom.item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        for number, name in enumerate(boxes, 1)
    ]
    data.ROIContourSequence = [
        dicom.item(ReferencedROINumber=number, ContourSequence=_outlines(*box))
        for number, box in enumerate(boxes.values(), 1)
    ]
    return dicom.saved(path, data)


def _outlines(slices, rows, columns):
    left, right = (1 + 0.25 * (edge - 0.5) for edge in (columns.start, columns.stop))
    top, bottom = (2 + 0.5 * (edge - 0.5) for edge in (rows.start, rows.stop))
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return [
        dicom.item(
            ContourGeometricType="CLOSED_PLANAR",
            NumberOfContourPoints=4,
            ContourData=[value for corner in corners for value in (*corner, 2 * index)],
        )
        for index in range(slices.start, slices.stop)
    ]
