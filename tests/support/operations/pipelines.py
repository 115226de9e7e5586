import lesionkit as lk
from support.records import Call, Case, Record
from support.tolerances import mostly_equal

CLASSES = {"labels": mostly_equal(5e-3), "mask": mostly_equal(5e-3)}

segment = Record(
    lk.segment,
    Case("kmeans", lambda given: Call(given.image), CLASSES, dims=(2,)),
    Case("kifcm", lambda given: Call(given.image, "kifcm"), CLASSES),
    Case(
        "otsu-fcm",
        lambda given: Call(given.image, "otsu-fcm"),
        CLASSES | {"edges": mostly_equal(5e-3)},
    ),
    composed=True,
)
