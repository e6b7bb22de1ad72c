"""Times training. Everyone runs epochs over the same sample, of which the first is a warm-up."""

import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import qed
from peers.pairs import Pair, read_pairs, read_side, spread
from peers.race import say

BATCH_SIZE = 8
DROPOUT = 0.1
DEV_PAIRS = 2
FILES = ("src", "mt", "tags", "source_tags", "hter")

PEER = "PyTorch, all layers, bf16 autocast"
FULL, ADAPTER = "qed, all layers", "qed, adapter"
QED_OPTIONS = {FULL: ["--full"], ADAPTER: []}


@dataclass(frozen=True)
class Timing:
    pairs: list[Pair]
    rates: dict[str, float]  # pairs a second in each one's best epoch


def write_sample(data: Path, count: int, folder: Path) -> None:
    """Makes the sets `train` and `dev` in `folder`."""
    for ending in FILES:
        lines = spread(read_side(data, ending), DEV_PAIRS + count)
        for name, part in (("dev", lines[:DEV_PAIRS]), ("train", lines[DEV_PAIRS:])):
            text = "".join(f"{line}\n" for line in part)
            (folder / f"{name}.{ending}").write_text(text, encoding="utf-8")


def run_torch(encoder: Path, pairs: Sequence[Pair], epochs: int) -> list[float]:
    from peers.torch_training import epoch_rates  # only the peer's process needs PyTorch

    return epoch_rates(encoder, [pair.ids for pair in pairs], epochs, BATCH_SIZE, DROPOUT)


def torch_rates(encoder: Path, pairs: Sequence[Pair], epochs: int) -> list[float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(run_torch, encoder, pairs, epochs).result()


def qed_rates(folder: Path, epochs: int, options: Sequence[str]) -> list[float]:
    """As qed reports them after each epoch. It is stopped before it finishes the model."""
    settings = (
        f"--train train --dev dev -o model "
        f"--epochs {epochs} --patience {epochs} --checkpoint-every inf"
    )
    command = [qed.PROGRAM, "train", *settings.split(), *options]
    rates, notices = [], ""
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            notices += line
            rates += map(float, re.findall(r"([\d.]+) pairs/s", line))
            if len(rates) == epochs:
                process.kill()
                return rates
    raise SystemExit(f"{notices}peers: qed train ended early")


def time_training(encoder: Path, data: Path, count: int, rounds: int) -> Timing:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sample(data, count, folder)
        timing = Timing(read_pairs(folder / "train", encoder), {})
        options = [f"--encoder={encoder}", f"--batch={BATCH_SIZE}", f"--dropout={DROPOUT}"]
        for name in (PEER, *QED_OPTIONS):
            say(f"timing {name}")
            _, *rates = (
                torch_rates(encoder, timing.pairs, 1 + rounds)
                if name == PEER
                else qed_rates(folder, 1 + rounds, [*options, *QED_OPTIONS[name]])
            )
            say(f"{', '.join(f'{rate:.1f}' for rate in rates)} pairs/s")
            timing.rates[name] = max(rates)
        return timing
