"""Scaling and PCA, kept as plain arrays so that a saved model outlives scikit-learn's classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Projection:
    """A missing feature takes its training mean.

    Attributes:
        mean, scale: Of each feature over the training images.
        components: The principal axes of the scaled features, shaped (components, features).
    """

    mean: Table
    scale: Table
    components: Table

    @classmethod
    def fit(cls, table: Table, n_components: float | None) -> Self:
        # Applying a projection needs none of these, and they are slow to import.
        from sklearn.decomposition import PCA
        from sklearn.impute import SimpleImputer
        from sklearn.preprocessing import StandardScaler

        filled = SimpleImputer(keep_empty_features=True).fit_transform(table)
        scaler = StandardScaler().fit(filled)
        scaled = scaler.transform(filled)
        if n_components is None or not scaled.any():
            return cls(scaler.mean_, scaler.scale_, np.eye(table.shape[1]))
        solver = "covariance_eigh" if len(table) > table.shape[1] else "full"
        pca = PCA(min(n_components, *table.shape), svd_solver=solver).fit(scaled)
        return cls(scaler.mean_, scaler.scale_, pca.components_)

    def standardize(self, table: Table) -> Table:
        return np.nan_to_num((table - self.mean) / self.scale)

    def __call__(self, table: Table) -> Table:
        return self.standardize(table) @ self.components.T
