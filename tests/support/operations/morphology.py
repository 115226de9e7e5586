import lesionkit as lk
from support.records import Call, Case, Record

erode = Record(
    lk.erode,
    Case("3", lambda given: Call(given.image, 3)),
)

dilate = Record(
    lk.dilate,
    Case("spaced", lambda given: Call(given.image, 4.5, spacing=given.spacing)),
)


@erode.fuzz()
@dilate.fuzz()
def any_radius(draw):
    radius = draw.choice([0, 1, 1.5, 2.3, 9 if draw.ndim == 2 else 3])
    return Call(draw.image(), radius, spacing=draw.spacing())


opening = Record(
    lk.opening,
    Case("of a mask", lambda given: Call(given.image > given.unit / 5, 1.5)),
    Case("of grey levels", lambda given: Call(given.image, 1.5)),
    composed=True,
)

closing = Record(
    lk.closing,
    Case("1", lambda given: Call(given.image, 1)),
    composed=True,
)

fill_holes = Record(
    lk.fill_holes,
    Case("of a threshold", lambda given: Call(given.image > given.unit / 7)),
)


@fill_holes.fuzz()
def any_mask(draw):
    return Call(draw.mask())
