"""Keeps the warnings of each case for its rows, such as that a contour lies outside its scan."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

_REMARKS: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


@contextlib.contextmanager
def collected_remarks() -> Iterator[list[str]]:
    """`catch_warnings` would mix up the cases that a Dask worker runs on several threads."""
    warnings.filterwarnings("always", category=UserWarning, module="lesionkit")
    warnings.showwarning = _keep_or_show
    remarks: list[str] = []
    token = _REMARKS.set(remarks)
    try:
        yield remarks
    finally:
        _REMARKS.reset(token)


def _keep_or_show(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: Any = None,
    line: str | None = None,
) -> None:
    remarks = _REMARKS.get()
    if remarks is None or category is not UserWarning:
        text = warnings.formatwarning(message, category, filename, lineno, line)
        print(text, end="", file=file or sys.stderr)
    elif str(message) not in remarks:
        remarks.append(str(message))
