"""Pictures as other programs save them."""

import numpy as np
import PIL.Image
import pytest
import tifffile

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.images import blobs, scene

MASK = blobs((40, 50))


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((3, 9, 8), {"photometric": "rgb", "planarconfig": "separate"}, "separate planes"),
        ((5, 9, 8), {"imagej": True, "truncate": True}, "not one page for each slice"),
        ((5, 2, 9, 8), {"imagej": True}, "not one page for each slice"),
    ],
)
def test_a_tiff_that_would_be_misread_is_refused(tmp_path, shape, options, message):
    tifffile.imwrite(tmp_path / "a.tif", np.ones(shape, np.uint16), **options)
    with pytest.raises(UnreadableFileError, match=message):
        lk.read(tmp_path / "a.tif")


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_white_is_bright_whatever_the_tiff_stores(tmp_path, dtype):
    image = scene((9, 8), dtype)
    tifffile.imwrite(tmp_path / "a.tif", ~image, photometric="miniswhite")
    np.testing.assert_array_equal(lk.read(tmp_path / "a.tif").array, image)


def test_a_jpeg_mask_loses_its_ringing(tmp_path):
    lk.write(tmp_path / "m.jpg", MASK)
    np.testing.assert_array_equal(lk.read_mask(tmp_path / "m.jpg").array != 0, MASK)


@pytest.mark.parametrize(
    ("indices", "palette", "expected"),
    [
        (MASK, [255, 255, 255, 200, 0, 0], MASK),
        (MASK * (1 + np.arange(50) % 2), [0, 0, 0, 200, 0, 0, 0, 200, 0], None),
        (~MASK, [255, 255, 255, 0, 0, 0], 255 * MASK),
        (~MASK, [200, 0, 0, 0, 0, 0], 200 * MASK),
    ],
)
def test_a_palette_gives_its_labels(tmp_path, indices, palette, expected):
    picture = PIL.Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette)
    picture.save(tmp_path / "m.png")
    labels = lk.read_mask(tmp_path / "m.png").array
    np.testing.assert_array_equal(labels, indices if expected is None else expected)


def test_black_paint_on_a_transparent_ground_is_inside(tmp_path):
    lk.write(tmp_path / "m.png", (MASK[..., None] * [0, 0, 0, 255]).astype(np.uint8))
    np.testing.assert_array_equal(lk.read_mask(tmp_path / "m.png").array, MASK)
