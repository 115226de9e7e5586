"""Pictures as other programs save them."""

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.files import png
from support.images import blobs, scene, with_channels

MASK = blobs((40, 50))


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
    for name in ("m.png", "m.bmp", "m.tif"):
        picture.save(tmp_path / name)
        labels = lk.read_mask(tmp_path / name).array
        np.testing.assert_array_equal(labels, indices if expected is None else expected)
        colors = np.atleast_3d(lk.read(tmp_path / name).array)
        assert (colors == np.array(picture.convert("RGB"))).all()


def test_black_paint_on_a_transparent_ground_is_inside(tmp_path):
    lk.write(tmp_path / "m.png", (MASK[..., None] * [0, 0, 0, 255]).astype(np.uint8))
    np.testing.assert_array_equal(lk.read_mask(tmp_path / "m.png").array, MASK)


@pytest.mark.parametrize("suffix", [".png", ".pgm"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_pictures(tmp_path, suffix, dtype):
    path, array = tmp_path / f"a{suffix}", scene((6, 7), dtype)
    lk.write(path, array)
    np.testing.assert_array_equal(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), array, strict=True)
    np.testing.assert_array_equal(lk.read(path).array, array, strict=True)
    assert lk.read(path).spacing is None


def test_jpeg_is_close(tmp_path):
    lk.write(tmp_path / "a.jpg", scene((32, 32)))
    np.testing.assert_allclose(
        lk.read(tmp_path / "a.jpg").array, scene((32, 32)).astype(int), atol=12
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_colour_is_rgb_and_is_never_taken_for_a_volume(tmp_path, dtype):
    picture = with_channels((8, 9), dtype, 3)
    cv2.imwrite(str(tmp_path / "a.png"), picture[..., ::-1])
    image = lk.read(tmp_path / "a.png")
    np.testing.assert_array_equal(image.array, picture)
    assert lk.segment(image).labels.shape == (8, 9)
    with pytest.raises(ValueError, match="colour"):
        lk.otsu(image)


def test_a_text_pgm_is_not_stretched(tmp_path):
    (tmp_path / "a.pgm").write_text("P2\n# labels\n3 1\n3\n0 1 3\n")
    assert lk.read(tmp_path / "a.pgm").array.tolist() == [[0, 1, 3]]


def test_a_painted_mask(tmp_path):
    picture = np.zeros((1, 3, 3), np.uint8)
    picture[0, 1] = (200, 0, 0)
    lk.write(tmp_path / "a.png", picture)
    assert lk.read_mask(tmp_path / "a.png").array.tolist() == [[0, 200, 0]]
    picture[0, 2] = (0, 200, 0)
    lk.write(tmp_path / "a.png", picture)
    with pytest.raises(UnreadableFileError, match="several colours"):
        lk.read_mask(tmp_path / "a.png")


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_a_png_of_few_bits_is_not_stretched(tmp_path, bits):
    levels = np.arange(16, dtype=np.uint8) % 2**bits
    row = np.packbits(np.unpackbits(levels[:, None], axis=1)[:, -bits:]).tobytes()
    (tmp_path / "a.png").write_bytes(png(16, 1, bits, b"\0" + row))
    np.testing.assert_array_equal(lk.read(tmp_path / "a.png").array, [levels])


def test_a_grey_png_leaves_its_alpha_behind(tmp_path):
    gray = scene((6, 7))
    PIL.Image.fromarray(np.dstack([gray, ~gray])).save(tmp_path / "a.png")
    PIL.Image.fromarray(gray).save(tmp_path / "b.png", transparency=3)
    for name in ("a.png", "b.png"):
        np.testing.assert_array_equal(lk.read(tmp_path / name).array, gray, strict=True)


def test_a_flawed_remark_is_not_printed(tmp_path, capfd, caplog):
    (tmp_path / "a.png").write_bytes(png(2, 1, 8, b"\0\5\6", iCCP=b"x\0\0no profile"))
    assert lk.read(tmp_path / "a.png").array.tolist() == [[5, 6]]
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".ppm"])
def test_noise_in_colour_is_written_exactly(tmp_path, suffix):
    picture = np.random.default_rng(0).integers(0, 256, (30, 41, 3), np.uint8)
    lk.write(tmp_path / f"a{suffix}", picture)
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / f"a{suffix}"), picture)
    np.testing.assert_array_equal(lk.read(tmp_path / f"a{suffix}").array, picture)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "PPM", "GIF", "JPEG", "WEBP", "JPEG2000"])
def test_the_content_counts_and_not_the_suffix(tmp_path, kind):
    PIL.Image.fromarray(with_channels((8, 9), "uint8", 3)).save(tmp_path / "a", kind)
    expected = np.array(PIL.Image.open(tmp_path / "a").convert("RGB"))
    for name in ("a.png", "a.tif"):
        (tmp_path / name).write_bytes((tmp_path / "a").read_bytes())
        np.testing.assert_array_equal(lk.read(tmp_path / name).array, expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_picture_and_its_mask_are_as_a_viewer_shows_them(tmp_path, suffix, orientation):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = orientation
    PIL.Image.fromarray(scene((16, 24))).save(tmp_path / f"a{suffix}", exif=exif)
    with (tmp_path / f"a{suffix}").open("rb") as file:
        shown = np.array(PIL.ImageOps.exif_transpose(PIL.Image.open(file)))
    image = lk.read(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(image.array, shown)
    lk.write(tmp_path / "m.png", image > 100, like=image)
    mask = PIL.ImageOps.exif_transpose(PIL.Image.open(tmp_path / "m.png"))
    np.testing.assert_array_equal(np.array(mask) > 0, shown > 100)
