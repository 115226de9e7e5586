"""Cases as the samples of a classifier."""

from dataclasses import dataclass
from typing import Self

from lesionkit.cohort.cases import Case
from lesionkit.cohort.reading import labels_column, open_case
from lesionkit.cohort.rows import Row
from lesionkit.core.images import Image
from lesionkit.learn.samples import Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseSample(Sample):
    """It is read each time it is needed, so that memory stays flat. `image` names it in errors."""

    case: Case

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.title, case.mask, case=case)

    def read(self) -> tuple[Image, Image | None]:
        opened = open_case(self.case)
        return opened.image, None if self.mask is None else opened.mask()

    def mask_columns(self) -> Row:
        """What a table says of its mask's labels."""
        return {} if self.mask is None else labels_column(self.read()[1])
