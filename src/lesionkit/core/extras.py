"""Imports optional libraries on first use."""

import importlib
from typing import Any


class MissingExtraError(ImportError):
    """An optional library is needed and is not installed."""


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with lesionkit's '{extra}' extra: "
            f'run pip install ".[{extra}]" in the lesionkit folder'
        ) from error
