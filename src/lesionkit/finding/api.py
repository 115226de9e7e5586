"""`find_tumor`."""

import os
from collections.abc import Sequence
from typing import Literal, get_args

from lesionkit.core import checks as check
from lesionkit.core.types import Array, Spacing
from lesionkit.finding.results import Candidate, Finding, painted
from lesionkit.ops.color import gray_stack

ModalityName = Literal["t1ce", "flair", "mammogram"]


def find_tumor(
    image: Array,
    modality: ModalityName,
    *,
    spacing: Spacing = None,
    point: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    model: str | os.PathLike[str] | None = None,
) -> Finding:
    """Finds and outlines a tumour. For research, not diagnosis.

    It isolates the head or breast, locates likely places, outlines each and ranks them. The mask
    is empty unless a candidate scores 0.5 or more, or a hint is given. The intensity scale does not
    matter, colour is turned grey, and NaN is background. The work is done on the CPU.

    Args:
        image: A slice or volume. The result of `read` is turned upright by its geometry. A bare
            slice is taken as upright, and a bare volume as axial slices.
        modality: "t1ce" for contrast-enhanced T1 of the head, "flair" for FLAIR without the skull
            (the mask includes oedema), or "mammogram" for masses on a whole film.
        spacing: Millimetres per pixel, in array axis order; by default the image's own.
        point: A click on the tumour, as array indices: (row, column) or (slice, row, column).
        box: A box around the tumour as `regions` gives it: the first index along each axis, then
            one past the last along each. The mask stays inside it.
        model: For "t1ce", a file from `lesionkit train-finder` in place of the shipped model.

    >>> head = lk.phantom()
    >>> found = lk.find_tumor(head.image, "t1ce", spacing=0.45)
    >>> lk.dice(found.mask, head.lesion) > 0.9, found.candidates[0].unit
    (True, 'mm')
    >>> bool(lk.find_tumor(lk.phantom(lesion=False).image, "t1ce").mask.any())
    False
    """
    # Imported here, so that `import lesionkit` stays quick.
    from lesionkit.finding import modalities, scans, search

    check.one_of("modality", modality, get_args(ModalityName))
    stack = gray_stack(image, False, None, spacing)
    shape, framework = stack.shape, stack.framework
    description = modalities.describe(modality, shape, model)
    hint = scans.hint_from(point, box, shape)

    orientation = scans.Orientation.of(shape, stack.geometry)
    upright = search.search(
        orientation.upright(scans.gray_levels(framework.to_numpy(stack.data[0]))),
        orientation.upright_lengths(
            scans.working_spacing(shape, stack.spacing, description.field_of_view)
        ),
        description,
        orientation.upright_seed(hint) if hint else None,
    )
    regions = [orientation.stored(region) for region in upright]
    convincing = [region for region in regions if hint or region.score >= search.CONVINCING]
    return Finding(
        painted(convincing[: description.findings], shape, framework),
        [Candidate.measured(region, shape, stack.spacing, framework) for region in regions],
        stack.result(stack.data),
    )
