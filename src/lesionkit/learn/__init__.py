"""Classifiers of images, and scikit-learn's view of the features and the clustering.

Each name is imported on first use, so only the networks and their transforms need PyTorch.
"""

from typing import TYPE_CHECKING, Any

from lesionkit.core.extras import require

if TYPE_CHECKING:
    from lesionkit.learn.clusterers import FuzzyCMeans as FuzzyCMeans
    from lesionkit.learn.clusterers import KMeans as KMeans
    from lesionkit.learn.cross_validation import CrossValidation as CrossValidation
    from lesionkit.learn.cross_validation import cross_validate as cross_validate
    from lesionkit.learn.evaluation import Evaluation as Evaluation
    from lesionkit.learn.evaluation import evaluate as evaluate
    from lesionkit.learn.likeness import group_by_likeness as group_by_likeness
    from lesionkit.learn.loading import load as load
    from lesionkit.learn.networks.classifiers import CNNClassifier as CNNClassifier
    from lesionkit.learn.networks.classifiers import ResNetClassifier as ResNetClassifier
    from lesionkit.learn.networks.transforms import Preprocess as Preprocess
    from lesionkit.learn.networks.transforms import augmentation as augmentation
    from lesionkit.learn.splits import NoPatientsWarning as NoPatientsWarning
    from lesionkit.learn.splits import split_by_patient as split_by_patient
    from lesionkit.learn.texture.classifier import TextureClassifier as TextureClassifier
    from lesionkit.learn.texture.features import GLCMFeatures as GLCMFeatures
    from lesionkit.learn.texture.features import IntensityFeatures as IntensityFeatures
    from lesionkit.learn.texture.features import RegionalFeatures as RegionalFeatures
    from lesionkit.learn.texture.features import WaveletFeatures as WaveletFeatures
    from lesionkit.learn.texture.radiomics import RadiomicsFeatures as RadiomicsFeatures

#: The module that defines each name.
_MODULES = {
    "CNNClassifier": "networks.classifiers",
    "CrossValidation": "cross_validation",
    "Evaluation": "evaluation",
    "FuzzyCMeans": "clusterers",
    "GLCMFeatures": "texture.features",
    "IntensityFeatures": "texture.features",
    "KMeans": "clusterers",
    "NoPatientsWarning": "splits",
    "Preprocess": "networks.transforms",
    "RadiomicsFeatures": "texture.radiomics",
    "RegionalFeatures": "texture.features",
    "ResNetClassifier": "networks.classifiers",
    "TextureClassifier": "texture.classifier",
    "WaveletFeatures": "texture.features",
    "augmentation": "networks.transforms",
    "cross_validate": "cross_validation",
    "evaluate": "evaluation",
    "group_by_likeness": "likeness",
    "load": "loading",
    "split_by_patient": "splits",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extra = "torch" if _MODULES[name].startswith("networks.") else "learn"
    return getattr(require(f"{__name__}.{_MODULES[name]}", extra), name)


def __dir__() -> list[str]:
    return list(_MODULES)
