"""System C: Otsu with FCM, four-direction Canny, and an SVM on DWT features, on mini-MIAS."""

import collections
from typing import NamedTuple

import numpy as np
from reproduction import DATA, Report, cross_validate, parser

import lesionkit as lk
from lesionkit import plotting
from lesionkit.learn import TextureClassifier

#: Info.txt counts in a frame of this side, with y from the bottom.
_FRAME = 1024
#: Half the side of a patch, in that frame.
_REACH = 64
_MARKED_ON_BACKGROUND = ("mdb212", "mdb214")


class Lesion(NamedTuple):
    kind: str
    severity: str
    center: tuple[int, int] | None


class Film:
    def __init__(self, name, rows):
        self.name, self.image = name, lk.read(DATA / f"mias/images/{name}.png").array
        self.patient = (int(name.removeprefix("mdb")) + 1) // 2
        self.scale = len(self.image) / _FRAME
        self.lesions = [self._lesion(*row) for row in rows if row[0] != "NORM"]
        self.enhanced = lk.clahe(lk.median_filter(self.image, 3))
        self.segmentation = lk.segment(self.image, "otsu-fcm")
        parts = lk.label(lk.opening(self.image > lk.otsu(self.image) / 2, 5))
        self.breast = parts == lk.regions(parts)["pixels"].argmax() + 1

    def _lesion(self, kind, severity, *place):
        if len(place) < 3 or self.name in _MARKED_ON_BACKGROUND:
            return Lesion(kind, severity, None)
        x, y = int(place[0]), int(place[1])
        return Lesion(kind, severity, (round((_FRAME - 1 - y) * self.scale), round(x * self.scale)))

    def masses(self):
        return [lesion for lesion in self.lesions if lesion.center and lesion.kind != "CALC"]

    def segmented(self):
        return self.enhanced * self.segmentation.mask

    def patch(self, center):
        reach = round(_REACH * self.scale)
        return self.image[tuple(slice(max(at - reach, 0), at + reach) for at in center)]

    def random_patch(self, random):
        return self.patch(random.choice(np.argwhere(lk.erode(self.breast, _REACH * self.scale))))


def read_films():
    rows = collections.defaultdict(list)
    for line in (DATA / "mias/Info.txt").read_text().splitlines():
        if line.startswith("mdb"):
            name, _tissue, *rest = line.split()
            rows[name].append(rest)
    return [Film(*entry) for entry in rows.items()]


def report_segmentation(report, films):
    shares = [film.segmentation.mask[film.breast].mean() for film in films]
    hits = [film.segmentation.mask[mass.center] for film in films for mass in film.masses()]
    row = {
        "films": len(films),
        "share of the breast in the mask": np.mean(shares),
        "masses": len(hits),
        "share of their centres in the mask": np.mean(hits),
    }
    report.table("segmentation", [row])
    steps = [
        {
            film.name: film.image,
            "enhanced": film.enhanced,
            "mask": plotting.overlay(film.image, film.segmentation.mask),
            "edges": film.segmentation.edges,
        }
        for film in [film for film in films if film.masses()][:3]
    ]
    report.gallery("segmentation", steps)


def tasks(films):
    """For each task, a list of (image, label, patient)."""
    random = np.random.default_rng(0)
    normal, abnormal = [f for f in films if not f.lesions], [f for f in films if f.lesions]
    masses = [(f.patch(m.center), m.severity, f.patient) for f in films for m in f.masses()]
    return {
        "films-abnormal": [
            (f.segmented(), "abnormal" if f.lesions else "normal", f.patient) for f in films
        ],
        "films-malignant": [
            (f.segmented(), max(lesion.severity for lesion in f.lesions), f.patient)
            for f in abnormal
        ],
        "patches-mass": [(patch, "mass", patient) for patch, _, patient in masses]
        + [(f.random_patch(random), "normal", f.patient) for f in normal],
        "patches-malignant": masses,
    }


def main():
    report, films = Report(parser(__doc__, "paper-c").parse_args().output), read_films()
    report_segmentation(report, films)
    rows = []
    for name, cases in tasks(films).items():
        images, labels, patients = zip(*cases, strict=True)
        model = TextureClassifier("published")
        scores = cross_validate(model, images, np.array(labels), np.array(patients))
        report.figure(f"{name}-confusion", scores.plot())
        rows.append({"task": name, **scores.scores()})
    report.table("classification", rows)


if __name__ == "__main__":
    main()
