import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk
import tifffile

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.images import blobs

RAMP = np.arange(600, dtype=np.uint16).reshape(20, 30)
VOLUME = RAMP.reshape(5, 10, 12)
MASK = blobs((40, 50))
#: As a program other than tifffile writes.
PLAIN = {"metadata": None, "software": False}


@pytest.fixture
def read(tmp_path):
    def through_a_file(array, **options):
        tifffile.imwrite(tmp_path / "a.tif", array, **options)
        return lk.read(tmp_path / "a.tif")

    return through_a_file


@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">", "bigtiff": True},
        {"tile": (16, 16), **PLAIN},
        *({"compression": name} for name in ("lzma", "lzw", "zstd", "packbits", "jpeg2000")),
        {"compression": "zlib", "predictor": True, "rowsperstrip": 3},
    ],
    ids=str,
)
def test_values_are_as_stored(read, options):
    np.testing.assert_array_equal(read(RAMP, **options).array, RAMP, strict=True)


def test_alpha_is_left_behind_and_other_samples_are_channels(read):
    samples = np.dstack([RAMP, ~RAMP])
    options = {"photometric": "minisblack", "planarconfig": "contig"}
    np.testing.assert_array_equal(read(samples, extrasamples=[2], **options).array, RAMP)
    np.testing.assert_array_equal(read(samples, extrasamples=[0], **options).array, [RAMP, ~RAMP])


def test_a_bool_mask_is_the_same_from_either_kind_of_writer(read):
    np.testing.assert_array_equal(read(MASK).array, MASK)
    np.testing.assert_array_equal(read(~MASK, photometric="miniswhite", **PLAIN).array, MASK)
    np.testing.assert_array_equal(read(MASK, photometric="minisblack", **PLAIN).array, MASK)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_white_is_bright_whatever_is_stored(read, dtype):
    image = RAMP.astype(dtype)
    np.testing.assert_array_equal(read(~image, photometric="miniswhite").array, image)


@pytest.mark.parametrize(("kind", "stored"), [("minisblack", RAMP), ("miniswhite", 4095 - RAMP)])
def test_twelve_bits(tmp_path, kind, stored):
    strip = np.packbits(stored[..., None] >> np.arange(12)[::-1] & 1).tobytes()
    tifffile.imwrite(tmp_path / "a.tif", RAMP, photometric=kind)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        tags = file.pages.first.tags
        tags["BitsPerSample"].overwrite(12)
        tags["StripByteCounts"].overwrite(len(strip))
        file.filehandle.seek(file.pages.first.dataoffsets[0])
        file.filehandle.write(strip)
    np.testing.assert_array_equal(lk.read(tmp_path / "a.tif").array, RAMP, strict=True)


def test_palette_labels(tmp_path, read):
    labels, colors = (RAMP % 3).astype(np.uint8), np.zeros((3, 256), np.uint16)
    colors[0, 1] = colors[1, 2] = 65535
    assert read(labels, colormap=colors).array[0, 2].tolist() == [0, 255, 0]
    np.testing.assert_array_equal(lk.read_mask(tmp_path / "a.tif").array, labels)
    np.testing.assert_array_equal(read(labels, colormap=colors, imagej=True).array, labels)


def test_each_page_has_its_own_palette(tmp_path):
    pages = [PIL.Image.new("P", (3, 2), color) for color in [(9, 0, 0), (0, 7, 0)]]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    assert lk.read(tmp_path / "a.tif").array[:, 0, 0].tolist() == [[9, 0, 0], [0, 7, 0]]


def test_colour_in_separate_planes(read):
    image = read(VOLUME[:3], photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(image.array, np.moveaxis(VOLUME[:3], 0, -1))
    assert image.color


@pytest.mark.parametrize("mode", ["CMYK", "YCbCr"])
def test_other_colour_spaces_give_rgb(tmp_path, mode):
    picture = PIL.Image.new("RGB", (30, 20), (200, 100, 50))
    picture.convert(mode).save(tmp_path / "a.tif", compression="tiff_lzw")
    np.testing.assert_allclose(lk.read(tmp_path / "a.tif").array.astype(int), picture, atol=2)


@pytest.mark.parametrize("shape", [(20, 30, 1), (1, 20, 30), (5, 1, 10, 12), (5, 10, 12, 1)])
def test_an_axis_of_length_1_is_dropped(read, shape):
    image = read(RAMP.reshape(shape), photometric="minisblack")
    np.testing.assert_array_equal(image.array, RAMP.reshape(shape).squeeze())


@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_written_one_by_one_are_a_volume_without_thumbnails(tmp_path, metadata):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RAMP[:3, :4], subfiletype=1, metadata=metadata)
        for index, plane in enumerate(VOLUME):
            file.write(plane, compression=[None, "zlib"][index % 2], metadata=metadata)
    np.testing.assert_array_equal(lk.read(tmp_path / "a.tif").array, VOLUME)


def test_a_pyramid_gives_its_largest_level(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RAMP, subifds=1)
        file.write(RAMP[::2, ::2], subfiletype=1)
    np.testing.assert_array_equal(lk.read(tmp_path / "a.tif").array, RAMP)


@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_of_different_sizes_are_refused(tmp_path, metadata):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for index in range(12):
            file.write(RAMP[:7] if index == 4 else RAMP, metadata=metadata)
    with pytest.raises(UnreadableFileError, match="differ in size"):
        lk.read(tmp_path / "a.tif")


@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_stack_has_its_channels_first(read, truncate):
    stack, metadata = np.stack([VOLUME, VOLUME + 1], axis=1), {"spacing": 3, "unit": "micron"}
    image = read(stack, imagej=True, resolution=(2, 4), metadata=metadata, truncate=truncate)
    np.testing.assert_array_equal(image.array, [VOLUME, VOLUME + 1])
    assert image.spacing == pytest.approx((0.003, 0.00025, 0.0005))


def test_an_ome_time_series_is_no_volume(read):
    sizes = {"PhysicalSizeX": 2, "PhysicalSizeY": 3, "PhysicalSizeYUnit": "mm"}
    image = read(VOLUME, ome=True, metadata={"axes": "TYX", **sizes})
    np.testing.assert_array_equal(image.array, VOLUME)
    assert (image.spacing, image.geometry) == (pytest.approx((3, 0.002)), None)


@pytest.mark.parametrize(
    ("resolution", "unit", "spacing"),
    [
        ((100, 50), "centimeter", (0.2, 0.1)),
        ((254, 508), "inch", (0.05, 0.1)),
        ((100, 50), "none", None),
        ((0, 0), "centimeter", None),
        ((28.35, 28.35), "centimeter", None),
        *(((dots, dots), "inch", None) for dots in (1, 72, 96, 300)),
    ],
)
def test_a_resolution_counts_if_it_is_a_measurement(read, resolution, unit, spacing):
    options = {"resolution": resolution, "resolutionunit": unit.upper()}
    assert read(RAMP, **options).spacing == (spacing and pytest.approx(spacing))
    turned = read(RAMP, extratags=[(274, "H", 1, 6)], **options)
    assert turned.spacing == (spacing and pytest.approx(spacing[::-1]))
    assert read(VOLUME, **options).spacing is None


@pytest.mark.parametrize("array", [RAMP, VOLUME])
def test_a_spacing_is_written(tmp_path, array):
    spacing = (2.5, 0.3, 25.4 / 300)[-array.ndim :]
    lk.write(tmp_path / "a.tif", lk.Image(array, spacing))
    assert lk.read(tmp_path / "a.tif").spacing == spacing
    assert sitk.ReadImage(tmp_path / "a.tif").GetSpacing()[:2] == pytest.approx(spacing[:-3:-1])


@pytest.mark.parametrize(
    "options",
    [PLAIN, {}, {"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "lzw"}],
    ids=str,
)
def test_a_file_cut_anywhere_is_refused_or_whole(tmp_path, options, caplog):
    tifffile.imwrite(tmp_path / "a.tif", VOLUME, **options)
    data = (tmp_path / "a.tif").read_bytes()
    for length in range(5, len(data), 37):
        (tmp_path / "a.tif").write_bytes(data[:length])
        try:
            np.testing.assert_array_equal(lk.read(tmp_path / "a.tif").array, VOLUME)
        except UnreadableFileError as error:
            assert "truncated" in str(error).split(": ", 1)[1]
    assert caplog.text == ""
