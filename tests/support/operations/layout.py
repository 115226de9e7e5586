import itertools

import lesionkit as lk
from support.images import scene
from support.records import Call, Case, Record

#: The 48 ways to store a volume.
ORIENTATIONS = [
    "".join(letters)
    for sides in itertools.product("LR", "PA", "SI")
    for letters in itertools.permutations(sides)
]


def upright(array, ndim):
    return lk.Image(array, geometry=lk.Geometry.upright((0.7, 1.0, 3.0)[:ndim]))


def towards(axes):
    return Case(axes, lambda given: Call(upright(given.image, len(given.space)), axes))


reorient = Record(lk.reorient, *map(towards, ["RAS", "LAI", "PRS", "IPL", "ASR", "SLP"]))


@reorient.fuzz()
def any_orientation(draw):
    image = draw.mask() if draw.chance(0.3) else draw.image()
    return Call(upright(image, min(image.ndim, 3)), draw.choice(ORIENTATIONS))


@reorient.oracle()
def simpleitk():
    import SimpleITK as sitk

    image = scene((5, 8, 11), "int16")
    for axes in ORIENTATIONS:
        answer = sitk.DICOMOrient(sitk.GetImageFromArray(image), axes)
        yield Call(upright(image, 3), axes), sitk.GetArrayFromImage(answer)
