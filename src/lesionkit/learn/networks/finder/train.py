"""From images with true masks to a model."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.images import Image
from lesionkit.core.parameters import spacing_of
from lesionkit.finding import views
from lesionkit.finding.model import INPUTS, Model
from lesionkit.finding.organs import isolate
from lesionkit.finding.scans import Orientation, gray_levels
from lesionkit.learn.networks.finder.batches import Example, locator_batches, outliner_batches
from lesionkit.learn.networks.finder.torch_network import TrainableNetwork, fit
from lesionkit.learn.networks.torch_setup import share_threads
from lesionkit.ops.color import gray_stack

#: The channels of each level, the batches, and the share of the steps.
_RECIPES = {
    "locator": ((16, 32, 64, 96), locator_batches, 0.6),
    "outliner": ((16, 32, 48, 64), outliner_batches, 0.4),
}
#: Of a volume's slices without tumour, one in this many is used.
_HEALTHY_STRIDE = 4


def train(
    examples: Sequence[Example],
    steps: int,
    seed: int = 0,
    credit: str = "",
    on_step: Callable[[], None] = lambda: None,
) -> Model:
    """`steps` batches are shared between the two networks."""
    if not any(example.has_tumor for example in examples):
        raise ValueError("no mask marks a tumour in a head; give masks that are non-zero inside it")
    share_threads()
    random = np.random.default_rng(seed)
    locator, outliner = (
        fit(
            TrainableNetwork(INPUTS[role], widths, random),
            batches(examples, random),
            max(round(share * steps), 1),
            on_step,
        )
        for role, (widths, batches, share) in _RECIPES.items()
    )
    return Model(locator, outliner, credit)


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
