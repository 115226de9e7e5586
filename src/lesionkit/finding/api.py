"""`find_tumor`."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from lesionkit.core import checks as check
from lesionkit.core.color import AlreadyGray
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import spacing_of
from lesionkit.core.sizes import Sizing
from lesionkit.core.types import Spacing
from lesionkit.finding.results import Candidate, Canvas, Finding
from lesionkit.ops.color import gray_stack

ModalityName = Literal["t1ce", "flair", "mammogram"]


def find_tumor(
    image: ArrayT | Mapping[str, ArrayT],
    modality: ModalityName | None = None,
    *,
    spacing: Spacing = None,
    point: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    model: str | os.PathLike[str] | None = None,
) -> Finding[ArrayT]:
    """Finds and outlines a tumour. For research, not diagnosis.

    It isolates the head or breast, locates likely places, outlines each and ranks them. The mask
    is empty unless a candidate scores 0.5 or more, or a hint is given. The intensity scale does not
    matter, colour is turned grey, and NaN is background. The work is done on the CPU.

    Args:
        image: A slice or volume. The result of `read` is turned upright by its geometry. A bare
            slice is taken as upright, and a bare volume as axial slices. For a `model` of several
            sequences, a dict of them by name, all on one grid.
        modality: "t1ce" for contrast-enhanced T1 of the head, "flair" for FLAIR without the skull
            (the mask includes oedema), or "mammogram" for masses on a whole film. A `model`
            needs none.
        spacing: Millimetres per pixel, in array axis order; by default the image's own.
        point: A click on the tumour, as array indices: (row, column) or (slice, row, column).
        box: A box around the tumour as `regions` gives it: the first index along each axis, then
            one past the last along each. The mask stays inside it.
        model: A file from `lesionkit train-finder`, for any organ and modality. A segmenter takes
            the whole image, isolates no organ, and also gives `labels`.

    Returns:
        A `Finding`, with the mask and the candidates.

    >>> head = lk.phantom()
    >>> found = lk.find_tumor(head.image, "t1ce", spacing=0.45)
    >>> lk.dice(found.mask, head.lesion) > 0.9, found.candidates[0].unit
    (True, 'mm')
    >>> bool(lk.find_tumor(lk.phantom(lesion=False).image, "t1ce").mask.any())
    False
    """
    # Imported here, so that `import lesionkit` stays quick.
    from lesionkit.finding import modalities, scans, search
    from lesionkit.finding.model import Segmenter, load

    if modality is not None or model is None:
        check.one_of("modality", modality, get_args(ModalityName))
    trained = load(model) if model is not None or modality == "t1ce" else None
    if trained and modality and (fault := trained.objection_to(modality)):
        raise ValueError(f"{fault}; omit the modality, or the model")
    if isinstance(trained, Segmenter):
        from lesionkit.finding.segmenter.search import find_with

        return find_with(trained, image, spacing, point, box)

    modality = modality or "t1ce"
    if isinstance(image, Mapping):
        raise TypeError(f"{modality!r} takes one image, not a dict of sequences; pass that image")
    stack = gray_stack(image, False, None, spacing)
    description = modalities.describe(modality, stack.shape, trained)
    hint = scans.hint_from(point, box, stack.layout)
    steps = scans.working_spacing(
        stack.shape, spacing_of(stack, spacing), description.field_of_view
    )

    orientation = scans.Orientation.of(stack)
    with AlreadyGray():
        upright = search.search(
            orientation.upright(scans.gray_levels(stack.framework.to_numpy(stack.data[0]))),
            orientation.upright_lengths(steps),
            description,
            orientation.upright_seed(hint) if hint else None,
        )
    regions = [orientation.stored(region) for region in upright]
    convincing = [region for region in regions if hint or region.score >= search.CONVINCING]
    canvas, sizing = Canvas.of(stack), Sizing.of(stack, spacing)
    return Finding(
        canvas.painted(convincing[: description.findings]),
        [Candidate.measured(region, sizing, canvas) for region in regions],
        stack.images(stack.data),
    )
