"""Sends a call on a Dask array to `lesionkit.core.chunked`, which is imported only then."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from lesionkit.core.frameworks.host import is_dask

Operation = TypeVar("Operation", bound=Callable[..., Any])


def accepts_dask(operation: Operation) -> Operation:
    @functools.wraps(operation)
    def dispatch(image: Any, *args: Any, **options: Any) -> Any:
        if type(image) is np.ndarray or not is_dask(image):
            return operation(image, *args, **options)
        call = inspect.signature(operation).bind(image, *args, **options)
        call.apply_defaults()
        return getattr(importlib.import_module("lesionkit.core.chunked"), operation.__name__)(
            **call.arguments
        )

    dispatch.__module__ = "lesionkit"  # where pickle finds it
    return cast(Operation, dispatch)
