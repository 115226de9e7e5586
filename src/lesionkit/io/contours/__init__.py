"""Files of named segments: DICOM's RTSTRUCT and SEG, and 3D Slicer's .seg.nrrd.

    rtstruct, seg, slicer -> a Drawing of patches -> layers -> placing

Each format's module is imported on first use, as it needs its library.
"""

from lesionkit.io.contours.kinds import holds_segments
from lesionkit.io.contours.reading import from_labels, read, read_onto

__all__ = ["from_labels", "holds_segments", "read", "read_onto"]
