"""From heads with true masks to a "t1ce" model."""

from collections.abc import Iterator, Sequence

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.images import Image
from lesionkit.core.parameters import spacing_of
from lesionkit.finding import views
from lesionkit.finding.model import INPUTS, Model
from lesionkit.finding.network import Design
from lesionkit.finding.organs import isolate
from lesionkit.finding.scans import Orientation, gray_levels
from lesionkit.learn.networks.checkpoints import History
from lesionkit.learn.networks.finder.fitting import Lesson, Run, digest_of, fit
from lesionkit.learn.networks.finder.heads import CloseUps, Example, WholeHeads
from lesionkit.learn.networks.objectives import Outlines
from lesionkit.ops.color import gray_stack

#: The channels of each level, the views, and the share of the steps.
_RECIPES = {
    "locator": ((16, 32, 64, 96), WholeHeads, 0.6),
    "outliner": ((16, 32, 48, 64), CloseUps, 0.4),
}
#: Of a volume's slices without tumour, one in this many is used.
_HEALTHY_STRIDE = 4


def train(
    examples: Sequence[Example],
    steps: int,
    run: Run,
    credit: str = "",
    held_out: Sequence[Example] = (),
) -> tuple[Model, dict[str, History]]:
    """The model, and the history of each of the two networks, which share `steps` batches."""
    if not any(example.has_tumor for example in examples):
        raise ValueError("no mask marks a tumour in a head; give masks that are non-zero inside it")
    digest = digest_of("t1ce", (array for each in examples for array in (each.view, each.mask)))
    networks, histories = {}, {}
    for role, (widths, shown, share) in _RECIPES.items():
        design, objective = Design(INPUTS[role], widths), Outlines(per_image=True)
        lesson = Lesson(role, design, objective, shown(examples), digest, shown(held_out))
        networks[role], histories[role] = fit(lesson, max(round(share * steps), 1), run)
    return Model(networks["locator"], networks["outliner"], credit), histories


def examples_in(scan: Image, truth: Image) -> Iterator[Example]:
    """An example for each slice that shows a head. A volume gives its axial slices."""
    stack = gray_stack(scan, False, None)
    orientation = Orientation.of(stack)
    images = orientation.upright(gray_levels(stack.data[0]))
    masks = orientation.upright(matching(stack, "mask", truth, dtypes.MASKS)[0] != 0)
    spacing = orientation.upright_lengths(
        np.array(spacing_of(stack, None) or (1.0,) * images.ndim)
    )[-2:]
    if images.ndim == 2:
        images, masks = images[None], masks[None]
    for index, (image, mask) in enumerate(zip(images, masks, strict=True)):
        if (mask.any() or index % _HEALTHY_STRIDE == 0) and (head := isolate(image, spacing)):
            frame, view = views.head_view(image, spacing, head)
            shares = frame.sample(mask, outside=0)
            yield Example(view.astype(np.float16), shares.astype(np.float16), shares.max() > 0.6)
