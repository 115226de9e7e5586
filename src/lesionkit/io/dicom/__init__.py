"""DICOM images, through pydicom. A series and a multi-frame file take the same way.

A file becomes a `Header`, and that its `Frame`s. `stacking` puts the frames of a scan in order,
and `loading` fills the image with their `pixels`, turned into true `values`.
"""

from lesionkit.io.dicom.loading import source_of
from lesionkit.io.dicom.reading import arrangement_of, read, read_files, scans_below

__all__ = ["arrangement_of", "read", "read_files", "scans_below", "source_of"]
