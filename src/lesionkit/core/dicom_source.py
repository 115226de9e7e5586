"""What an image remembers of the DICOM files that it was read from."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class DicomSource:
    """Images are pickled and shared, so this holds digests, and nothing from a header as it is.

    Attributes:
        files: Absolute paths.
        instances: A digest of their SOPInstanceUIDs, which tells if they have been replaced.
        frame_of_reference: A digest of the FrameOfReferenceUID, or None if they state none.
    """

    files: tuple[str, ...]
    instances: str
    frame_of_reference: str | None
