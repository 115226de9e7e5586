"""Scans of no particular organ, with labels that only several sequences tell apart."""

import numpy as np

import lesionkit as lk


def sequences(seed, shape=(32, 32)):
    """Tissue with no air around it. Both spots are bright in "a", and label 4 alone in "b"."""
    random = np.random.default_rng(seed)
    labels, cells = np.zeros(shape, np.uint8), np.indices(shape).T
    for label, side in zip(random.permutation([2, 4]), (0.27, 0.73), strict=True):
        center = np.array([*random.uniform(0.35, 0.65, len(shape) - 1), side]) * shape
        labels[(np.linalg.norm(cells - center, axis=-1) < shape[-1] / 5.5).T] = label
    a, b = (random.normal(100, 8, shape) + 80 * spot for spot in (labels > 0, labels == 4))
    return {"a": a.astype(np.float32), "b": b.astype(np.float32)}, labels


def write_sequences(folder, count, shape=(32, 32), spacing=2.0):
    """Two scans for each patient, and the manifest, whose path is returned."""
    lines = ["image,b,mask,patient"]
    for i in range(count):
        images, labels = sequences(i, shape)
        for name, array in (images | {"m": labels}).items():
            lk.write(folder / f"{name}{i}.nii", lk.Image(array, (spacing,) * len(shape)))
        lines.append(f"a{i}.nii,b{i}.nii,m{i}.nii,P{i // 2}")
    (folder / "index.csv").write_text("\n".join(lines))
    return folder / "index.csv"
