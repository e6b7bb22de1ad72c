"""The figures and the targets, as Markdown."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from peers import qed, training
from peers.race import CONTENDERS, FAST, PEERS, Result

START_UP_TARGET_SECONDS = 0.5
MEMORY_TARGET_MEGABYTES = 500
LATENCY_TARGET = 0.7
FLOATING_POINT_PEERS = ("torch-f32", "torch-bf16", "onnx-f32")
# What is compared: qed's entry, the peers whose fastest it meets, and the least ratio.
SPEED_TARGETS = (
    (
        "Default precision against the fastest floating-point peer",
        "qed-auto",
        FLOATING_POINT_PEERS,
        2,
    ),
    ("Default precision against PyTorch f32", "qed-auto", ("torch-f32",), 8),
    ("int8 against ONNX Runtime int8", "qed-int8", ("onnx-int8",), 1.5),
    ("bf16 against PyTorch bf16", "qed-bf16", ("torch-bf16",), 1.4),
    ("f32 against ONNX Runtime f32", "qed-f32", ("onnx-f32",), 1.1),
    ("qed-fast against ONNX Runtime int8", FAST, ("onnx-int8",), 4),
)
TRAINING_TARGETS = {training.FULL: 1.7, training.ADAPTER: 3}

Row = Sequence[str]


def table(header: Row, rows: Iterable[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = (f"{name} {version(name)}" for name in ("torch", "transformers", "onnxruntime"))
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores. "
        f"{qed.output_of('--version')}, {', '.join(versions)}."
    )


def figures(results: dict[str, Result]) -> str:
    rows = (
        (
            CONTENDERS[name],
            f"{result.pairs_per_second:.1f}",
            f"{1e3 * result.latency:.1f}",
            str(result.batch_size or "its own"),
            result.drift,
        )
        for name, result in results.items()
    )
    return table(("", "Pairs a second", "One pair, ms", "Batch size", "Drift from f32"), rows)


def at_least(label: str, value: float, target: float, unit: str) -> Row:
    return label, f"{value:.2f}{unit}", f"{target}{unit}", "yes" if value >= target else "no"


def at_most(label: str, value: float, target: float, unit: str) -> Row:
    return (
        label,
        f"{value:.2f}{unit}",
        f"{target}{unit} or less",
        "yes" if value <= target else "no",
    )


def ratios(results: dict[str, Result]) -> Iterator[Row]:
    """A ratio is given only if everyone whom it concerns has run."""
    for label, ours, peers, target in SPEED_TARGETS:
        if results.keys() >= {ours, *peers}:
            fastest = max(results[peer].pairs_per_second for peer in peers)
            yield at_least(label, results[ours].pairs_per_second / fastest, target, "x")
    if results.keys() >= {"qed-auto", *PEERS}:
        ratio = results["qed-auto"].latency / min(results[peer].latency for peer in PEERS)
        yield at_most("One pair's latency against the best peer's", ratio, LATENCY_TARGET, "x")


def start_up(seconds: float, target: float = START_UP_TARGET_SECONDS) -> Row:
    return at_most("Process start to first result", seconds, target, " s")


def memory(megabytes: float, count: int) -> Row:
    label = f"Peak resident memory on {count:,} pairs"
    return at_most(label, megabytes, MEMORY_TARGET_MEGABYTES, " MB")


def targets(rows: Iterable[Row]) -> str:
    return table(("qed, from text to results", "Measured", "Target", "Met"), rows)


def training_figures(rates: dict[str, float]) -> str:
    speeds = ((name, f"{rate:.1f}") for name, rate in rates.items())
    rows = (
        at_least(name, rates[name] / rates[training.PEER], target, "x")
        for name, target in TRAINING_TARGETS.items()
    )
    header = ("Against PyTorch", "Measured", "Target", "Met")
    return f"{table(('', 'Pairs a second'), speeds)}\n\n{table(header, rows)}"
