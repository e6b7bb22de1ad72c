"""What runs inside a peer's own process. The clock covers the encoder alone."""

import os
import time
from collections.abc import Callable, Sequence

import numpy as np

from peers.model import Model
from peers.pairs import PAD

BATCH_SIZES = (4, 8, 16, 32)
SEARCH_ROUNDS = 5  # with fewer, one noisy second can give a peer a poor batch size

Ids = list[int]

# The process holds one encoder, from padded token ids to states.
encoder: Callable[[np.ndarray], np.ndarray]


def load(runtime: str, model: Model, precision: str) -> None:
    global encoder
    # Imported here, so that one runtime's threads and allocator never meet the other's.
    if runtime == "torch":
        from peers.torch_encoder import TorchEncoder as Encoder
    else:
        from peers.onnx_encoder import OnnxEncoder as Encoder
    encoder = Encoder(model, precision, len(os.sched_getaffinity(0)))


def padded(batch: Sequence[Ids]) -> np.ndarray:
    width = max(map(len, batch))
    return np.array([ids + [PAD] * (width - len(ids)) for ids in batch], np.int32)


def encode(inputs: Sequence[Ids], batch_size: int) -> tuple[float, list[np.ndarray]]:
    """The seconds that length-sorted batches take, and each input's states in the given order."""
    order = sorted(range(len(inputs)), key=lambda index: -len(inputs[index]))
    groups = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    batches = [padded([inputs[index] for index in group]) for group in groups]
    started = time.perf_counter()
    outputs = [encoder(batch) for batch in batches]
    seconds = time.perf_counter() - started
    rows = dict(zip(order, (row for output in outputs for row in output), strict=True))
    return seconds, [rows[index][: len(ids)] for index, ids in enumerate(inputs)]


def best_batch_size(inputs: Sequence[Ids]) -> int:
    """Searches on neighbours of middling length, which need as little padding as the whole set."""
    start = max(0, (len(inputs) - max(BATCH_SIZES)) // 2)
    sample = sorted(inputs, key=len)[start : start + max(BATCH_SIZES)]
    trials = [(encode(sample, size)[0], size) for size in BATCH_SIZES * SEARCH_ROUNDS]
    return min(trials)[1]


def latencies(inputs: Sequence[Ids]) -> list[float]:
    return [encode([ids], 1)[0] for ids in inputs]
