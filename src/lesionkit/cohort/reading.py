"""Reads a case's image with its masks, which it brings into the image's storage order."""

from lesionkit.cohort.cases import Case
from lesionkit.core.images import Image, grid_of
from lesionkit.core.turns import turn_to_match


def image_and_mask(case: Case) -> tuple[Image, Image | None]:
    image, mask = case.read(), case.read_mask()
    return image, None if mask is None else on_the_grid_of(image, "mask", mask)


def on_the_grid_of(image: Image, name: str, mask: Image) -> Image:
    turn = turn_to_match(name, grid_of(mask), grid_of(image))
    mask = mask if turn is None else turn.of_array(mask)
    if mask.squeeze().shape != image.squeeze().shape:
        raise ValueError(f"the {name} has shape {mask.shape}, but the image has {image.shape}")
    return mask.reshape(image.shape)
