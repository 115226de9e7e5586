"""What training minimises, and with which optimiser."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import torch
from timm.optim.muon import Muon
from torch import Tensor, nn
from torch.nn import functional

#: In a group of an optimiser's parameters, the share of the learning rate that it takes.
RATE_SHARE = "rate_share"

#: In cells. It makes the Dice of two empty masks 1.
_DICE_SMOOTHING = 10
_CROSS_ENTROPY_WEIGHT = 3
_FILTER_DECAY, _FILTER_MOMENTUM = 0.02, 0.9
_ORTHOGONALIZING_STEPS = 4
#: The share of the filters' learning rate that the other parameters take.
_OTHER_SHARE = 0.5


class Objective(Protocol):
    #: The name of the score that is followed beside the loss.
    measure: ClassVar[str]

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer: ...

    def __call__(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss; and for the history, the loss and the score, each summed over the batch."""


@dataclass(frozen=True)
class Classes:
    """Cross-entropy with a weight for each class, under Adam."""

    weights: Tensor

    measure: ClassVar[str] = "accuracy"

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam([p for p in network.parameters() if p.requires_grad], fused=True)

    def __call__(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        losses = functional.cross_entropy(logits, targets, reduction="none")
        sums = torch.stack([losses.detach().sum(), (logits.argmax(1) == targets).sum()])
        return (losses * self.weights[targets]).mean(), sums


@dataclass(frozen=True)
class Outlines:
    """Dice plus cross-entropy. Logits and targets are (image, label, ...), without the background.

    Attributes:
        per_image: Take Dice of each image, so that small tumours count as much as large ones.
            Otherwise it is that of the batch, which suits labels that most images lack.
    """

    per_image: bool

    measure: ClassVar[str] = "dice"

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        """Muon for the filters, as it needs far fewer steps than Adam, which takes the rest."""
        *filters, last = (p for p in network.parameters() if p.ndim > 1)
        others = [last, *(p for p in network.parameters() if p.ndim == 1)]
        return Muon(
            [
                {"params": filters, "weight_decay": _FILTER_DECAY, "nesterov": True},
                {"params": others, "use_fallback": True, RATE_SHARE: _OTHER_SHARE},
            ],
            momentum=_FILTER_MOMENTUM,
            ns_steps=_ORTHOGONALIZING_STEPS,
            ns_coefficients="original",
            adjust_lr_fn="original",
        )

    def __call__(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        logits, targets = logits.flatten(2), targets.flatten(2)
        # The background's logit is 0, so that one label's softmax is its sigmoid.
        total = functional.softplus(logits.logsumexp(1, keepdim=True))
        cross_entropy = (total - (logits * targets).sum(1, keepdim=True)).mean()
        found, axes = (logits - total).exp(), (2,) if self.per_image else (0, 2)
        shared, both = (found * targets).sum(axes), (found + targets).sum(axes)
        dice = ((2 * shared + _DICE_SMOOTHING) / (both + _DICE_SMOOTHING)).mean()
        loss = 1 - dice + _CROSS_ENTROPY_WEIGHT * cross_entropy
        return loss, len(targets) * torch.stack([loss, dice]).detach()
