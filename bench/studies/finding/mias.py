"""The "mammogram" figures."""

import collections

import numpy as np
from common import DATA, rate, show

import lesionkit as lk

MASSES = ("CIRC", "SPIC", "MISC", "ARCH", "ASYM")
#: Their marked positions fall on the background.
MISPLACED = ("mdb212", "mdb214")
#: The side of the films in which Info.txt gives its positions.
FULL_SIDE = 1024


def films(half):
    """The marked masses of each film that has some, and none for each normal film.

    A woman's films are an odd one and the next. Women alternate between the halves.
    """
    masses = {}
    for line in (DATA / "mias/Info.txt").read_text().splitlines():
        name, tissue, kind, *mark = line.split()
        woman = (int(name[3:]) + 1) // 2
        if name in MISPLACED or ("tuning", "test")[woman % 2] != half:
            continue
        if kind == "NORM":
            masses[name] = []
        elif kind in MASSES and len(mark) == 4:
            x, y, radius = map(int, mark[1:])
            masses.setdefault(name, []).append((kind, tissue, (FULL_SIDE - y, x), radius))
    return masses


def largest_regions(mask):
    """A pipeline has no scores, so its candidates are its regions by size."""
    regions = lk.regions(lk.label(mask))
    return regions["centroid"][np.argsort(-regions["size"])]


def measure(half):
    outcomes = collections.defaultdict(list)
    for name, masses in films(half).items():
        image = lk.read(DATA / f"mias/images/{name}.png")
        found = lk.find_tumor(image, "mammogram")
        outcomes[f"finding on a film {'with' if masses else 'without'} a mass"].append(
            found.mask.any()
        )
        centers = [candidate.center for candidate in found.candidates]
        scale = FULL_SIDE / image.shape[0]
        for kind, tissue, center, radius in masses:

            def is_hit(centers, center=center, radius=radius, scale=scale):
                places = scale * (np.reshape(centers, (-1, 2)) + 0.5)
                return (np.linalg.norm(places - center, axis=1) <= radius).any()

            for best in (1, 3, 5):
                outcomes[f"hit by the best {best}"].append(is_hit(centers[:best]))
            for group in (kind, f"tissue {tissue}"):
                outcomes[f"hit by the best 3: {group}"].append(is_hit(centers[:3]))
            outcomes["hit by the mask"].append(found.mask.any() and is_hit(centers[:1]))
            for method in ("kmeans", "kifcm", "otsu-fcm"):
                regions = largest_regions(lk.segment(image, method).mask)
                outcomes[f"hit by the 3 largest regions of {method}"].append(is_hit(regions[:3]))
    show(f"mini-MIAS, {half} half", [rate(*item) for item in sorted(outcomes.items())])
