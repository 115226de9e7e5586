"""What `lesionkit radiomics` does to each case."""

import collections
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from lesionkit.biomarkers.api import measure
from lesionkit.biomarkers.settings import Settings
from lesionkit.cohort.cases import Case
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.reading import CHOOSE_A_MASK, OpenCase, labels_column, open_case
from lesionkit.cohort.regions import regions_of
from lesionkit.cohort.rows import Row
from lesionkit.cohort.task import Task
from lesionkit.cohort.tasks import radiomics_file
from lesionkit.cohort.tasks.radiomics_methods import methods_of
from lesionkit.core.images import Image
from lesionkit.io.labels import labels_in

#: Those that each get a row. With None, the whole mask is one region.
Labels = tuple[int, ...] | Literal["all"] | None

_NO_MASK = "it has no mask; put one beside it, name one in a manifest, or give --mask"
_COUNTS_AND_BINS = (
    "mask_voxels", "shape_voxels", "value_voxels", "levels", "bin_origin", "bin_width",
)  # fmt: skip


@dataclass(frozen=True)
class RadiomicsTask(Task):
    settings: Settings
    labels: Labels = None

    command = "radiomics"
    results_since = "0.2.0"
    measures_masks = True

    def options(self) -> Row:
        labels = list(self.labels) if isinstance(self.labels, tuple) else self.labels
        return radiomics_file.plain(self.settings) | ({"label": labels} if labels else {})

    def plan(self, cases: list[Case]) -> list[Case]:
        return [c if c.mask or c.problem else replace(c, problem=_NO_MASK) for c in cases]

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        opened = open_case(case)
        # A segment that is chosen by name is read as 0 and 1, so its own label is not known.
        if self.labels is None or case.mask_name:
            return [self._of_the_mask(opened)]
        return self._of_each_label(opened)

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        """A line for each kind of row, since sizes compare only within a kind."""
        spacings = collections.defaultdict(list)
        for row in rows:
            if row["mask_voxels"]:
                spacings[row["dimensions"], row["unit"]].append(row["spacing"])
        summary = []
        for (dimensions, unit), own in sorted(spacings.items()):
            spacing = own[0] if len(set(own)) == 1 else f"{len(set(own))} different"
            summary.append(
                {"regions": len(own), "dimensions": dimensions, "unit": unit, "spacing": spacing}
            )
            if len(spacings) > 1:
                summary[-1]["warning"] = "does not compare with the other rows"
        return summary

    def record(self) -> Row:
        return {"software": "lesionkit", "methods": methods_of(self.settings)}

    def texts(self, parameters: Row) -> dict[str, str]:
        return {f"{self.command}.toml": radiomics_file.text_of(parameters)}

    def left_out_of_the_report(self) -> tuple[str, ...]:
        return tuple(f"{each.name}_" for each in self.settings.filters)

    def _of_the_mask(self, opened: OpenCase) -> Row:
        mask = opened.mask(f"{CHOOSE_A_MASK}, or measure each with --per-label")
        assert mask is not None
        about, label = labels_column(mask), None
        if about and self.settings.preset == "pyradiomics" and len(labels_in(mask.array)) > 1:
            remark = (
                f"its mask has the labels {about['mask_labels']}, and preset pyradiomics takes "
                "only label 1; choose with --mask-name, or measure each with --per-label"
            )
            if 1 not in labels_in(mask.array):
                raise ValueError(remark)
            warnings.warn(remark, stacklevel=2)
            about, label = {"mask_labels": "1"}, 1
        found = measure(opened.image, mask, self.settings, label)
        return about | self._diagnostics(opened.image, found.diagnostics) | found

    def _of_each_label(self, opened: OpenCase) -> list[Row]:
        """A region with no voxel keeps its row, so that every case has the same ones."""
        columns, layers = regions_of(opened)
        wanted = self.labels if isinstance(self.labels, tuple) else tuple(columns)
        rows: dict[int, Row] = {}
        for layer, held in layers:
            if labels := [label for label in held if label in wanted]:
                rows |= zip(labels, self._of_labels(opened.image, layer, labels), strict=True)
        if not rows:
            held = [label for _, labels in layers for label in labels]
            raise ValueError(
                f"its mask has none of the labels {_listed(wanted)}; it has {_listed(sorted(held))}"
                if held
                else "its mask is empty"
            )
        if absent := [label for label in wanted if label not in columns]:
            warnings.warn(f"its mask has no label {_listed(absent)}", stacklevel=2)
        return [
            columns.get(label, {"region": label}) | rows.get(label, {"mask_voxels": 0})
            for label in wanted
        ]

    def _of_labels(self, image: Image, layer: Image, labels: list[int]) -> list[Row]:
        found = measure(image, layer, self.settings, labels)
        del found["label"]
        return [
            self._diagnostics(image, diagnostics) | features
            for diagnostics, features in zip(_rows(found.diagnostics), _rows(found), strict=True)
        ]

    def _diagnostics(self, image: Image, found: Row) -> Row:
        dimensions, unit = len(found["spacing"]), found["unit"]
        row = {"dimensions": dimensions, "unit": unit}
        row["spacing"] = _listed(found["spacing"]) if unit == "mm" else None
        if image.spacing and (self.settings.resample or image.ndim > dimensions):
            row["scan_spacing"] = _listed(image.spacing)
        return row | {name: found[name] for name in _COUNTS_AND_BINS}


def _rows(columns: dict[str, Any]) -> list[Row]:
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def _listed(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.7g}" if number % 1 else str(int(number)) for number in numbers)
