"""Runs resolved calls on Dask arrays, which may be larger than memory.

Nothing here checks an argument: images, masks and parameters come as a backend takes them.
"""
