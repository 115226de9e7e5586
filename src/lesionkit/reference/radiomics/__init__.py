"""The IBSI's intensity and texture features, for NumPy alone.

`images` and masks are (count, *space). Pixels that are masked out, NaN or infinite take no part,
and a feature that is undefined is NaN. Features come in the IBSI's order.
"""
