"""A trained texture model as plain arrays. Importing scikit-learn would take a second."""

import io
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lesionkit.learn import fingerprints
from lesionkit.learn.samples import as_samples
from lesionkit.learn.texture.describing import Describer, describers_of, feature_table
from lesionkit.learn.texture.projection import Projection, Table

#: The member of a saved model that holds a classifier other than the SVM.
SUBSTITUTE = "classifier.skops"


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """The probabilities are softmax(rbf(points, vectors) @ weights + bias)."""

    vectors: Table
    weights: Table
    bias: Table
    gamma: float

    def predict_proba(self, points: Table) -> Table:
        lengths = np.add.outer(np.vecdot(points, points), np.vecdot(self.vectors, self.vectors))
        squares = np.maximum(lengths - 2 * points @ self.vectors.T, 0)
        margins = np.exp(-self.gamma * squares) @ self.weights + self.bias
        odds = np.exp(margins - margins.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class TexturePredictor:
    """Gives what the `TextureClassifier` of the same file would, if that has the default SVM."""

    is_network: ClassVar[bool] = False

    classes_: NDArray[Any]
    uses_masks_: bool
    trained_on_: frozenset[str] | None
    describers: list[Describer]
    feature_names: list[str]
    upright: bool
    projection: Projection
    machine: SupportVectors

    @classmethod
    def restored(cls, header: dict[str, Any], members: dict[str, bytes]) -> Self:
        return cls(
            np.array(header["classes"]),
            header["uses_masks"],
            fingerprints.in_members(members),
            describers_of(header["parameters"]["features"]),
            header["feature_names"],
            is_upright(header),
            arrays_in(members, Projection),
            arrays_in(members, SupportVectors),
        )

    def predict_proba(self, images: Any) -> Table:
        """The images must come with masks if the model uses them, and otherwise without."""
        table = feature_table(self.describers, as_samples(images), self.feature_names, self.upright)
        return self.machine.predict_proba(self.projection(table.rows))


def is_upright(header: dict[str, Any]) -> bool:
    return header["format"] > 1 and header["upright"]


def arrays_in(members: dict[str, bytes], kind: Any) -> Any:
    """A dataclass of this kind, each of whose fields was saved as an NPY file."""
    files = (io.BytesIO(members[f"{field.name}.npy"]) for field in fields(kind))
    return kind(*(np.load(file, allow_pickle=False) for file in files))
