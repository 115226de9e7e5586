"""The definition of each operation in plain array code, for NumPy or CuPy.

The signatures here are the interface of every backend. The public functions check a call and
allocate its outputs, so a backend only computes. Images are shaped (count, *space), or
(count, channels, *space) where they are called `channels`. Masks are bool or uint8, or None. Tables
are dense float64 arrays beside the images.

The definitions compute in float64, and the other backends are tested against them.
"""
