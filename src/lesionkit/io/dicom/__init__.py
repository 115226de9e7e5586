"""DICOM images, through pydicom. A series and a multi-frame file take the same way.

headers -> frames -> stacking -> loading (pixels, values)
"""

from lesionkit.io.dicom.loading import source_of
from lesionkit.io.dicom.reading import arrangement_of, read, read_files, scans_below

__all__ = ["arrangement_of", "read", "read_files", "scans_below", "source_of"]
