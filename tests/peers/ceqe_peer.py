"""Times CEQE in PyTorch, and searches for the way of running it that is fastest."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import torch

from peers.ceqe_batches import sorted_batches
from peers.ceqe_model import Item, Model
from peers.torch_ceqe import Network

CORES = len(os.sched_getaffinity(0))
DROPOUT, RATE, CLIP = 0.3, 1.5e-3, 5
SEARCH_PASSES = 2  # over the settings, of which one changes at a time
TRIES = 3  # the first also makes oneDNN's kernels for each shape

# Runs over all its items, and returns the seconds that this took.
Pass = Callable[[], float]


@dataclass(frozen=True)
class Settings:
    batch_size: int
    threads: int = CORES
    bf16: bool = False
    packed: bool = False
    sparse: bool = False

    def __str__(self) -> str:
        parts = (
            f"batches of {self.batch_size}",
            "packed" if self.packed else "padded",
            "bf16" if self.bf16 else "f32",
            *["sparse embeddings"] * self.sparse,
            f"{self.threads} thread{'s' * (self.threads > 1)}",
        )
        return ", ".join(parts)


def timed(settings: Settings, run: Callable[[], None]) -> Pass:
    def timed_run() -> float:
        torch.set_num_threads(settings.threads)
        started = time.perf_counter()
        run()
        return time.perf_counter() - started

    return timed_run


def scoring(model: Model, items: Sequence[Item], settings: Settings) -> Pass:
    network = Network(model).eval().to(torch.bfloat16 if settings.bf16 else torch.float32)
    batches = sorted_batches(model, items, settings.batch_size, settings.packed)

    @torch.inference_mode()
    def run() -> None:
        for batch in batches:
            network(batch)

    return timed(settings, run)


def training(model: Model, items: Sequence[Item], settings: Settings) -> Pass:
    network = Network(model, DROPOUT, settings.sparse).train()
    batches = sorted_batches(model, items, settings.batch_size, settings.packed)
    dense = [p for p in network.parameters() if not (settings.sparse and p is network.words)]
    optimisers = [torch.optim.Adam(dense, RATE, fused=True)]
    if settings.sparse:
        optimisers.append(torch.optim.SparseAdam([network.words], RATE))

    def run() -> None:
        for batch in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=settings.bf16):
                loss = network.loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(dense, CLIP, foreach=True)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()

    return timed(settings, run)


def best_settings(prepare: Callable[[Settings], Pass], **choices: Sequence[int]) -> Settings:
    """`choices` holds `batch_size`, likeliest first, and any others besides those always tried."""

    @cache
    def seconds(settings: Settings) -> float:
        run = prepare(settings)
        return min(run() for _ in range(TRIES))

    threads = sorted({1, max(1, CORES // 2), CORES})
    choices = {"bf16": (False, True), "packed": (False, True), "threads": threads} | choices
    best = Settings(choices["batch_size"][0])
    for name, values in [*choices.items()] * SEARCH_PASSES:
        best = min((replace(best, **{name: value}) for value in values), key=seconds)
    return best
