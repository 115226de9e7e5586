"""What `_cpu` takes and refuses when it is called without the public functions' checks."""

import numpy as np
import pytest

import lesionkit as lk
from lesionkit import _cpu
from support.images import scene


def read_only(array):
    array.flags.writeable = False
    return array


def test_a_read_only_array_is_an_input_but_no_output():
    images = read_only(scene((20, 30))[None].copy())
    out = np.zeros_like(images)
    _cpu.box_filter(images, out, (1, 1), "mirror")
    np.testing.assert_array_equal(out[0], lk.box_filter(images[0], 3))
    with pytest.raises(ValueError, match="read-only"):
        _cpu.box_filter(images, read_only(out), (1, 1), "mirror")
    with pytest.raises(ValueError, match="read-only"):
        _cpu.otsu(images, None, read_only(np.zeros(1)))
    clusters = (read_only(out), np.zeros(2), np.zeros(3))
    with pytest.raises(ValueError, match="read-only"):
        _cpu.kmeans(images[:, None], None, (None, False, 10, 0.0), clusters)


def test_channels_of_one_picture_do_not_overlap():
    picture = np.stack([scene((200, 300))] * 3, axis=-1)[None]
    _cpu.box_filter(picture[..., 0], picture[..., 1], (1, 1), "mirror")
    np.testing.assert_array_equal(picture[0, ..., 1], lk.box_filter(picture[0, ..., 0], 3))
    with pytest.raises(ValueError, match="box_filter: out overlaps image"):
        _cpu.box_filter(picture[:, 1:, :, 0], picture[:, :-1, :, 0], (1, 1), "mirror")


def test_an_enum_is_given_by_name_or_by_value():
    images = scene((20, 30))[None]
    out = np.empty_like(images)
    for border in ("wrap", _cpu.Border.wrap):
        out[...] = 0
        _cpu.box_filter(images, out, (2, 2), border)
        np.testing.assert_array_equal(out[0], lk.box_filter(images[0], 5, border="wrap"))
    for border in ("around", len(_cpu.Border), -1):
        with pytest.raises(TypeError):
            _cpu.box_filter(images, out, (2, 2), border)
