"""What the two network classifiers share."""

import functools
import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted
from torch import Tensor
from torch.nn.functional import cross_entropy, interpolate

from lesionkit.core import checks as check
from lesionkit.learn import storage
from lesionkit.learn.base import ImageClassifier
from lesionkit.learn.networks.architectures import Network
from lesionkit.learn.networks.batches import Slices
from lesionkit.learn.networks.checkpoints import Checkpoint, History, tensor_bytes
from lesionkit.learn.networks.devices import Device, Precision
from lesionkit.learn.networks.grad_cam import GradCam, grad_cam
from lesionkit.learn.networks.objectives import Classes
from lesionkit.learn.networks.training import Recipe, seeded, train
from lesionkit.learn.networks.transforms import Augmentation, Preprocess, augmentation
from lesionkit.learn.plots import history_figure
from lesionkit.learn.samples import Sample, as_labels, naming
from lesionkit.pipelines import Method

#: Parameters that suit one machine. They are not saved, and may change when a run resumes.
_LOCAL = ("device", "precision", "workers", "progress")


class _Validation(NamedTuple):
    samples: list[Sample]
    targets: list[int]


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkClassifier(ImageClassifier):
    """A PyTorch network on 2-D images.

    Args:
        size: The side of the network's input. With a mask, it sees the mask's surroundings.
        clustering: A method of `lesionkit.segment`; each pixel is replaced by its class's centre.
        augment: "full", "shear-zoom", "rotations" or None; see `augmentation`.
        learning_rate: Adam's peak rate. It rises for a tenth of the run, then falls to zero.
        class_weight: "balanced" weighs each class by the inverse of its size; None does not.
        average_mirror: Predict the mean over the image and its mirror image. Turn it off, along
            with `augment`, if a class depends on left and right.
        average_zoom: Predict from a copy that is enlarged by a seventh as well.
        device: "auto" takes a CUDA GPU if there is one; or "cpu", "cuda", "cuda:1".
        precision: Of training. "auto" is bfloat16 where the hardware has it. Predictions are
            always made in float32.
        workers: DataLoader processes; by default 1 beside a CPU and up to 8 beside a GPU.
        progress: Show a bar; by default only on a terminal.

    Attributes:
        network_: The `torch.nn.Module`.
        history_: For each epoch, the loss, the accuracy, the seconds taken and those spent waiting
            for input, and the loss and accuracy on `validation`.
    """

    is_network = True
    #: The smallest input that leaves batch norm more than one value in the last layer.
    _least_size: ClassVar[int]

    # Each network has its own defaults for these five.
    size: int
    augment: Augmentation | None
    epochs: int
    learning_rate: float
    average_zoom: bool

    clustering: Method | None = None
    batch_size: int = 16
    class_weight: Literal["balanced"] | None = "balanced"
    average_mirror: bool = True
    device: str = "auto"
    precision: Precision = "auto"
    workers: int | None = None
    progress: bool | None = None
    random_state: int = 0

    network_: Network = field(init=False)
    history_: History = field(init=False)

    def fit(
        self,
        images: Any,
        labels: Any,
        masks: Any = None,
        groups: Any = None,
        *,
        validation: tuple[Any, Any] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Trains on every image for `epochs`. Nothing is split off, so `groups` has no effect.

        Args:
            validation: (images, labels) of other patients, scored after each epoch for
                `history_`. They influence nothing.
            checkpoint: A file that is written after each epoch. If it exists, training goes on
                from it, and on a CPU ends with the same weights as an unbroken run.
        """
        samples, labels, _ = self._begin_fit(images, labels, masks, groups)
        device = Device.choose(self.device, self.precision)
        recipe, targets = self._recipe(len(labels), device), self._targets(labels)
        objective = Classes(torch.tensor(self._class_weights(labels), device=device.place))
        check.integer("size", self.size, self._least_size, 4096)
        slices = Slices(samples, targets, self._preprocess(), augmentation(self.augment))
        watched = None if validation is None else self._validation(*validation)
        run = self._digest(slices)
        with seeded(recipe.seed, device):
            network = self._network(pretrained=True)
            validate = functools.partial(self._validate, network, device, watched)
            resumable = None if checkpoint is None else Checkpoint(Path(checkpoint), run)
            self.history_ = train(network, slices, objective, recipe, device, validate, resumable)
        self.network_ = network
        return self

    def grad_cam(self, image: Any, mask: Any = None, *, label: Any = None) -> GradCam:
        """Where the network finds evidence for `label`, by default its prediction."""
        check_is_fitted(self)
        [sample] = self._as_trained([image], None if mask is None else [mask])
        if label is None:
            label = self.predict([sample]).item()
        [target] = self._targets(np.array([label]))
        return grad_cam(self.network_, self._placed(), self._preprocess()(sample), target, label)

    def plot_history(self) -> Any:
        """A Matplotlib figure of the accuracy and the loss by epoch."""
        check_is_fitted(self)
        return history_figure(self.history_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _network(self, pretrained: bool) -> Network:
        raise NotImplementedError

    def _preprocess(self) -> Preprocess:
        return Preprocess(self.size, self.clustering)

    def _class_weights(self, labels: NDArray[Any]) -> list[float]:
        check.one_of("class_weight", self.class_weight, ("balanced", None))
        return compute_class_weight(self.class_weight, classes=self.classes_, y=labels).tolist()

    def _recipe(self, count: int, device: Device) -> Recipe:
        usual = device.workers(beside_a_cpu=1)
        return Recipe(
            (count,) * check.integer("epochs", self.epochs, 1, 10**6),
            check.integer("batch_size", self.batch_size, 1, 10**6),
            check.positive("learning_rate", self.learning_rate),
            check.integer("random_state", self.random_state, 0, 2**32),
            usual if self.workers is None else check.integer("workers", self.workers, 0, 256),
            self.progress,
        )

    def _targets(self, labels: NDArray[Any]) -> list[int]:
        classes = self.classes_.tolist()
        return [classes.index(check.one_of("label", label, classes)) for label in labels.tolist()]

    def _validation(self, images: Any, labels: Any) -> _Validation:
        samples = self._as_trained(images, None)
        return _Validation(samples, self._targets(as_labels(labels, len(samples))))

    def _saved_parameters(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name not in _LOCAL}

    def _digest(self, slices: Slices) -> str:
        """Identifies the run. It reads every sample, so a bad one stops it before it starts."""
        about = [self._saved_parameters(), self.classes_, slices.targets]
        digest = hashlib.sha256(storage.to_json(about).encode())
        for position, sample in enumerate(slices.samples):
            with naming(slices.samples, position):
                digest.update(Preprocess(self._least_size)(sample).numpy().tobytes())
        return digest.hexdigest()

    def _validate(
        self, network: Network, device: Device, watched: _Validation | None
    ) -> dict[str, float]:
        if watched is None:
            return {}
        logits = self._logits(network, device, watched.samples)
        targets = torch.tensor(watched.targets)
        return {
            "validation_loss": cross_entropy(logits, targets).item(),
            "validation_accuracy": (logits.argmax(1) == targets).double().mean().item(),
        }

    def _logits(
        self, network: Network, device: Device, samples: list[Sample], averaged: bool = False
    ) -> Tensor:
        preprocess, parts = self._preprocess(), []
        network.eval()
        for start in range(0, len(samples), self.batch_size):
            inputs = []
            for position in range(start, min(start + self.batch_size, len(samples))):
                with naming(samples, position):
                    inputs.append(preprocess(samples[position]))
            batch = torch.stack(inputs)
            with torch.inference_mode(), device.autocast():
                views = self._views(batch) if averaged else [batch]
                parts.append(torch.stack([network(device.send(view)) for view in views]).mean(0))
        return torch.cat(parts).cpu()

    def _views(self, batch: Tensor) -> list[Tensor]:
        views = [batch]
        if self.average_zoom:
            views.append(interpolate(batch, self.size * 8 // 7, mode="bilinear"))
        if self.average_mirror:
            views += [view.flip(-1) for view in views]
        return views

    def _placed(self) -> Device:
        device = Device.choose(self.device, "float32")
        device.adopt(self.network_)
        return device

    def _probabilities(self, samples: list[Sample]) -> NDArray[np.float64]:
        logits = self._logits(self.network_, self._placed(), samples, averaged=True)
        return logits.double().softmax(1).numpy()

    def _export(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        settings = {"parameters": self._saved_parameters(), "history": self.history_}
        return settings, {"weights.safetensors": tensor_bytes(self.network_.state_dict())}

    def _restore(self, header: dict[str, Any], members: dict[str, bytes], trusted: Any) -> None:
        self.set_params(**header["parameters"])
        with torch.random.fork_rng(devices=[]):
            network = self._network(pretrained=False)
        network.load_state_dict(safetensors.torch.load(members["weights.safetensors"]))
        self.network_, self.history_ = network.eval(), header["history"]
