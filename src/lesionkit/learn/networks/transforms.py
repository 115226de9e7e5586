"""From a scan to a network's input. Every transform pickles, so any DataLoader can run it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import InterpolationMode, v2

from lesionkit.core import checks as check
from lesionkit.learn.framing import around, unit_range
from lesionkit.learn.samples import as_sample
from lesionkit.pipelines import Method, segment

Augmentation = Literal["full", "shear-zoom", "rotations"]

#: The share of a mask's longer side that is kept on each side of it.
_CONTEXT = 0.5


@dataclass(frozen=True)
class Preprocess:
    """Turns an image, a path or an (image, mask) pair into a float32 tensor (1, size, size).

    The image is turned grey and scaled to 0..1, cut to the surroundings of its mask if it has one,
    padded to a square and resized.

    Args:
        clustering: A method of `lesionkit.segment`, with its smoothing. Each pixel is then replaced
            by the centre of its class.
        k: The number of those classes.
    """

    size: int = 224
    clustering: Method | None = None
    k: int = 3

    def __post_init__(self) -> None:
        check.integer("size", self.size, 1, 4096)
        check.one_of("clustering", self.clustering, (None, *get_args(Method)))

    def __call__(self, sample: Any) -> Tensor:
        image, mask = as_sample(sample).load()
        if image.ndim != 2:
            raise ValueError(
                f"a network takes 2-D images, not shape {image.shape}; pass slices, or use the "
                "texture model for volumes"
            )
        if self.clustering is not None:
            classes = segment(image, self.clustering, k=self.k)
            gray_by_label = np.array([0, *classes.centers], np.float32)  # label 0 is no class
            image = gray_by_label[classes.labels]
        image = unit_range(image, 99.9).clip(0, 1)
        if mask is not None and mask.any():
            image = image[around(mask, share=_CONTEXT)]
        square = v2.functional.center_crop(torch.from_numpy(image)[None], [max(image.shape)] * 2)
        return v2.functional.resize(square, [self.size] * 2, antialias=True)


def augmentation(name: Augmentation | None = "full") -> Callable[[Tensor], Tensor]:
    """Random changes to a preprocessed tensor, drawn from PyTorch's generator.

    "shear-zoom" is that of the K-means and ResNet50 paper: shear, zoom and a horizontal flip.
    "rotations" is that of the KIFCM paper: any rotation, and both flips. "full" adds small turns,
    shifts and changes of brightness and contrast to "shear-zoom".
    """
    check.one_of("augment", name, (*get_args(Augmentation), None))
    smooth = InterpolationMode.BILINEAR
    flip = v2.RandomHorizontalFlip()
    if name == "shear-zoom":
        warp = v2.RandomAffine(degrees=0, scale=(0.8, 1.2), shear=11, interpolation=smooth)
        return v2.Compose([warp, flip])
    if name == "rotations":
        return v2.Compose([v2.RandomRotation(180, smooth), flip, v2.RandomVerticalFlip()])
    if name == "full":
        warp = v2.RandomAffine(
            degrees=15, translate=(0.06, 0.06), scale=(0.85, 1.25), shear=11, interpolation=smooth
        )
        return v2.Compose([v2.ColorJitter(brightness=0.25, contrast=0.25), warp, flip])
    return v2.Identity()
