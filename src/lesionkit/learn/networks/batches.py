"""Feeds a network: the order of the examples, and their preparation in worker processes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lesionkit.learn.networks.transforms import Preprocess
from lesionkit.learn.samples import Sample, naming


class Examples(Dataset[tuple[Tensor, Any]]):
    """A key is (position, seed), so that no draw depends on which worker makes it, or when."""

    def __len__(self) -> int:
        raise NotImplementedError

    def draw(self, position: int, seed: int) -> tuple[Tensor, Any]:
        """An input with the random changes that `seed` fixes, and its target."""
        raise NotImplementedError

    def __getitem__(self, key: tuple[int, int]) -> tuple[Tensor, Any]:
        return self.draw(*key)

    def batches(
        self,
        draws: Sequence[int],
        batch_size: int,
        seed: int,
        first_epoch: int = 0,
        workers: int = 0,
        pin: bool = False,
    ) -> Iterator[list[Tensor]]:
        """One stream for all epochs, so that the workers start once and stay ahead.

        `draws` counts the examples of each epoch.
        """
        keys = (
            batch
            for epoch in range(first_epoch, len(draws))
            for batch in self._keys(draws[epoch], batch_size, np.random.default_rng([seed, epoch]))
        )
        loader = DataLoader(
            self,
            batch_sampler=keys,
            num_workers=workers,
            pin_memory=pin,
            generator=torch.Generator(),  # or it would draw from the one that dropout uses
        )
        return iter(loader)

    def _keys(
        self, count: int, batch_size: int, random: np.random.Generator
    ) -> Iterator[list[list[int]]]:
        rounds = [random.permutation(len(self)) for _ in range(math.ceil(count / len(self)))]
        keys = np.column_stack([np.concatenate(rounds)[:count], random.integers(2**32, size=count)])
        # Even batches: a last one of a single image would upset batch norm.
        return (part.tolist() for part in np.array_split(keys, math.ceil(count / batch_size)))


@dataclass(frozen=True)
class Slices(Examples):
    """Images with the number of their class."""

    samples: list[Sample]
    targets: list[int]
    preprocess: Preprocess
    augment: Callable[[Tensor], Tensor]

    def __len__(self) -> int:
        return len(self.samples)

    def draw(self, position: int, seed: int) -> tuple[Tensor, int]:
        with naming(self.samples, position), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return self.augment(self.preprocess(self.samples[position])), self.targets[position]
