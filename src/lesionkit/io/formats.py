"""Which module reads and writes each kind of file. Each is imported on first use."""

import importlib
from pathlib import Path
from typing import Any

_PAIR_HEADERS, _PAIR_VOXELS = (".hdr", ".hdr.gz"), (".img", ".img.gz")
FORMATS = {
    **dict.fromkeys((".png", ".pgm", ".ppm", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"), "pictures"),
    **dict.fromkeys((".nii", ".nii.gz", *_PAIR_HEADERS, *_PAIR_VOXELS), "nifti"),
    **dict.fromkeys((".nrrd", ".nhdr"), "nrrd"),
    **dict.fromkeys((".mha", ".mhd"), "metaimage"),
    **dict.fromkeys((".mgh", ".mgz"), "mgh"),
    **dict.fromkeys((".mnc", ".mnc.gz"), "minc"),
    ".mat": "matlab",
    ".npy": "npy",
}
_DETACHED = (".nhdr", ".mhd")
_ONLY_READ = (*_PAIR_HEADERS, *_PAIR_VOXELS, *_DETACHED, ".mgh", ".mgz", ".mnc", ".mnc.gz")
#: The suffixes that `write` takes. Two files could not appear whole or not at all.
WRITTEN = tuple(suffix for suffix in FORMATS if suffix not in _ONLY_READ)


def suffix_of(path: Path) -> str | None:
    """The suffix that names the file's format, in lower case. DICOM is known by content instead.

    Scanners also name DICOM files .img, so that suffix counts only beside a .hdr file.
    """
    suffix = _ending(path)
    return None if suffix in _PAIR_VOXELS and not pair_of(path)[0].is_file() else suffix


def module_for(suffix: str) -> Any:
    return importlib.import_module(f"lesionkit.io.{FORMATS[suffix]}")


def companions_of(path: Path) -> list[Path]:
    """The other files that belong to the scan which `path` names, as far as they exist.

    A header that cannot be read has none; reading the scan reports why.
    """
    suffix = suffix_of(path)
    if suffix in (*_PAIR_HEADERS, *_PAIR_VOXELS):
        files = [*pair_of(path), _sibling(path, (".mat",))]  # SPM keeps a matrix in the last
    elif suffix in _DETACHED and path.is_file():
        module = module_for(suffix)
        try:
            files = module.companions(path)
        except Exception:  # each library has errors of its own for a damaged file
            files = []
    else:
        files = []
    return [file for file in dict.fromkeys(files) if file != path and file.is_file()]


def is_pair_voxels(path: Path) -> bool:
    """True for the .img of a pair, which a search of a folder leaves to its .hdr."""
    return suffix_of(path) in _PAIR_VOXELS


def pair_of(path: Path) -> tuple[Path, Path]:
    """The .hdr and .img files of the scan that either names."""
    if _ending(path) in _PAIR_HEADERS:
        return path, _sibling(path, _PAIR_VOXELS)
    return _sibling(path, _PAIR_HEADERS), path


def _ending(path: Path) -> str | None:
    name = path.name.lower()
    suffix = name[name.rfind(".", 0, len(name.removesuffix(".gz"))) :]
    return suffix if suffix in FORMATS else None


def _sibling(path: Path, suffixes: tuple[str, ...]) -> Path:
    """The first that exists, in either letter case."""
    stem = path.name[: -len(_ending(path) or path.suffix)]
    names = [path.with_name(stem + end) for suffix in suffixes for end in (suffix, suffix.upper())]
    return next((name for name in names if name.exists()), names[0])
