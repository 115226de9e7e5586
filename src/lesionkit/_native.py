"""The compiled CPU module: its kernels, limits and named columns.

The import linter cannot see a compiled module, so the layers reach it through this one.
"""

from lesionkit import _cpu as cpu

__all__ = ["cpu"]
