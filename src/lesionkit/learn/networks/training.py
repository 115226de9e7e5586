"""The training loop that both networks use."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from tqdm.auto import tqdm

from lesionkit.learn.networks.architectures import Network
from lesionkit.learn.networks.batches import Slices
from lesionkit.learn.networks.checkpoints import Checkpoint, History
from lesionkit.learn.networks.devices import Device

_WARM_UP = 0.1


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    class_weights: list[float]
    seed: int
    workers: int
    progress: bool | None

    def rate_at(self, share_done: float) -> float:
        """A linear rise, then half a cosine. It ends at zero, so no best epoch need be picked."""
        if share_done < _WARM_UP:
            return self.learning_rate * share_done / _WARM_UP
        angle = math.pi * (share_done - _WARM_UP) / (1 - _WARM_UP)
        return self.learning_rate * (1 + math.cos(angle)) / 2


def train(
    network: Network,
    slices: Slices,
    recipe: Recipe,
    device: Device,
    validate: Callable[[], dict[str, float]],
    checkpoint: Checkpoint | None,
) -> History:
    """Trains in place with Adam, and returns a row of figures for each epoch."""
    device.adopt(network)
    optimizer = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], fused=True)
    history = checkpoint.resume(network, optimizer) if checkpoint else []
    epochs, steps = range(len(history), recipe.epochs), slices.batches_per_epoch(recipe.batch_size)
    batches = slices.batches(
        epochs, recipe.batch_size, recipe.seed, recipe.workers, pin=device.place.type == "cuda"
    )
    hidden = None if recipe.progress is None else not recipe.progress
    total = recipe.epochs * steps
    with tqdm(total=total, initial=len(history) * steps, unit="batch", disable=hidden) as bar:
        for epoch in epochs:
            bar.set_description(f"epoch {epoch + 1}/{recipe.epochs}")
            torch.manual_seed(recipe.seed + epoch)  # dropout then repeats after a resume
            rates = [recipe.rate_at((epoch * steps + step + 0.5) / total) for step in range(steps)]
            row = _epoch(network, optimizer, batches, rates, recipe, device, bar.update)
            history.append({"epoch": epoch + 1, **row, **validate()})
            bar.set_postfix({k: v for k, v in history[-1].items() if k.endswith("accuracy")})
            if checkpoint:
                checkpoint.save(network, optimizer, history)
    network.eval()
    return history


def _epoch(
    network: Network,
    optimizer: torch.optim.Optimizer,
    batches: Iterator[list[Tensor]],
    rates: list[float],
    recipe: Recipe,
    device: Device,
    on_step: Callable[[], object],
) -> dict[str, float]:
    network.train()
    weights = torch.tensor(recipe.class_weights, device=device.place)
    sums = torch.zeros(2, device=device.place)  # read once, so that a GPU is not stopped each step
    seen, waiting, start = 0, 0.0, time.perf_counter()
    for rate in rates:
        asked = time.perf_counter()
        images, targets = next(batches)
        waiting += time.perf_counter() - asked
        targets = targets.to(device.place, non_blocking=True)
        with device.autocast():
            logits = network(device.send(images))
        losses = cross_entropy(logits, targets, reduction="none")
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        (losses * weights[targets]).mean().backward()
        optimizer.step()
        sums += torch.stack([losses.detach().sum(), (logits.argmax(1) == targets).sum()])
        seen += len(targets)
        on_step()
    loss, accuracy = (sums / seen).tolist()
    if not math.isfinite(loss):
        raise ValueError(f"training diverged; use a learning_rate below {recipe.learning_rate}")
    seconds = time.perf_counter() - start
    return {"loss": loss, "accuracy": accuracy, "seconds": seconds, "seconds_waiting": waiting}
