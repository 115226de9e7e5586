"""Why a peer has no time. A peer is never dropped without one of these."""

from dataclasses import dataclass
from enum import StrEnum


class NotInstalledError(ImportError):
    """A peer's library is not there. One that is there but fails to load is a failure."""


class CannotTakeError(Exception):
    """A peer's own statement that an input is outside what its library does."""


class Status(StrEnum):
    NOT_INSTALLED = "not installed"
    CANNOT_TAKE = "cannot take this input"
    LEFT_OUT = "left out"
    FAILED = "failed"


@dataclass(frozen=True)
class Absence:
    status: Status
    reason: str

    @classmethod
    def after(cls, error: Exception) -> "Absence":
        if isinstance(error, NotInstalledError):
            return cls(Status.NOT_INSTALLED, str(error))
        if isinstance(error, CannotTakeError):
            return cls(Status.CANNOT_TAKE, str(error))
        return cls(Status.FAILED, f"{type(error).__name__}: {' '.join(str(error).split())}")

    def __str__(self) -> str:
        return f"{self.status} ({self.reason})"
