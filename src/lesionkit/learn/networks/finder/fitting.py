"""Gives a network that outlines to the trainer."""

import functools
import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lesionkit.core.types import Array
from lesionkit.finding.network import Design, Network
from lesionkit.learn.networks.batches import Examples
from lesionkit.learn.networks.checkpoints import Checkpoint, History
from lesionkit.learn.networks.devices import Device, Precision
from lesionkit.learn.networks.finder.torch_network import TrainableNetwork
from lesionkit.learn.networks.objectives import Outlines
from lesionkit.learn.networks.torch_setup import share_threads
from lesionkit.learn.networks.training import Recipe, seeded, train

#: For slices and for volumes.
_BATCH_SIZES = {2: 16, 3: 4}
_LEARNING_RATE = 0.02
_STEPS_PER_EPOCH = 200
#: After each epoch, the same batches of the held-out scans are scored.
_WATCHED_BATCHES = 8


@dataclass(frozen=True)
class Run:
    """How to train, whatever is trained.

    Attributes:
        checkpoint: Each network keeps its state in a file of this name, with its own name added.
    """

    seed: int = 0
    device: str = "auto"
    precision: Precision = "auto"
    checkpoint: Path | None = None
    progress: bool | None = None

    def checkpoint_of(self, name: str) -> Path | None:
        return self.checkpoint and Path(f"{self.checkpoint}-{name}.checkpoint")


@dataclass(frozen=True)
class Lesson:
    """One network and what it learns from. `digest` tells its data from any other."""

    name: str
    design: Design
    objective: Outlines
    examples: Examples
    digest: str
    held_out: Examples | None = None


def fit(lesson: Lesson, steps: int, run: Run) -> tuple[Network, History]:
    share_threads()
    device, batch_size = Device.choose(run.device, run.precision), _BATCH_SIZES[lesson.design.axes]
    epochs = np.array_split(range(steps), math.ceil(steps / _STEPS_PER_EPOCH))
    draws = tuple(batch_size * len(epoch) for epoch in epochs)
    # Beside a CPU, a worker would only take a core from PyTorch.
    workers = device.workers(beside_a_cpu=0)
    recipe = Recipe(draws, batch_size, _LEARNING_RATE, run.seed, workers, run.progress)
    path, about = run.checkpoint_of(lesson.name), [lesson.digest, lesson.design, steps, run.seed]
    checkpoint = None if path is None else Checkpoint(path, digest_of(about))
    with seeded(run.seed, device):
        network = TrainableNetwork(lesson.design)
        validate = functools.partial(_validate, network, lesson, batch_size, device)
        history = train(
            network, lesson.examples, lesson.objective, recipe, device, validate, checkpoint
        )
    return network.frozen(), history


def digest_of(about: object, arrays: Iterable[Array] = ()) -> str:
    digest = hashlib.sha256(repr(about).encode())
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()


def _validate(
    network: TrainableNetwork, lesson: Lesson, batch_size: int, device: Device
) -> dict[str, float]:
    if not lesson.held_out:
        return {}
    network.eval()
    count, sums = _WATCHED_BATCHES * batch_size, torch.zeros(2, device=device.place)
    with torch.no_grad():
        for images, targets in lesson.held_out.batches([count], batch_size, seed=0):
            with device.autocast():
                logits = network(device.send(images))
            sums += lesson.objective(logits, targets.to(device.place))[1]
    return dict(zip(("validation_loss", "validation_dice"), (sums / count).tolist(), strict=True))
