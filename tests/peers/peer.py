"""A peer as a contender, kept warm in a process of its own."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from peers import peer_process
from peers.heads import row_of
from peers.model import Model
from peers.pairs import Pair


class Peer:
    def __init__(self, runtime: str, precision: str, model: Model) -> None:
        self.model = model
        self.process = ProcessPoolExecutor(1, get_context("spawn"))
        self.process.submit(peer_process.load, runtime, model, precision).result()
        self.batch_size = 1
        self.last_run: list[tuple[Pair, np.ndarray]] = []  # each pair and its states

    def warm_up(self, pairs: Sequence[Pair]) -> None:
        search = self.process.submit(peer_process.best_batch_size, [pair.ids for pair in pairs])
        self.batch_size = search.result()

    def time_all(self, pairs: Sequence[Pair]) -> float:
        inputs = [pair.ids for pair in pairs]
        run = self.process.submit(peer_process.encode, inputs, self.batch_size)
        seconds, states = run.result()
        self.last_run = list(zip(pairs, states, strict=True))
        return seconds

    @property
    def rows(self) -> list[dict]:
        """Made only on demand, so that NumPy's threads do not disturb the timing."""
        return [row_of(self.model, pair, states) for pair, states in self.last_run]

    def time_each(self, pairs: Sequence[Pair]) -> list[float]:
        return self.process.submit(peer_process.latencies, [pair.ids for pair in pairs]).result()

    def close(self) -> None:
        self.process.shutdown()
