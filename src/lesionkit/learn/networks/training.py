"""The loop that trains every network: the classifiers, and the models of `find_tumor`."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from lesionkit.learn.networks.batches import Examples
from lesionkit.learn.networks.checkpoints import Checkpoint, History
from lesionkit.learn.networks.devices import Device
from lesionkit.learn.networks.objectives import RATE_SHARE, Objective

_WARM_UP = 0.1


@dataclass(frozen=True)
class Recipe:
    """`draws` counts the examples of each epoch, after which a run is scored and saved."""

    draws: tuple[int, ...]
    batch_size: int
    learning_rate: float
    seed: int
    workers: int
    progress: bool | None

    def rate_at(self, share_done: float) -> float:
        """A linear rise, then half a cosine. It ends at zero, so no best epoch need be picked."""
        if share_done < _WARM_UP:
            return self.learning_rate * share_done / _WARM_UP
        angle = math.pi * (share_done - _WARM_UP) / (1 - _WARM_UP)
        return self.learning_rate * (1 + math.cos(angle)) / 2


@contextlib.contextmanager
def seeded(seed: int, device: Device) -> Iterator[None]:
    """Fixes PyTorch's random choices, and gives the caller's state back afterwards."""
    with torch.random.fork_rng([device.place] if device.is_gpu else []):
        torch.manual_seed(seed)
        yield


def train(
    network: nn.Module,
    examples: Examples,
    objective: Objective,
    recipe: Recipe,
    device: Device,
    validate: Callable[[], dict[str, float]],
    checkpoint: Checkpoint | None,
) -> History:
    """Trains in place, and returns a row of figures for each epoch."""
    device.adopt(network)
    optimizer = objective.optimizer(network)
    history = checkpoint.resume(network, optimizer) if checkpoint else []
    steps = [math.ceil(count / recipe.batch_size) for count in recipe.draws]
    done, total = sum(steps[: len(history)]), sum(steps)
    batches = examples.batches(
        recipe.draws, recipe.batch_size, recipe.seed, len(history), recipe.workers, device.is_gpu
    )
    hidden = None if recipe.progress is None else not recipe.progress
    with tqdm(total=total, initial=done, unit="batch", disable=hidden) as bar:
        for epoch in range(len(history), len(steps)):
            bar.set_description(f"epoch {epoch + 1}/{len(steps)}")
            torch.manual_seed(recipe.seed + epoch)  # dropout then repeats after a resume
            rates = [recipe.rate_at((done + step + 0.5) / total) for step in range(steps[epoch])]
            row = _epoch(network, optimizer, objective, batches, rates, device, bar.update)
            if not math.isfinite(row["loss"]):
                raise ValueError(
                    f"training diverged; use a learning_rate below {recipe.learning_rate}"
                )
            done += steps[epoch]
            history.append({"epoch": epoch + 1, **row, **validate()})
            bar.set_postfix({k: v for k, v in history[-1].items() if k.endswith(objective.measure)})
            if checkpoint:
                checkpoint.save(network, optimizer, history)
    network.eval()
    return history


def _epoch(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    objective: Objective,
    batches: Iterator[list[Tensor]],
    rates: list[float],
    device: Device,
    on_step: Callable[[], object],
) -> dict[str, float]:
    network.train()
    sums = torch.zeros(2, device=device.place)  # read once, so that a GPU is not stopped each step
    seen, waiting, start = 0, 0.0, time.perf_counter()
    for rate in rates:
        asked = time.perf_counter()
        images, targets = next(batches)
        waiting += time.perf_counter() - asked
        with device.autocast():
            logits = network(device.send(images))
        loss, figures = objective(logits, targets.to(device.place, non_blocking=True))
        for group in optimizer.param_groups:
            group["lr"] = rate * group.get(RATE_SHARE, 1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        sums += figures
        seen += len(targets)
        on_step()
    means = dict(zip(("loss", objective.measure), (sums / seen).tolist(), strict=True))
    return means | {"seconds": time.perf_counter() - start, "seconds_waiting": waiting}
