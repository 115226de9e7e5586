"""The ellipsoid of least volume around some points, by a primal-dual interior-point method.

With each point lifted to q = (z, y, x, 1), it is the section of the form M with the greatest
determinant for which no q'Mq exceeds 1. Those bounds are linear in the ten entries of M.
"""

import numpy as np

from lesionkit.reference.types import Array

#: The search ends when the logarithm of the determinant is this near to its bound.
_TOLERANCE = 1e-9
_MOST_STEPS = 100
#: Each step aims for this share of the present gap, and goes this far towards a boundary at most.
_GAP_SHARE, _BOUNDARY_SHARE = 0.1, 0.99

_ROWS, _COLUMNS = np.triu_indices(4)
#: The symmetric matrices of which M is a sum.
_BASIS = np.zeros((len(_ROWS), 4, 4))
_BASIS[range(len(_ROWS)), _ROWS, _COLUMNS] = _BASIS[range(len(_ROWS)), _COLUMNS, _ROWS] = 1


def least_ellipsoid(points: Array) -> Array:
    """The matrix whose eigenvalues are its squared semi-axes, for (points, 3) that span a solid."""
    # The problem is the same in any affine frame, and best conditioned where the points are round.
    stretch = np.linalg.cholesky(np.cov(points.T, bias=True))
    rounded = np.linalg.solve(stretch, (points - points.mean(axis=0)).T).T
    inverse = np.linalg.inv(_greatest_form(np.column_stack([rounded, np.ones(len(points))])))
    centre, last = inverse[:3, 3], inverse[3, 3]
    section = (inverse[:3, :3] - np.outer(centre, centre) / last) * (1 - 1 / last)
    return stretch @ section @ stretch.T


def _greatest_form(lifted: Array) -> Array:
    terms = np.einsum("pi,kij,pj->pk", lifted, _BASIS, lifted)
    lengths = np.square(lifted).sum(axis=1)
    form = np.eye(4) / (2 * lengths.max())
    slack = 1 - lengths / (2 * lengths.max())
    weights = np.full(len(lifted), 2 * lengths.max() / len(lifted))
    for _ in range(_MOST_STEPS):
        gap = weights @ slack
        pull = _GAP_SHARE * gap / len(lifted) / slack
        turned = np.linalg.inv(form) @ _BASIS
        curvature = np.einsum("kij,lji->kl", turned, turned)
        gradient = np.einsum("kii->k", turned) - pull @ terms
        change = np.linalg.solve(curvature + terms.T * (weights / slack) @ terms, gradient)
        # Below 1, a step of this length cannot take the form out of the positive definite ones.
        length = np.sqrt(change @ curvature @ change)
        if gap + length**2 < _TOLERANCE:
            break
        rise = terms @ change
        reweighting = pull - weights + weights / slack * rise
        strain = max(length, (rise / slack).max(), (-reweighting / weights).max())
        step = _BOUNDARY_SHARE / max(strain, _BOUNDARY_SHARE)
        form = form + step * np.tensordot(change, _BASIS, 1)
        slack, weights = slack - step * rise, weights + step * reweighting
    return form
