"""Opens a saved model of any kind."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.extras import MissingExtraError, require
from lesionkit.learn import fingerprints, storage
from lesionkit.learn.texture.predictor import SUBSTITUTE, TexturePredictor

#: The module of each kind, and the extra that it needs.
_MODELS = {
    "TextureClassifier": ("lesionkit.learn.texture.classifier", "learn"),
    "ResNetClassifier": ("lesionkit.learn.networks.classifiers", "torch"),
    "CNNClassifier": ("lesionkit.learn.networks.classifiers", "torch"),
}


def load(path: str | os.PathLike[str], *, trusted: Sequence[str] = ()) -> Any:
    """The classifier that `save` wrote. Nothing is unpickled, and nothing is downloaded.

    Args:
        trusted: Types that a texture model's own `classifier` may use, beyond those of
            scikit-learn that skops knows. The error for such a model lists them.
    """
    header, members = storage.read(path)
    with _blaming(path):
        return _restored(header, members, trusted)


def load_to_predict(path: str | os.PathLike[str]) -> Any:
    """As `load`, but a texture model with the default SVM comes as a `TexturePredictor`."""
    header, members = storage.read(path)
    with _blaming(path):
        if header["model"] == "TextureClassifier" and SUBSTITUTE not in members:
            return TexturePredictor.restored(header, members)
        return _restored(header, members, trusted=())


def _restored(header: dict[str, Any], members: dict[str, bytes], trusted: Sequence[str]) -> Any:
    kind = check.one_of("model", header["model"], _MODELS)
    model = getattr(require(*_MODELS[kind]), kind)()
    model.classes_, model.uses_masks_ = np.array(header["classes"]), header["uses_masks"]
    model.trained_on_ = fingerprints.in_members(members)
    model._restore(header, members, trusted)
    return model


@contextlib.contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (MissingExtraError, storage.UntrustedModelError):
        raise
    except Exception as error:  # the readers of the members each have their own
        raise storage.damaged(path, error) from error
