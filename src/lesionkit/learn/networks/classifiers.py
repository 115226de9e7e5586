"""The two network classifiers and their defaults."""

from dataclasses import KW_ONLY, dataclass

from lesionkit.core import checks as check
from lesionkit.learn.networks.architectures import Network, Weights, resnet, small_cnn
from lesionkit.learn.networks.base import NetworkClassifier
from lesionkit.learn.networks.transforms import Augmentation


@dataclass(repr=False, eq=False)
class ResNetClassifier(NetworkClassifier):
    """A pretrained ResNet under the published head: flatten, dense 128 with ReLU, and one sigmoid
    unit, or a softmax for more than two classes.

    Args:
        backbone: The name of a ResNet and its weights in timm.
        weights: "hub" fetches them from the Hugging Face hub, once. A path reads a local
            .safetensors or .pth file. None starts from random weights.
        frozen: Train the head alone. Otherwise all is fine-tuned but the stem and the first stage.

    The other arguments are those of `NetworkClassifier`.
    """

    _least_size = 33

    backbone: str = "resnet50.a1_in1k"
    _: KW_ONLY
    weights: Weights = "hub"
    frozen: bool = False
    size: int = 288
    augment: Augmentation | None = "full"
    epochs: int = 12
    learning_rate: float = 5e-4
    average_zoom: bool = True

    def _network(self, pretrained: bool) -> Network:
        weights = self.weights if pretrained else None
        return resnet(len(self.classes_), self.backbone, weights, self.frozen)


@dataclass(repr=False, eq=False, kw_only=True)
class CNNClassifier(NetworkClassifier):
    """A small network trained from scratch: four blocks of convolution, batch norm and pooling,
    then dropout, dense 128 and the output.

    Args:
        width: The channels of the first block; each next block has twice as many.
        dropout: The share of features dropped before the dense layer.

    The other arguments are those of `NetworkClassifier`.
    """

    _least_size = 16

    width: int = 16
    dropout: float = 0.3
    size: int = 128
    augment: Augmentation | None = "rotations"
    epochs: int = 30
    learning_rate: float = 2e-3
    average_zoom: bool = False

    def _network(self, pretrained: bool) -> Network:
        if not 0 <= check.number("dropout", self.dropout) < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {self.dropout}")
        width = check.integer("width", self.width, 1, 1024)
        return small_cnn(len(self.classes_), width, self.dropout)
