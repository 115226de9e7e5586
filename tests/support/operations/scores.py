import lesionkit as lk
from support.records import Call, Case, Record
from support.tolerances import close, of_largest


def bright(given):
    return given.image > given.unit / 5


dice = Record(
    lk.dice,
    Case("of non-zero pixels", lambda given: Call(given.image, given.mask)),
)

iou = Record(
    lk.iou,
    Case(
        "of a label",
        lambda given: Call(bright(given).astype(given.image.dtype), given.mask, label=1),
    ),
)


@dice.fuzz()
@iou.fuzz()
def any_label(draw):
    return Call(draw.image(), draw.mask(), label=draw.choice([None, 0, 1, 2**40]))


hausdorff = Record(
    lk.hausdorff,
    Case(
        "90 spaced",
        lambda given: Call(bright(given), given.mask, percentile=90, spacing=given.spacing),
        close(1e-12),
    ),
)


@hausdorff.fuzz(of_largest(1e-12))
def any_masks(draw):
    percentile = draw.choice([0, 37, 100])
    return Call(draw.mask(), draw.mask(), percentile=percentile, spacing=draw.spacing())
