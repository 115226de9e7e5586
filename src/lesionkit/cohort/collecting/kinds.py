"""Which files of no known format may be scans, and so must not be passed over in silence."""

from pathlib import Path

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".7z", ".rar")
_OTHER_IMAGES = (
    ".gif", ".webp", ".avif", ".heic", ".jxl", ".jp2", ".j2k", ".jls", ".jfif", ".pbm", ".pnm",
    ".psd", ".exr", ".svs", ".ndpi", ".mrxs", ".scn", ".czi", ".lif", ".nd2", ".h5", ".hdf5",
    ".npz", ".par", ".rec", ".brik", ".gipl", ".vtk", ".vti", ".mif", ".mrc", ".fits", ".ljpeg",
    ".raw", ".zraw", ".img", ".img.gz", ".dcm.gz", ".nii.bz2", ".nii.zst",
)  # fmt: skip
SPREADSHEETS = (".xls", ".xlsx", ".xlsm", ".ods")
#: Documents, tables, programs and models. Plain text needs no entry.
_NO_IMAGES = (
    ".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".html", ".log", ".pdf", ".rtf",
    ".doc", ".docx", ".odt", ".ppt", ".pptx", *SPREADSHEETS, ".csv.gz",
    ".tsv.gz", ".json.gz", ".parquet", ".feather", ".sav", ".dta", ".rds", ".rdata", ".db",
    ".sqlite", ".exe", ".dll", ".so", ".jar", ".pyc", ".ico", ".lnk", ".chm", ".lkm", ".pt",
    ".pth", ".ckpt", ".checkpoint", ".safetensors", ".onnx", ".pkl", ".joblib", ".stl", ".ply",
    ".lkv",
)  # fmt: skip
_SNIFFED_BYTES = 1024


def foreign_suffix(name: str) -> str | None:
    """That of an archive, or of an image format that cannot be read."""
    name = name.lower()
    if not name.endswith((*_ARCHIVES, *_OTHER_IMAGES)):
        return None
    return next(suffix for suffix in (*_ARCHIVES, *_OTHER_IMAGES) if name.endswith(suffix))


def is_named_as_no_image(path: Path) -> bool:
    return path.name.lower().endswith(_NO_IMAGES)


def why_unreadable(path: Path) -> str | None:
    """Of a regular file that is not DICOM and has no known suffix. None if it is no scan."""
    suffix = foreign_suffix(path.name)
    if suffix in _ARCHIVES:
        return "it is an archive; unpack the scans in it"
    if suffix in (".img", ".img.gz"):
        return "it is not DICOM, and has no .hdr file beside it"
    if suffix:
        return f"{suffix} files cannot be read; convert it to NIfTI, TIFF or PNG"
    if is_named_as_no_image(path):
        return None
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
    if b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff")):  # text, or UTF-16
        return None
    return "it is in no format that can be read; if it is a scan, convert it to NIfTI, TIFF or PNG"
