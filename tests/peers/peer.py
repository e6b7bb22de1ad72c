"""A peer as a contender, kept warm in a process of its own."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from peers import peer_process
from peers.pairs import Pair


class Peer:
    def __init__(
        self, runtime: str, precision: str, encoder: Path, layer_weights: Sequence[float]
    ) -> None:
        self.process = ProcessPoolExecutor(1, get_context("spawn"))
        self.process.submit(peer_process.load, runtime, encoder, precision, layer_weights).result()
        self.batch_size = 1
        self.states: list[np.ndarray] = []  # of each pair of the last run

    def warm_up(self, pairs: Sequence[Pair]) -> None:
        search = self.process.submit(peer_process.best_batch_size, [pair.ids for pair in pairs])
        self.batch_size = search.result()

    def time_all(self, pairs: Sequence[Pair]) -> float:
        inputs = [pair.ids for pair in pairs]
        run = self.process.submit(peer_process.encode, inputs, self.batch_size)
        seconds, self.states = run.result()
        return seconds

    def time_each(self, pairs: Sequence[Pair]) -> list[float]:
        return self.process.submit(peer_process.latencies, [pair.ids for pair in pairs]).result()

    def close(self) -> None:
        self.process.shutdown()
