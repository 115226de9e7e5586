"""Whom a file says that it shows. That serves to keep one person's scans together, and must reach
no output, not even as a digest: ids are few enough to try them all."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lesionkit.core.extras import require
from lesionkit.io import hdf5, matlab
from lesionkit.io.files import Request, is_dicom
from lesionkit.io.formats import suffix_of
from lesionkit.io.reading import blaming

#: What anonymisers leave in place of an id or a name.
_NOBODY = re.compile(
    r"[\W_0X]*|(?:ANON(?:YMOUS|YMI[SZ]ED)?|UNKNOWN|NONE|NULL|N/?A|REMOVED|DE-?IDENTIFIED|PATIENT"
    r"|NAME|ID|NO|[\W_])+"
)
#: CBIS-DDSM gives each view of a woman its own id: "Mass-Training_P_00001_LEFT_CC".
_VIEW_OF_CBIS = re.compile(r"(?:MASS|CALC)-(?:TRAINING|TEST)_(P_\d+)_.*")
#: In Figshare's brain tumours, "MR040240" and "MR040240B" are one person.
_VISIT_LETTER = re.compile(r"(?<=\d)[A-Z]$")


class Person(NamedTuple):
    """Each is empty if the file does not state it."""

    id: str = ""
    name: str = ""
    study: str = ""


def in_dicom(path: Path) -> Person | None:
    """Of a file, or of the first image in a folder. None if there is no DICOM."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    for file in files:
        if file.is_file() and suffix_of(file) is None and is_dicom(file):
            from lesionkit.io.dicom import headers, tags  # it imports pydicom

            with blaming(file), headers.without_warnings():
                header = headers.open_header(file)
                if header.kind == "image":
                    code, name = (tags.code(header, key) for key in ("PatientID", "PatientName"))
                    code = view[1] if (view := _VIEW_OF_CBIS.fullmatch(code)) else code
                    study = tags.code(header, "StudyInstanceUID")
                    return Person(_unless_nobody(code), _unless_nobody(name), study)
    return None


def in_matlab(path: Path) -> str:
    """The `cjdata.PID` of a MAT file, or "" if it has none."""
    if suffix_of(path) != ".mat":
        return ""
    with blaming(path):
        stated = _pid_in_hdf5(path) if matlab.is_version_73(path) else _pid_in_version_5(path)
    return _VISIT_LETTER.sub("", stated.strip("\0 ").upper())


def _unless_nobody(text: str) -> str:
    return "" if _NOBODY.fullmatch(text) else text


def _pid_in_hdf5(path: Path) -> str:
    with require("h5py", "io").File(path) as file:
        pid = file.get("cjdata/PID")
        if pid is None or not hasattr(pid, "dtype") or pid.attrs.get("MATLAB_empty"):
            return ""
        values = np.ravel(hdf5.values_of(pid)).tolist()
        is_text = pid.attrs.get("MATLAB_class") == b"char" or len(values) > 1
        return "".join(map(chr if is_text else str, values))


def _pid_in_version_5(path: Path) -> str:
    matlab.read(Request(path, None, None, False))  # it checks every size before SciPy trusts it
    struct = require("scipy.io", "io").loadmat(path, variable_names=["cjdata"]).get("cjdata")
    if struct is None or struct.size != 1 or "PID" not in (struct.dtype.names or ()):
        return ""
    return "".join(map(str, np.ravel(struct["PID"].item()).tolist()))
