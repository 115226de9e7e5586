"""Feeds a network: the order of the samples, and their preparation in worker processes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lesionkit.learn.networks.transforms import Preprocess
from lesionkit.learn.samples import Sample, naming


@dataclass(frozen=True)
class Slices(Dataset[tuple[Tensor, int]]):
    """A key is (position, seed), so that no draw depends on which worker makes it, or when."""

    samples: list[Sample]
    targets: list[int]
    preprocess: Preprocess
    augment: Callable[[Tensor], Tensor]

    def __getitem__(self, key: tuple[int, int]) -> tuple[Tensor, int]:
        position, seed = key
        with naming(self.samples, position), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return self.augment(self.preprocess(self.samples[position])), self.targets[position]

    def batches_per_epoch(self, batch_size: int) -> int:
        return math.ceil(len(self.samples) / batch_size)

    def batches(
        self, epochs: range, batch_size: int, seed: int, workers: int, pin: bool = False
    ) -> Iterator[list[Tensor]]:
        """One stream for all epochs, so that the workers start once and stay ahead."""
        keys = (batch for epoch in epochs for batch in self._keys(epoch, batch_size, seed))
        loader = DataLoader(
            self,
            batch_sampler=keys,
            num_workers=workers,
            pin_memory=pin,
            generator=torch.Generator(),  # or it would draw from the one that dropout uses
        )
        return iter(loader)

    def _keys(self, epoch: int, batch_size: int, seed: int) -> Iterator[list[list[int]]]:
        random, count = np.random.default_rng([seed, epoch]), len(self.samples)
        keys = np.column_stack([random.permutation(count), random.integers(2**32, size=count)])
        # Even batches: a last one of a single image would upset batch norm.
        return (part.tolist() for part in np.array_split(keys, self.batches_per_epoch(batch_size)))
