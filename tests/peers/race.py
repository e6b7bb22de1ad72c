"""Who competes, and how they are timed against each other."""

import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from peers.drift import drift_of_rows
from peers.model import Model
from peers.pairs import Pair, spread
from peers.peer import Peer
from peers.qed import Qed, output_of

# Named RUNTIME-PRECISION. The first in f32 that takes part is the reference for drift.
PEERS = {
    "torch-f32": "PyTorch f32",
    "torch-bf16": "PyTorch bf16",
    "onnx-f32": "ONNX Runtime f32",
    "onnx-int8": "ONNX Runtime int8",
}
QEDS = {
    "qed-f32": "qed f32",
    "qed-bf16": "qed bf16",
    "qed-int8": "qed int8",
    "qed-auto": "qed auto",
}
FAST = "qed-fast"  # a model of its own, in its default precision
CONTENDERS = PEERS | QEDS | {FAST: FAST}

SETTLE_SECONDS = 0.3  # an idle thread pool spins for a while before it sleeps

Contender = Peer | Qed


@dataclass(frozen=True)
class Result:
    pairs_per_second: float
    latency: float  # in seconds
    batch_size: int | None
    drift: str


def say(message: str) -> None:
    print(f"peers: {message}", file=sys.stderr, flush=True)


def start(name: str, model: Model) -> Contender:
    if name == FAST:
        output_of("pull", FAST)
        return Qed(FAST, "auto")
    runtime, precision = name.split("-")
    return Qed(model.name, precision) if name in QEDS else Peer(runtime, precision, model)


def drift(name: str, contenders: dict[str, Contender]) -> str:
    reference = next((other for other in contenders if other.endswith("-f32")), None)
    if not reference or name == FAST:
        return "not measured"
    if name == reference:
        return "reference"
    return drift_of_rows(contenders[name].rows, contenders[reference].rows)


def time_rounds(
    contenders: dict[str, Contender], pairs: Sequence[Pair], singles: Sequence[Pair], rounds: int
) -> dict[str, tuple[float, float]]:
    """Each one's best rate and latency. Turns alternate, so a noisy minute hits them all alike."""
    rates = {name: [] for name in contenders}
    latencies = {name: [] for name in contenders}
    for number in range(1, rounds + 1):
        for name, contender in contenders.items():
            time.sleep(SETTLE_SECONDS)
            rate = len(pairs) / contender.time_all(pairs)
            latency = statistics.median(contender.time_each(singles))
            say(f"round {number} of {rounds}, {name}: {rate:.1f} pairs/s, {1e3 * latency:.1f} ms")
            rates[name].append(rate)
            latencies[name].append(latency)
    return {name: (max(rates[name]), min(latencies[name])) for name in contenders}


def race(
    names: Sequence[str], model: Model, pairs: Sequence[Pair], single_count: int, rounds: int
) -> dict[str, Result]:
    with ExitStack() as running:
        contenders = {}
        for name in names:
            say(f"warming up {name}")
            contenders[name] = running.enter_context(closing(start(name, model)))
            contenders[name].warm_up(pairs)
        best = time_rounds(contenders, pairs, spread(pairs, single_count), rounds)
        return {
            name: Result(*best[name], contender.batch_size, drift(name, contenders))
            for name, contender in contenders.items()
        }
