"""`lesionkit.kmeans` and `lesionkit.fuzzy_cmeans` as scikit-learn estimators on tables."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lesionkit.core import checks as check
from lesionkit.ops.clustering import MAX_CLASSES, fuzzy_cmeans, kmeans


@dataclass(repr=False, eq=False)
class _Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int = 3
    _: KW_ONLY
    init: Any = None
    max_iter: int = 300
    tol: float = 1e-5
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        table = validate_data(self, X)
        if len(table) < check.integer("n_clusters", self.n_clusters, 1, MAX_CLASSES):
            raise ValueError(
                f"n_samples={len(table)} is below n_clusters={self.n_clusters}; use fewer clusters"
            )
        seed = int(check_random_state(self.random_state).randint(2**31))
        result = self._run(
            table, init=self.init, max_iter=self.max_iter, tol=self.tol, random_state=seed
        )
        self.cluster_centers_, self.labels_ = result.centers, _from_zero(result.labels)
        self.n_iter_ = max(result.n_iter, 1)  # scikit-learn counts a direct solution as one step
        self.inertia_ = -self._score(table)
        self._n_features_out = len(result.centers)
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster with the nearest centre."""
        return _from_zero(self._assign(self._checked(X)).labels)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The distance to each centre."""
        return euclidean_distances(self._checked(X), self.cluster_centers_)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        return self._score(self._checked(X))

    def _score(self, table: NDArray[Any]) -> float:
        centers = self.cluster_centers_
        return -kmeans(table[None], len(centers), channel_axis=-1, init=centers, max_iter=0).inertia

    def _checked(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)

    def _assign(self, table: NDArray[Any]) -> Any:
        return self._run(table, init=self.cluster_centers_, max_iter=0)

    def _run(self, table: NDArray[Any], **options: Any) -> Any:
        """Clusters the table as an image of one row, whose channels are the columns."""
        raise NotImplementedError


def _from_zero(labels: NDArray[np.uint8]) -> NDArray[np.int32]:
    return labels[0].astype(np.int32) - 1


class KMeans(_Clusterer):
    """K-means on up to 256 columns. One column is split at the global optimum.

    Clusters are numbered from 0 by rising centre. The options are those of `lesionkit.kmeans`.

    >>> from lesionkit.learn import KMeans
    >>> KMeans(2).fit_predict([[0], [1], [10], [11]])
    array([0, 0, 1, 1], dtype=int32)
    """

    def _run(self, table: NDArray[Any], **options: Any) -> Any:
        return kmeans(table[None], self.n_clusters, channel_axis=-1, **options)


@dataclass(repr=False, eq=False, kw_only=True)
class FuzzyCMeans(_Clusterer):
    """Fuzzy C-means from the K-means centres, numbered as in `KMeans`. `m` is the fuzziness."""

    m: float = 2.0

    def predict_proba(self, X: Any) -> NDArray[np.floating[Any]]:
        """The memberships, shaped (samples, clusters)."""
        return self._assign(self._checked(X)).memberships[:, 0].T

    def _run(self, table: NDArray[Any], **options: Any) -> Any:
        return fuzzy_cmeans(table[None], self.n_clusters, m=self.m, channel_axis=-1, **options)
