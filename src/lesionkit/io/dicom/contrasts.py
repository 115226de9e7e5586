"""What a frame shows besides its place: which echo, time point, phase or kind of image it is."""

import contextlib
from collections.abc import Hashable, Sequence

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.tags import Numbers

#: An attribute, and the functional group that holds it in a multi-frame file.
Attribute = tuple[str, ...]

_ECHO_NUMBER, _ECHO_TIMES = (
    ("EchoNumbers",),
    (("EchoTime",), ("EffectiveEchoTime", "MREchoSequence")),
)
_TIME_POINTS = (("TemporalPositionIdentifier",), ("TemporalPositionIndex", "FrameContentSequence"))
#: All the slices of a volume agree in these.
NUMBERING: Sequence[Attribute] = (_ECHO_NUMBER, *_ECHO_TIMES, *_TIME_POINTS)
#: These tell volumes apart, and order them, where every position has the same values.
PHASES: Sequence[Attribute] = (
    ("NominalPercentageOfCardiacPhase", "CardiacSynchronizationSequence"),
    ("NominalPercentageOfRespiratoryPhase", "RespiratorySynchronizationSequence"),
)
#: So do these, but the volumes stay in the order in which they were taken.
SETTINGS: Sequence[Attribute] = tuple([(keyword,) for keyword in (
    "DiffusionBValue", "DiffusionGradientOrientation", "InversionTime", "FlipAngle",
    "RepetitionTime", "TriggerTime", "KVP", "ConvolutionKernel", "AcquisitionNumber",
)])  # fmt: skip
#: These rise from one volume to the next, but may differ between the slices of one.
_TURN: Sequence[Attribute] = (
    ("DimensionIndexValues", "FrameContentSequence"),
    ("FrameReferenceTime",),
    ("AcquisitionNumber",),
    ("TriggerTime",),
)
INSTANCE, _DATE, _TIME = ("InstanceNumber",), ("AcquisitionDate",), ("AcquisitionTime",)
_COMPLEX_PARTS = frozenset({"M", "P", "R", "I", "MAGNITUDE", "PHASE", "REAL", "IMAGINARY"})
#: The echo times of one volume's slices may differ by this share.
_ECHO_TIME_SPREAD = 0.1


def kind_of(frame: Frame) -> tuple[str, str]:
    part = frame.stating("ComplexImageComponent", "MRImageFrameTypeSequence")
    return frame.image_type, tags.code(part, "ComplexImageComponent")


def value_of(frame: Frame, attribute: Attribute) -> Hashable:
    if attribute == ("ConvolutionKernel",):
        return tags.code(frame.header, *attribute)
    return tuple([round(number, 2) for number in numbers_of(frame, attribute)])


def numbers_of(frame: Frame, attribute: Attribute) -> Numbers:
    """Anonymising leaves words in times and numbers, and the other attributes may be enough."""
    with contextlib.suppress(ValueError):
        return frame.numbers(*attribute)
    return ()


def turn_of(frame: Frame) -> tuple[Numbers, ...]:
    # Without a date, a time may lie on either side of midnight.
    last = (_DATE, _TIME, INSTANCE) if numbers_of(frame, _DATE) else (INSTANCE, _TIME)
    return (*[numbers_of(frame, attribute) for attribute in (*_TURN, *last)], (frame.index,))


def mixture_in(slices: Sequence[Frame]) -> str | None:
    """What shows that these are parts of several volumes, as an incomplete export leaves them."""

    def stated(attribute: Attribute) -> set[Numbers]:
        return {numbers_of(frame, attribute) for frame in slices} - {()}

    times = [time for attribute in _ECHO_TIMES for time, *_ in stated(attribute) if time > 0]
    if len(stated(_ECHO_NUMBER)) > 1 or (
        times and max(times) > (1 + _ECHO_TIME_SPREAD) * min(times)
    ):
        return "echoes"
    # Some scanners count each slice as a time point.
    if any(1 < len(stated(attribute)) < len(slices) for attribute in _TIME_POINTS):
        return "time points"
    if 1 < len({tags.code(frame.header, "PatientID") for frame in slices}) < len(slices):
        return "patients"
    kinds = set(map(kind_of, slices))
    if len({_COMPLEX_PARTS.intersection([*name.split("\\"), part]) for name, part in kinds}) > 1:
        return "kinds, such as magnitude and phase"
    return "units" if len({tags.code(frame.header, "Units") for frame in slices}) > 1 else None
