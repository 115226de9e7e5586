"""Each attribute that states a spacing, and none where none is stated."""

import numpy as np
import pytest
from pydicom.tag import Tag

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom
from support.images import DATA, needs_scans


def region(x, y, units=3, form=1):
    return dicom.item(
        RegionSpatialFormat=form,
        PhysicalUnitsXDirection=units,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=x,
        PhysicalDeltaY=y,
    )


def shared(**groups):
    return {"SharedFunctionalGroupsSequence": groups}


@pytest.mark.parametrize(
    ("tags", "spacing"),
    [
        ({}, None),
        ({"PixelAspectRatio": [2, 1], "SliceThickness": 3}, None),
        ({"PixelSpacing": [0, 0]}, None),
        ({"PixelSpacing": ""}, None),
        ({"PixelSpacing": [1, 1]}, (1, 1)),
        ({"PixelSpacing": [0.07, 0.08]}, (0.07, 0.08)),
        ({"PixelSpacing": [0.07, 0.07], "ImagerPixelSpacing": [0.1, 0.1]}, (0.07, 0.07)),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.1, 0.2]}, (0.1, 0.2)),
        (
            {"ImagerPixelSpacing": [0.1, 0.2], "EstimatedRadiographicMagnificationFactor": 2},
            (0.05, 0.1),
        ),
        ({"NominalScannedPixelSpacing": [0.3, 0.4]}, (0.3, 0.4)),
        ({"ImagePlanePixelSpacing": [0.3, 0.4]}, (0.3, 0.4)),
        (shared(PixelMeasuresSequence={"PixelSpacing": [2, 3]}), (2, 3)),
        (shared(FramePixelDataPropertiesSequence={"ImagerPixelSpacing": [2, 3]}), (2, 3)),
        (
            shared(
                FramePixelDataPropertiesSequence={"ImagerPixelSpacing": [2, 3]},
                ProjectionPixelCalibrationSequence={"ObjectPixelSpacingInCenterOfBeam": [1, 1.5]},
            ),
            (1, 1.5),
        ),
        ({"SequenceOfUltrasoundRegions": [region(0.02, 0.03)]}, (0.3, 0.2)),
        ({"SequenceOfUltrasoundRegions": [region(9, 9, 4, 2), region(0.02, 0.03)]}, (0.3, 0.2)),
        ({"SequenceOfUltrasoundRegions": [region(0.01, 0.01), region(0.02, 0.03)]}, None),
    ],
)
def test_pixel_spacing(tmp_path, tags, spacing):
    image = lk.read(dicom.save(tmp_path / "a.dcm", np.ones((2, 3)), **tags))
    assert (image.spacing, image.geometry) == (spacing, None)


def test_positions_without_a_pixel_spacing_still_give_the_order(tmp_path):
    slices = [dicom.at(z, PixelSpacing=None) for z in (2, 0, 1)]
    image = lk.read(dicom.save_slices(tmp_path, slices))
    assert (image.array[:, 0, 0].tolist(), image.spacing) == ([0, 1, 2], None)


DETECTOR = {"ImagePositionPatient": [1, 2, 9], "ImageOrientationPatient": dicom.AXIAL}
IN_VOLUME = [
    dicom.item(PlanePositionVolumeSequence={"ImagePositionVolume": [0, 0, z]}) for z in (1, 3, 5)
]


@pytest.mark.parametrize(
    ("z", "tags", "order", "step", "origin"),
    [
        (9, {"GridFrameOffsetVector": [0, 2, 4]}, [0, 1, 2], 2, 9),
        (9, {"GridFrameOffsetVector": [9, 7, 5]}, [2, 1, 0], 2, 5),
        (9, {"SpacingBetweenSlices": 3}, [0, 1, 2], 3, 9),
        (None, {"SpacingBetweenSlices": 3}, [0, 1, 2], 3, None),
        (None, {"SliceLocationVector": [8, 4, 0]}, [0, 1, 2], 4, None),
        (None, {"PerFrameFunctionalGroupsSequence": IN_VOLUME}, [0, 1, 2], 2, None),
        (
            None,
            {
                "SliceVector": [1, 2, 3],
                "SpacingBetweenSlices": -3,
                "DetectorInformationSequence": DETECTOR,
            },
            [2, 1, 0],
            3,
            3,
        ),
    ],
)
def test_slice_spacing_of_older_multi_frame_files(tmp_path, z, tags, order, step, origin):
    frames = np.arange(3).repeat(8).reshape(3, 2, 4)
    image = lk.read(dicom.save(tmp_path / "a.dcm", frames, z, PixelSpacing=[0.5, 0.25], **tags))
    assert (image.array[:, 0, 0].tolist(), image.spacing) == (order, (step, 0.5, 0.25))
    assert (image.geometry and image.geometry.origin[2]) == origin


@pytest.mark.parametrize("z", [None, 4])
@pytest.mark.parametrize(
    "tags", [{}, {"FrameIncrementPointer": Tag("FrameTime"), "SpacingBetweenSlices": 3}]
)
def test_frames_that_are_not_known_to_be_slices_have_no_spacing_between(tmp_path, z, tags):
    path = dicom.save(tmp_path / "a.dcm", np.ones((3, 2, 4)), z, PixelSpacing=[1, 2], **tags)
    image = lk.read(path)
    assert (image.shape, image.spacing) == ((3, 2, 4), (1, 2))


def test_frames_that_share_one_stated_position_are_no_slices(tmp_path):
    groups = shared(
        PlanePositionSequence={"ImagePositionPatient": [1, 2, 3]},
        PixelMeasuresSequence={"PixelSpacing": [1, 2], "SpacingBetweenSlices": 3},
    )
    assert lk.read(dicom.save(tmp_path / "a", np.ones((3, 2, 4)), 0, **groups)).spacing == (1, 2)


def test_the_tiles_of_a_slide_are_no_slices(tmp_path):
    with pytest.raises(UnreadableFileError, match="microscope slide"):
        lk.read(dicom.save(tmp_path / "a", np.ones((3, 2, 4)), TotalPixelMatrixRows=6))


def test_frames_with_no_spacing_at_all_come_as_stored(tmp_path):
    frames = np.arange(24).reshape(3, 2, 4)
    image = lk.read(dicom.save(tmp_path / "a.dcm", frames))
    assert (image.tolist(), image.spacing) == (frames.tolist(), None)


def test_a_spacing_that_is_no_number_is_named(tmp_path):
    path = dicom.save(tmp_path / "a.dcm", [[1, 2]], 0)
    path.write_bytes(path.read_bytes().replace(b"0.25", b"0x25"))
    with pytest.raises(UnreadableFileError, match="PixelSpacing is not a number"):
        lk.read(path)


@needs_scans
def test_a_real_mammogram_that_states_none():
    assert lk.read(DATA / "dicom/mammogram/1-1.dcm").spacing is None
