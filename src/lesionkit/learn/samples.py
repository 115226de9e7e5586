"""Turns what users pass as images, masks and labels into checked lists."""

import contextlib
import os
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionkit import io
from lesionkit.core.companions import mask_of
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.images import grid_of
from lesionkit.core.turns import upright_turn
from lesionkit.io import selecting
from lesionkit.io.files import UnreadableFileError
from lesionkit.ops.color import gray_stack

Pixels = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Sample:
    """An image and perhaps its mask. Either may be a path, which is read each time it is needed."""

    image: Any
    mask: Any = None

    def read(self) -> tuple[Any, Any]:
        """The image and the mask, with a file's contours or segment placed on the image."""
        image = io.read(self.image) if is_path(self.image) else self.image
        if is_path(self.image) and (count := selecting.count_volumes(image)) > 1:
            raise ValueError(
                f"it holds {count} volumes, such as echoes, time points or sequences; "
                "pass one, as lesionkit.read(path)[0]"
            )
        if not is_path(self.mask):
            return image, self.mask
        mask = selecting.read_on_scan(self.mask, image)
        advice = "pass one, as lesionkit.read_mask(path, like=image, name=...)"
        selecting.require_one_segment(mask, self.mask, advice)
        return image, mask

    def load(self, upright: bool = False) -> tuple[Pixels, Pixels | None]:
        """The grey values, and the mask as bool. `upright` undoes a scan's storage order."""
        image, mask = self.read()
        stack = gray_stack(image, False, None)
        turn = upright_turn(stack.grid if upright else None, stack.layout.directions)

        def loaded(images: Pixels) -> Pixels:
            values = to_numpy(images[0])
            return values if turn is None else turn.of_array(values).copy()

        inside = mask_of(stack, mask)
        return loaded(stack.data), None if inside is None else loaded(inside) != 0


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_one_scan(value: Any) -> bool:
    """A stack of images is not: its first axis does not run through space."""
    grid = grid_of(value)
    return grid is not None and 0 in grid.axes


def as_sample(item: Any) -> Sample:
    if isinstance(item, Sample):
        return item
    is_pair = (
        isinstance(item, tuple | list)
        and len(item) == 2
        and (is_path(item[0]) or np.ndim(item[0]) >= 2)
    )
    return Sample(*item) if is_pair else Sample(item)


def _rows_of(table: Any) -> list[Sample]:
    """Iterating over a DataFrame would give the names of its columns."""
    if list(table.columns) not in (["image"], ["image", "mask"], ["mask", "image"]):
        raise ValueError(
            "a table of samples needs the column image, may have mask, and no other, but it has "
            f"{', '.join(map(str, table.columns))}; pass table[['image', 'mask']]"
        )
    return [Sample(**row) for row in table.to_dict("records")]


def as_samples(images: Any, masks: Any = None) -> list[Sample]:
    if is_path(images) or is_one_scan(images) or not np.iterable(images):
        raise TypeError(f"images must be a sequence, not {images!r}; put one image in a list")
    if hasattr(images, "itertuples"):
        images = _rows_of(images)
    samples = [as_sample(item) for item in images]
    if not samples:
        raise ValueError("images is empty; give at least one image")
    for position, sample in enumerate(samples):
        if not is_path(sample.image) and np.ndim(sample.image) < 2:
            raise ValueError(
                f"images[{position}] has shape {np.shape(sample.image)}, but each must be a 2-D "
                "image, a 3-D volume, a path or an (image, mask) pair; put one image in a list"
            )
    if masks is None:
        return samples
    if any(sample.mask is not None for sample in samples):
        raise ValueError("masks were given twice; pass either (image, mask) pairs or masks=")
    masks = list(masks)
    _require_length("masks", masks, len(samples))
    return [Sample(sample.image, mask) for sample, mask in zip(samples, masks, strict=True)]


def have_masks(samples: list[Sample]) -> bool:
    """A model would learn whether a mask is present, so a mixture is refused."""
    missing = [position for position, sample in enumerate(samples) if sample.mask is None]
    if 0 < len(missing) < len(samples):
        raise ValueError(
            f"{len(missing)} of {len(samples)} images have no mask, the first being "
            f"{describe(samples, missing[0])}; give a mask for every image or for none"
        )
    return not missing


def describe(samples: list[Sample], position: int) -> str:
    image = samples[position].image
    return str(image) if is_path(image) else f"images[{position}]"


def as_column(name: str, values: Any, count: int) -> NDArray[Any]:
    column = np.asarray(values)
    if column.ndim != 1:
        raise ValueError(f"{name} must hold one value per image, not have shape {column.shape}")
    _require_length(name, column, count)
    return np.array(column.tolist()) if column.dtype == object else column


def as_labels(labels: Any, count: int) -> NDArray[Any]:
    column = as_column("labels", labels, count)
    is_whole = column.dtype.kind == "f" and np.isfinite(column).all() and not (column % 1).any()
    if column.dtype.kind in "Ofc" and not is_whole:
        raise ValueError(f"labels must be class names or integers, not {column[:3].tolist()}")
    return column


def numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """From 0, in the order of first appearance, so that the numbers tell nothing of the keys."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _require_length(name: str, values: Any, count: int) -> None:
    if len(values) != count:
        raise ValueError(f"{name} has {len(values)} entries for {count} images; give one for each")


def naming(samples: list[Sample], position: int) -> contextlib.AbstractContextManager[None]:
    """Says which of many samples an error is about."""
    return contextlib.nullcontext() if len(samples) == 1 else named(describe(samples, position))


@contextlib.contextmanager
def named(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        if isinstance(error, UnreadableFileError):
            raise
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{name}: {error}") from error
