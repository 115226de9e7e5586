"""The one way in which the commands read a case: its volume, its spacing and its masks."""

import itertools
import warnings
from dataclasses import dataclass

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row
from lesionkit.core import checks as check
from lesionkit.core.images import Image, grid_of
from lesionkit.core.turns import turn_to_match
from lesionkit.io import selecting
from lesionkit.io.label_maps import is_plainly_a_mask
from lesionkit.io.labels import labels_in
from lesionkit.io.masks import holds_segments
from lesionkit.ops.color import as_gray

CHOOSE_A_MASK = "choose one with --mask-name, or in a manifest's mask_name column"

_PLAIN_INSIDES = ((), (1,), (255,), (65535,))
_LONGEST_RUN_LISTED = 10


@dataclass(frozen=True, eq=False)
class OpenCase:
    """A case whose scan has been read. Masks come in the image's storage order.

    Attributes:
        stored: The chosen volume in grey, on the grid that its file states.
        image: The same with the case's spacing, to work on.
        volumes: The lengths of the file's leading axes.
    """

    case: Case
    stored: Image
    image: Image
    volumes: tuple[int, ...]

    @property
    def source(self) -> Image:
        """The grid for written masks: the file's own, so that a viewer shows them on the scan."""
        return self.stored if self.stored.spacing else self.image

    def mask(self, advice: str = CHOOSE_A_MASK) -> Image | None:
        """`advice` ends the error for a file of several segments."""
        if self.case.mask is None:
            return None
        mask = selecting.read_on_scan(self.case.mask, self.stored, self.case.mask_name)
        selecting.require_one_segment(mask, self.case.mask, advice)
        return self.fitted("mask", mask)

    def truth(self) -> Image | None:
        """For a command that can do without. A mask that nobody named must not stop it."""
        case = self.case
        if case.mask and case.is_mask_found and not case.mask_name and holds_segments(case.mask):
            mask = selecting.read_on_scan(case.mask, self.stored)
            try:
                selecting.require_one_segment(mask, case.mask, CHOOSE_A_MASK)
            except ValueError as error:
                warnings.warn(f"it was not scored, as {error}", stacklevel=2)
                return None
            return self.fitted("mask", mask)
        return self.mask()

    def fitted(self, role: str, mask: Image) -> Image:
        """A mask as it was read, on the grid of `image`."""
        mask = self._for_the_volume(role, mask)
        if self.case.spacing is None:
            return _on_the_grid_of(self.stored, role, mask)
        try:
            mask = _on_the_grid_of(self.stored, role, mask)
        except ValueError:
            if mask.shape != self.image.shape:
                raise
            # The two files may differ only in the spacing, which the case overrides.
            mask = _on_the_grid_of(self.image, role, Image(mask, self.image.spacing))
        return Image(mask.array, self.image.spacing, self.image.geometry, color=False)

    def _for_the_volume(self, role: str, mask: Image) -> Image:
        """A mask of one volume serves them all. One with the scan's leading axis has one each."""
        is_like_the_scan = mask.shape == (*self.volumes, *self.stored.shape)
        if self.volumes and (is_like_the_scan or selecting.volumes_shape(mask) == self.volumes):
            return selecting.volume_at(mask, self.case.volume or 0, self.volumes)
        if (count := selecting.count_volumes(mask)) > 1:
            raise ValueError(
                f"the {role} holds {count} volumes; it must hold one, or one for each of the scan's"
            )
        return mask


def open_case(case: Case) -> OpenCase:
    if case.problem:
        raise ValueError(case.problem)
    if not case.files and holds_segments(case.image):
        raise ValueError("it holds segments, not a scan; give it as the mask of its scan")
    scan = io.read(case.files or case.image)
    volumes = selecting.volumes_shape(scan)
    stored = as_gray(_chosen_volume(scan, case.volume))
    if case.may_be_a_mask and is_plainly_a_mask(stored.array):
        raise ValueError(
            "it holds only a few labels, as a mask does; name it after its scan, as x_mask for x, "
            "or say what is an image and what a mask in a manifest"
        )
    return OpenCase(case, stored, _with_spacing(stored, case.spacing), volumes)


def labels_column(mask: Image | None, name: str = "mask_labels") -> Row:
    """Which labels counted as inside, such as "1 2 4" or "1..300". A plain mask needs none."""
    labels = [] if mask is None else sorted(map(int, labels_in(mask.array)))
    if tuple(labels) in _PLAIN_INSIDES:
        return {}
    parts: list[str] = []
    for _, group in itertools.groupby(enumerate(labels), lambda pair: pair[1] - pair[0]):
        run = [str(label) for _, label in group]
        parts += run if len(run) <= _LONGEST_RUN_LISTED else [f"{run[0]}..{run[-1]}"]
    return {name: " ".join(parts)}


def _chosen_volume(scan: Image, index: int | None) -> Image:
    count = selecting.count_volumes(scan)
    if count == 1:
        if index:
            raise ValueError(f"it holds only one volume, so it has no volume {index}")
    elif index is None or index >= count:
        raise ValueError(
            f"it holds {count} volumes, such as echoes, time points or sequences; choose one with "
            f"--volume 0 to {count - 1}, or in a manifest's volume_index column"
        )
    shape = selecting.volumes_shape(scan)
    return selecting.volume_at(scan, index or 0, shape) if shape else scan


def _with_spacing(image: Image, spacing: tuple[float, ...] | None) -> Image:
    if spacing is None:
        return image
    steps = spacing[0] if len(spacing) == 1 else spacing
    return Image(image, check.each("--spacing", steps, image.ndim, "axis", check.positive))


def _on_the_grid_of(image: Image, role: str, mask: Image) -> Image:
    turn = turn_to_match(role, grid_of(mask), grid_of(image))
    mask = mask if turn is None else turn.of_array(mask)
    if mask.squeeze().shape != image.squeeze().shape:
        raise ValueError(f"the {role} has shape {mask.shape}, but the image has {image.shape}")
    return mask.reshape(image.shape)
