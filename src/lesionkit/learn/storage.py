"""The container of a saved model: a ZIP of model.json and members that hold no code."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit._version import __version__
from lesionkit.io.files import UnreadableFileError, replacing

#: From 2 on, a texture model says whether it turns scans upright.
FORMAT = 2
_HEADER = "model.json"


class UntrustedModelError(ValueError):
    """A saved model names Python types that the caller has not vouched for."""


def write(path: str | os.PathLike[str], header: dict[str, Any], members: dict[str, bytes]) -> None:
    text = to_json({"format": FORMAT, "lesionkit": __version__, **header})
    with replacing(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in {_HEADER: text.encode(), **members}.items():
            # A ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), content)


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The header and the other members. ZIP's checksums reveal damage."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if any(m.compress_type != zipfile.ZIP_STORED for m in archive.infolist()):
                    raise ValueError("it is compressed")  # and might unpack to any size
                members = {name: archive.read(name) for name in archive.namelist()}
            header = json.loads(members.pop(_HEADER))
            is_newer = header["format"] > FORMAT
        except Exception as error:  # zipfile has a different exception for each kind of damage
            raise damaged(path, error) from error
    if is_newer:
        raise UnreadableFileError(
            f"cannot load {path}: it has format {header['format']}, from a newer lesionkit than "
            f"{__version__}, which reads up to format {FORMAT}; upgrade lesionkit"
        )
    return header, members


def damaged(path: str | os.PathLike[str], error: Exception) -> UnreadableFileError:
    return UnreadableFileError(
        f"cannot load {path}: it is damaged or was not saved by lesionkit "
        f"({type(error).__name__}: {error})"
    )


def to_json(value: Any) -> str:
    return json.dumps(value, indent=1, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"cannot save {value!r}; use plain numbers, text and lists as parameters")
