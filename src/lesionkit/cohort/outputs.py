"""The files that a command writes for one case."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from lesionkit import io, plotting
from lesionkit.cohort.review import VIEWS
from lesionkit.core.images import Image, bare, grid_of
from lesionkit.core.types import Array

MaskFormat = Literal["auto", "dicom-seg"]


class Outputs:
    """Writes the files of one case as NAME_KIND.SUFFIX, and remembers them."""

    def __init__(self, folder: Path, name: str, mask_format: MaskFormat) -> None:
        self._folder, self._name, self._mask_format = folder, name, mask_format
        self.files: dict[str, str] = {}

    def mask(self, kind: str, mask: Array, like: Image, names: dict[int, str]) -> None:
        """By default as a picture if that loses nothing, else as NIfTI. A SEG takes the names."""
        if self._mask_format == "auto":
            is_picture = mask.ndim == 2 and not (like.geometry and like.spacing)
            io.write(self._path(kind, ".png" if is_picture else ".nii.gz"), bare(mask), like=like)
            return
        grid = grid_of(like)
        if grid is None or grid.dicom is None:
            raise ValueError(
                "it was not read from DICOM, so a SEG has no series to refer to; "
                "leave out --format dicom-seg"
            )
        io.write(self._path(kind, ".dcm"), bare(mask), like=like, names=names)

    def overlay(
        self,
        kind: str,
        image: Array,
        mask: Array,
        truth: Array | None,
        candidates: Sequence[Any] = (),
    ) -> None:
        """Writes one slice as a picture, and the views that the report shows."""
        from lesionkit.cohort.review.drawing import write_views  # `features` has no use for it

        self.picture(kind, plotting.overlay(*bare((image, mask, truth))))
        write_views(self._path(VIEWS, ".lkv"), image, mask, truth, candidates)

    def picture(self, kind: str, rgb: Array) -> None:
        io.write(self._path(kind, ".png"), rgb)

    def _path(self, kind: str, suffix: str) -> Path:
        self.files[kind] = f"{self._name}_{kind}{suffix}"
        return self._folder / self.files[kind]
