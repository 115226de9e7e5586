"""Reading and writing image files. Each format's library is imported on first use."""

from lesionkit.io.files import UnreadableFileError
from lesionkit.io.formats import suffix_of
from lesionkit.io.masks import read_mask
from lesionkit.io.reading import list_series, read
from lesionkit.io.writing import write

__all__ = ["UnreadableFileError", "list_series", "read", "read_mask", "suffix_of", "write"]
