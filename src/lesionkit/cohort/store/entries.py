"""What the store knows of one case."""

import enum
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store.files import Written


class State(enum.StrEnum):
    """How the last run that had the case ended for it. Any earlier result outlasts all but DONE."""

    DONE = "done"
    FAILED = "failed"
    NOT_RUN = "not run"


class Inputs(NamedTuple):
    """Digests of a case's files. `stamp` is of their sizes and times, which is quick to take."""

    stamp: str
    contents: str


@dataclass(slots=True)
class Result:
    """What a command made of a case.

    Attributes:
        parameters: All that it depends on besides the files. Empty if that is unknown.
        inputs: None if it comes from a journal of format 1, and has not been confirmed since.
        files: By their kind, such as "mask".
        mask: With `mask_name`, what the case had then. A later run may have given it others.
    """

    parameters: Row
    inputs: Inputs | None
    rows: list[Row]
    files: dict[str, Written] = field(default_factory=dict)
    mask: str | None = None
    mask_name: str | None = None

    def case_as_it_was(self, case: Case) -> Case:
        if (case.mask, case.mask_name) == (self.mask, self.mask_name):
            return case
        return replace(case, mask=self.mask, mask_name=self.mask_name)


class Former(NamedTuple):
    """The digests by which format 1 told which input a result was for, and whether it held."""

    identities: tuple[str, ...]
    key: str


@dataclass(slots=True)
class Entry:
    """One case in an output folder.

    Attributes:
        name: Its files begin with it.
        route: The ways from the folder to the image and the mask, which last if all are moved.
        origin: A digest of the arguments that named the case.
        error: Why it is not DONE.
        earlier: The results that `result` has replaced, with their rows alone.
        replaced: The files of the last of those. A killed run may have left them in place.
        kept: The user's own files, which stood where one of the case's would be written.
        named_after: The patient that the case had when it got its name.
    """

    name: str
    case: Case
    route: tuple[str, str | None] = ("", None)
    origin: str = ""
    state: State = State.NOT_RUN
    error: str | None = None
    result: Result | None = None
    earlier: list[Result] = field(default_factory=list)
    replaced: list[Written] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    former: Former | None = None
    named_after: str = ""

    @property
    def warning(self) -> str | None:
        """What the user must be told of its result, whose first row holds that, and of its name."""
        remarks = [self.rows[0].get("warning")] if self.rows else []
        then, now = self.named_after.casefold(), self.case.patient.casefold()
        # Exported manifests lead to its files, so they cannot be renamed behind the user's back.
        if then and now and then != now:
            remarks.append(
                f"its patient is now {self.case.patient}, but it is still named {self.name}; "
                "use a new folder to name it anew"
            )
        return "; ".join(filter(None, remarks)) or None

    @property
    def rows(self) -> list[Row]:
        return self.result.rows if self.result else []

    @property
    def files(self) -> dict[str, Written]:
        return self.result.files if self.result else {}
