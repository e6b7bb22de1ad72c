"""Compares CEQE's results, loss and gradients with PyTorch's, in f32 and without dropout.

qed trains a model of each design for a moment, so that no weight is as it began. PyTorch then reads
that model, and the rows and features that qed makes of the text.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peers import qed, training
from peers.ceqe_batches import batch_of, longest_first
from peers.ceqe_model import Item, Model, open_model, run_printer
from peers.heads import KINDS
from peers.model import Tensors
from peers.pairs import read_texts
from peers.torch_ceqe import HEADS, Network, named_as_in_torch, reference_rows

DESIGNS = {
    "default": "",
    "paper": "--preset paper",
    "bare": "--without conv,pos,features --embedding 48",
}
TRAINED_PAIRS, CHECKED_PAIRS = 200, 40
TOLERANCES = {"result": 1e-5, "loss": 1e-5, "gradient": 1e-4}


def train(folder: Path, options: str) -> Model:
    settings = f"--arch ceqe --train train --dev dev -o model --epochs 1 --batch 16 {options}"
    run = subprocess.run(
        [qed.PROGRAM, "train", *settings.split()], cwd=folder, capture_output=True, text=True
    )
    if run.returncode != 0:
        raise SystemExit(run.stderr)
    return open_model(str(folder / "model"))


def numbers(rows: list[dict]) -> np.ndarray:
    chances = (tag["p_bad"] for row in rows for kind in KINDS for tag in row[kind])
    return np.array([*(row["hter"] for row in rows), *chances])


def result_error(model: Model, prefix: Path, items: list[Item]) -> float:
    with closing(qed.Qed(model.name, "f32")) as scorer:
        scorer.time_all(read_texts(prefix))
    return np.abs(numbers(scorer.rows) - numbers(list(reference_rows(model, items)))).max()


def split_heads(model: Model, gradients: Tensors) -> Iterator[tuple[str, np.ndarray]]:
    """In training a head's weights and bias are one parameter."""
    for index, head in enumerate(HEADS):
        weights = model.tensors[f"head.{head}.weight"].size
        yield f"head.{head}.weight", gradients[f"head.{index}"][:weights]
        yield f"head.{head}.bias", gradients[f"head.{index}"][weights:]


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    return np.linalg.norm(actual.ravel() - expected.ravel()) / np.linalg.norm(expected)


def check(design: str, data: Path, folder: Path) -> bool:
    training.write_sample(data / "train", TRAINED_PAIRS, folder)
    model = train(folder, DESIGNS[design])
    training.write_sample(data / "dev", CHECKED_PAIRS, folder)
    items, groups = run_printer(model, folder / "train", "gradients")
    gradients = groups["gradient"] | dict(split_heads(model, groups["gradient"]))
    ours, objective = dict(named_as_in_torch(gradients)), groups["loss"]

    network = Network(model)
    batch = batch_of(model, longest_first(items), packed=True)
    loss = network.loss(batch, objective["bad_weight"].item(), objective["hter_weight"].item())
    loss.backward()
    errors = [relative_error(ours[n], x.grad.numpy()) for n, x in network.named_parameters()]
    worst = {
        "result": result_error(model, folder / "train", items),
        "loss": relative_error(objective["value"], loss.detach().numpy()),
        "gradient": np.max(errors),
    }
    figures = ", ".join(f"{what} {error:.1e}" for what, error in worst.items())
    print(f"{design}: {len(errors)} tensors, {len(items)} pairs; worst errors: {figures}")
    return all(worst[what] <= tolerance for what, tolerance in TOLERANCES.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data / "mlqe-pe" / "en-de"
    passes = []
    for design in DESIGNS:
        with TemporaryDirectory() as folder:
            passes.append(check(design, data, Path(folder)))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
