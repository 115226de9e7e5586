"""Digests of pixels, by which a saved model knows the images that it was trained on."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from lesionkit.learn.samples import Sample

#: The member of a saved model that lists them.
MEMBER = "trained-on.json"
_BYTES = 8


def fingerprint(sample: Sample) -> str:
    """The same under any name, format, dtype and storage order. No header enters it."""
    image, _ = replace(sample, mask=None).load(upright=True)
    values = np.ascontiguousarray(image.squeeze(), "<f4")
    digest = hashlib.sha256(repr(values.shape).encode())
    digest.update(values.data)
    return digest.digest()[:_BYTES].hex()


def as_members(fingerprints: frozenset[str] | None) -> dict[str, bytes]:
    return {} if fingerprints is None else {MEMBER: json.dumps(sorted(fingerprints)).encode()}


def in_members(members: dict[str, bytes]) -> frozenset[str] | None:
    """None for a model that has no such list."""
    return frozenset(json.loads(members[MEMBER])) if MEMBER in members else None
