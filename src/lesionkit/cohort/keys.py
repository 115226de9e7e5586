"""Digests that tell which input a result is for, and whether it still holds."""

import collections
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from lesionkit.cohort.cases import Case


def identities_of(case: Case, folder: Path, *more: str) -> list[str]:
    """By the image's path, and by the way to it from the output folder, which moves with it."""
    paths = (case.image, os.path.relpath(case.image, folder))
    return [digest([path, case.series, *more]) for path in paths]


def sources_of(cases: list[Case], folder: Path) -> list[str]:
    """Each case's identities. Its mask counts only where one image comes with several."""
    masks = collections.defaultdict(set)
    for case in cases:
        masks[case.image].add(case.mask)
    return [
        " ".join(identities_of(case, folder, *[case.mask] * (len(masks[case.image]) > 1)))
        for case in cases
    ]


def key_of(case: Case, settings: str) -> str:
    paths = (case.image, case.mask, case.prediction)
    return digest([settings, *(path and fingerprint(Path(path)) for path in paths)])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def fingerprint(path: Path) -> Any:
    try:
        files = sorted(p for p in path.iterdir() if p.is_file()) if path.is_dir() else [path]
        return [(f.name, (s := f.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for f in files]
    except OSError:
        return None
