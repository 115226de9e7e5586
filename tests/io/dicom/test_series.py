"""Order, place and checks, which a series and a multi-frame file share."""

import pickle
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom
from support.dicom import at
from support.images import DATA, needs_scans

TILTED = [1, 0, 0, 0, 0.906308, -0.422618]
CORONAL = [1, 0, 0, 0, 0, -1]


@pytest.fixture(params=[dicom.save_slices, dicom.save_enhanced], ids=["series", "enhanced"])
def read(request, tmp_path):
    return lambda slices: lk.read(request.param(tmp_path, slices))


def test_slices_come_in_geometric_order(read):
    image = read([at(4), at(0), at(6), at(2)])
    assert (image.array[:, 0, 0].tolist(), image.spacing) == ([0, 2, 4, 6], (2, 0.5, 0.25))
    assert image.geometry.origin == (1, 2, 0)


def test_each_slice_has_its_own_rescale(read):
    image = read([at(z, 100, RescaleSlope=z + 1, RescaleIntercept=0) for z in range(4)])
    assert image.array[:, 0, 0].tolist() == [100, 200, 300, 400]


def test_one_fractional_slope_makes_all_slices_floats(read):
    image = read([at(0, 3), at(1, 3, RescaleSlope=0.5, RescaleIntercept=-2)])
    assert image.array[:, 0, 0].tolist() == [3, -0.5]


@pytest.mark.parametrize(
    ("slices", "message"),
    [
        ([at(0), at(2), at(4), at(10)], r"missing.*gap between \D*[23].* is 6 mm.* 2 mm"),
        ([at(0), at(2), at(6)], "missing"),
        ([at(0), *(at(z, RescaleIntercept=-1024) for z in (1, 2))], "lacks the RescaleIntercept"),
        ([at(round(z + 0.04 * max(z - 12, 0), 2)) for z in range(25)], "unevenly"),
        ([at(0), at(2), at(2)], "missing or repeated: 2 share a position"),
        ([at(0), at(2, ImagePositionPatient=[3, 2, 2]), at(4), at(6)], "move aside"),
        ([at(0), at(0, ImagePositionPatient=[9, 2, 0])], "8 mm aside"),
        ([at(0, PixelSpacing=[1, 1]), at(2), at(4)], r"(IM0|frame 1 \S+ \S+) differs in spacing"),
        ([at(0), at(2, ImageOrientationPatient=TILTED), at(4), at(6)], "differs in orientation"),
        (
            [at(0, EchoTime=5), at(0, EchoTime=9), at(2, EchoTime=5), at(2, EchoTime=13)],
            "other echoes",
        ),
    ],
)
def test_what_is_no_volume_is_refused_with_the_cause(read, slices, message):
    with pytest.raises(UnreadableFileError, match=message):
        read(slices)


@pytest.mark.parametrize("count", [9, 40])
def test_rounded_positions_are_even(read, count, tmp_path):
    image = read([at(round(0.625 * z, 1)) for z in range(count)])
    assert image.spacing == pytest.approx((0.625, 0.5, 0.25), abs=1e-3)
    lk.write(tmp_path / "seg.dcm", image > 2)
    assert lk.dice(lk.read_mask(tmp_path / "seg.dcm", like=image), image > 2) == 1


@pytest.mark.parametrize(
    ("tag", "values", "cause"),
    [
        ("EchoTime", (10, 90), "echoes"),
        ("EchoNumbers", (1, 2), "echoes"),
        ("TemporalPositionIdentifier", (1, 2), "time points"),
        ("ImageType", (["ORIGINAL", "PRIMARY", "M"], ["ORIGINAL", "PRIMARY", "P"]), "kinds"),
        ("Units", ("BQML", "CNTS"), "units"),
        ("PatientID", ("a", "b"), "patients"),
    ],
)
def test_halves_of_two_volumes_are_not_one(tmp_path, tag, values, cause):
    slices = [at(z, **{tag: values[z // 2]}) for z in range(4)]
    with pytest.raises(UnreadableFileError, match=f"of different {cause}"):
        lk.read(dicom.save_slices(tmp_path, slices))


def test_slices_of_one_volume_may_differ_a_little(read):
    slices = [at(z, EchoTime=90 + z, TemporalPositionIdentifier=z + 1) for z in range(4)]
    assert read(slices).shape == (4, 3, 4)


def swapping_turns(**tags):
    """Two volumes, 1 and 2, whose times are in the other order at every second position."""
    return [
        at(
            z,
            volume,
            InstanceNumber=10 * volume + z,
            AcquisitionDate="20240101",
            AcquisitionTime=f"12000{(volume + z + 1) % 2}",
            **{name: values[volume - 1] for name, values in tags.items()},
        )
        for z in range(4)
        for volume in (1, 2)
    ]


@pytest.mark.parametrize(
    "tag", ["NominalPercentageOfCardiacPhase", "InversionTime", "FlipAngle", "ConvolutionKernel"]
)
def test_what_tells_volumes_apart_counts_before_their_times(tmp_path, tag):
    values = ("SOFT", "BONE") if tag == "ConvolutionKernel" else (10, 70)
    image = lk.read(dicom.save_slices(tmp_path, swapping_turns(**{tag: values})))
    assert image.array[:, :, 0, 0].tolist() == [[1] * 4, [2] * 4]


def test_times_that_contradict_the_numbers_are_refused(tmp_path):
    with pytest.raises(UnreadableFileError, match="give different volumes"):
        lk.read(dicom.save_slices(tmp_path, swapping_turns()))


def test_slice_locations_give_a_spacing_and_no_place(tmp_path):
    slices = [at(z, z + 9, ImagePositionPatient=None, SliceLocation=z) for z in (0, -3, 3)]
    image = lk.read(dicom.save_slices(tmp_path, slices))
    assert image.array[:, 0, 0].tolist() == [6, 9, 12]
    assert (image.spacing, image.geometry) == ((3, 0.5, 0.25), None)


@pytest.mark.parametrize("tag", ["EchoTime", "TemporalPositionIdentifier"])
def test_echoes_and_time_points_give_a_leading_axis(read, tag):
    slices = [at(z, 10 * n + z, **{tag: n}) for z in (2, 0, 4) for n in (12, 3)]
    image = read([slices[i] for i in (0, 1, 3, 2, 5, 4)])
    assert image.array[:, :, 0, 0].tolist() == [[30, 32, 34], [120, 122, 124]]
    assert image.spacing == image[1].spacing == (2, 0.5, 0.25)


def test_echoes_of_one_slice_are_no_volume(read):
    image = read([at(7, n, EchoTime=n) for n in (2, 1, 3)])
    assert (image.array[:, 0, 0].tolist(), image.spacing) == ([1, 2, 3], (0.5, 0.25))
    assert image[0].geometry.origin == (1, 2, 7)


def test_magnitude_and_phase_are_kept_apart(read):
    kinds = {1: ["ORIGINAL", "PRIMARY", "M"], 2: ["DERIVED", "PRIMARY", "P"]}
    image = read([at(z, n, ImageType=kinds[n]) for z, n in [(0, 1), (0, 2), (3, 2), (3, 1)]])
    assert image.array[:, :, 0, 0].tolist() == [[1, 1], [2, 2]]


def test_unlabelled_frames_of_one_file_come_as_stored(tmp_path):
    slices = [at(z, 10 * n + z) for n in (2, 1) for z in range(4)]
    image = lk.read(dicom.save_enhanced(tmp_path, slices))
    assert image.array[:, :, 0, 0].tolist() == [[20, 21, 22, 23], [10, 11, 12, 13]]


def test_time_runs_on_past_midnight(tmp_path):
    times = {1: ("20240101", "235959"), 2: ("20240102", "000004")}
    slices = [
        at(z, n, AcquisitionDate=times[n][0], AcquisitionTime=times[n][1])
        for n in (2, 1)
        for z in (0, 1)
    ]
    assert lk.read(dicom.save_slices(tmp_path, slices)).array[:, 0, 0, 0].tolist() == [1, 2]


def test_without_dates_the_numbers_give_the_order(tmp_path):
    times = {1: "235959", 2: "000004"}
    slices = [at(0, n, InstanceNumber=n, AcquisitionTime=times[n]) for n in (2, 1)]
    assert lk.read(dicom.save_slices(tmp_path, slices)).array[:, 0, 0].tolist() == [1, 2]


def test_diffusion_slices_that_are_numbered_out_of_turn(tmp_path):
    order = [(0, 0), (0, 900), (0, 0), (1, 900), (1, 0), (1, 0)]
    slices = [at(z, b + i, DiffusionBValue=b, InstanceNumber=i) for i, (z, b) in enumerate(order)]
    image = lk.read(dicom.save_slices(tmp_path, slices))
    assert image.array[:, :, 0, 0].tolist() == [[0, 4], [901, 903], [2, 5]]


def test_files_that_nothing_tells_apart_are_refused(tmp_path):
    with pytest.raises(UnreadableFileError, match="nothing says which"):
        lk.read(dicom.save_slices(tmp_path, [at(0), at(1), at(0), at(1)]))


def test_a_copy_of_a_file_is_no_second_slice(tmp_path):
    dicom.save_slices(tmp_path, [at(0), at(1), at(2)])
    shutil.copy(tmp_path / "IM1", tmp_path / "IM1 (copy)")
    assert lk.read(tmp_path).array[:, 0, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("tags", [{"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, {}])
def test_a_localizer_is_split_off(read, tags):
    scout = at(1, 99, ImageOrientationPatient=CORONAL, **tags)
    with pytest.warns(UserWarning, match=r"(IM0|frame 1 of enhanced.dcm) is a localizer"):
        image = read([scout, at(2), at(4), at(6)])
    assert image.array[:, 0, 0].tolist() == [2, 4, 6]


def test_a_tilted_gantry_keeps_each_voxel_in_its_place(read):
    image = read([at(z, 1, ImageOrientationPatient=TILTED) for z in (0, 5, 10, 15)])
    last = image.geometry.origin + image.geometry.steps() @ (3, 2, 3)
    assert_allclose(last, (1 + 0.75, 2 + 0.906308, 15 - 0.422618), atol=1e-5)
    volume = 48 * 0.5 * 0.25 * 5 * 0.906308
    assert_allclose([lk.regions(image)["size"][0], 48 * np.prod(image.spacing)], volume, rtol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_any_grid_in_any_order_comes_back(read, seed):
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(3, 3)))[0].T
    axes[2] = np.cross(axes[0], axes[1])
    spacing, origin = random.uniform(0.3, 4, 3).round(3), random.uniform(-200, 200, 3)
    step = spacing[0] * axes[2] + random.choice([0, 0.4]) * axes[1]
    values = random.integers(0, 4000, (random.integers(2, 4), random.integers(2, 6), 3, 4))
    plane = {
        "ImageOrientationPatient": axes[:2].ravel().round(7).tolist(),
        "PixelSpacing": spacing[1:].tolist(),
    }
    slices = [
        (
            values[echo, z],
            {"ImagePositionPatient": (origin + z * step).round(4).tolist(), "EchoTime": echo + 1}
            | plane,
        )
        for echo, z in np.ndindex(values.shape[:2])
    ]
    image = read([slices[i] for i in random.permutation(len(slices))])
    assert_array_equal(image.array, values)
    assert_allclose(image.spacing, spacing, atol=1e-3)
    assert_allclose(image.geometry.origin, origin, atol=1e-3)
    steps = np.column_stack([axes[0] * spacing[2], axes[1] * spacing[1], step])
    assert_allclose(image.geometry.steps(), steps, atol=1e-3)


def test_an_oblique_series_equals_itks(tmp_path):
    random = np.random.default_rng(0)
    tags = {"ImageOrientationPatient": [0.6, 0.8, 0, 0, 0, -1], "RescaleIntercept": -1024}
    slices = [
        (
            random.integers(0, 4000, (3, 4)),
            {"ImagePositionPatient": [8 * z, -6 * z, 3], "RescaleSlope": 1, **tags},
        )
        for z in (1, 3, 0, 2)
    ]
    image = lk.read(dicom.save_slices(tmp_path, slices))
    other = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path)))
    assert_array_equal(image.array, sitk.GetArrayFromImage(other), strict=True)
    assert_allclose(image.geometry.origin, other.GetOrigin())
    assert_allclose(image.geometry.spacing, other.GetSpacing())
    assert_allclose(image.geometry.direction, other.GetDirection(), atol=1e-9)


def test_multi_frame_files_of_one_series_are_one_scan(tmp_path):
    for time in (1, 2):
        slices = [at(z, time, TemporalPositionIdentifier=time) for z in (0, 1, 2)]
        dicom.save_enhanced(tmp_path, slices).rename(tmp_path / f"{3 - time}.dcm")
    assert lk.read(tmp_path).array[:, :, 0, 0].tolist() == [[1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_results_carry_no_patient_details(tmp_path, suffix):
    slices = [at(z, FrameOfReferenceUID="1.2.840.999") for z in (0, 1)]
    image = lk.read(dicom.save_slices(tmp_path / "series", slices))
    lk.write(tmp_path / f"out{suffix}", image.array, like=image)
    for written in ((tmp_path / f"out{suffix}").read_bytes(), pickle.dumps(image)):
        assert b"Jane" not in written
        assert b"1.2.840.999" not in written
    assert lk.read(tmp_path / f"out{suffix}").geometry.matches(image.geometry, image.shape)


def save_mosaic(path, tiles, towards, **tags):
    padded = np.zeros((9, 4, 6))
    padded[: len(tiles)] = tiles
    data = dicom.dataset(
        padded.reshape(3, 3, 4, 6).swapaxes(1, 2).reshape(12, 18),
        30,
        SOPClassUID=pydicom.uid.MRImageStorage,
        ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"],
        SpacingBetweenSlices=3,
        **tags,
    )
    if towards:
        header = dicom.siemens_header(
            NumberOfImagesInMosaic=(b"US", [len(tiles)]),
            SliceNormalVector=(b"FD", [0, 0, towards]),
            AcquisitionMatrixText=(b"SH", ["4*6"]),
        )
        data.private_block(0x0029, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    return dicom.saved(path, data)


@pytest.mark.filterwarnings("ignore:The DICOM readers")
@pytest.mark.parametrize("towards", [1, -1])
def test_a_mosaic_equals_nibabels(tmp_path, towards):
    from nibabel.nicom.dicomwrappers import wrapper_from_file

    tiles = np.random.default_rng(0).integers(0, 999, (7, 4, 6))
    path = save_mosaic(tmp_path / "a.dcm", tiles, towards)
    image, other = lk.read(path), wrapper_from_file(path)
    assert_array_equal(image.array, tiles[::towards])
    place = lk.Geometry.from_steps(other.affine[:3, 3], other.affine[:3, [1, 0, 2]])
    assert (image == lk.Image(other.get_data().transpose(2, 0, 1), geometry=place)).all()


def test_mosaics_are_time_points(tmp_path):
    for time in (1, 2):
        save_mosaic(tmp_path / f"{3 - time}", np.full((5, 4, 6), time), 1, AcquisitionNumber=time)
    image = lk.read(tmp_path)
    assert (image.shape, image.array[:, 0, 0, 0].tolist()) == ((2, 5, 4, 6), [1, 2])


def test_a_mosaic_of_united_imaging(tmp_path):
    tiles = np.random.default_rng(0).integers(0, 999, (6, 4, 5))
    picture = tiles.reshape(2, 3, 4, 5).swapaxes(1, 2).reshape(8, 15)
    data = dicom.dataset(picture, 0, ImageType=["ORIGINAL", "PRIMARY", "M", "VFRAME"])
    places = [dicom.item(ImagePositionPatient=[7, 8, -2 * z]) for z in range(5)]
    data.private_block(0x0065, "Image Private Header", create=True).add_new(0x51, "SQ", places)
    image = lk.read(dicom.saved(tmp_path / "a.dcm", data))
    assert_array_equal(image.array, tiles[4::-1])
    assert (image.geometry.origin, image.spacing) == ((7, 8, -8), (2, 0.5, 0.25))


def test_a_mosaic_without_its_private_header_is_no_picture(tmp_path):
    with pytest.raises(UnreadableFileError, match="mosaic without the private header"):
        lk.read(save_mosaic(tmp_path / "a.dcm", np.ones((5, 4, 6)), None))


@needs_scans
@pytest.mark.parametrize(
    ("series", "nifti"),
    [
        ("dicom/mr_series/dicom/image", "dicom/mr_series/nifti/image/image.nii.gz"),
        ("formats/mosaic", "formats/mosaic/expected.nii.gz"),
    ],
)
def test_a_real_series_equals_its_nifti(series, nifti):
    image, expected = lk.read(DATA / series), lk.read(DATA / nifti)
    assert image.shape == expected.shape
    assert (abs(image - expected.astype(float)) < 1e-3).all()  # the two pair by place
