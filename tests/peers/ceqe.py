"""Times CEQE's scoring and training beside the same network in PyTorch."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import ceqe_peer, qed, report, training
from peers.ceqe_batches import longest_first
from peers.ceqe_model import Item, Model, open_model, run_printer
from peers.drift import drift_of_rows
from peers.pairs import Text, read_texts, spread
from peers.race import SETTLE_SECONDS, say
from peers.torch_ceqe import reference_rows

SCORING_BATCHES = (128, 32, 64, 256, 512)
TRAINING_BATCHES = (64, 32)
PAPER_BATCH = 8
SEARCHED_STEPS = 5
DRIFT_PAIRS = 250
SCORED_PER_TRAINED = 4

PEER, QED = "PyTorch", "qed auto, to JSONL"
QED_SCORERS = {
    "qed f32, to JSONL": ("f32", "jsonl"),
    QED: ("auto", "jsonl"),
    "qed auto, to TSV": ("auto", "tsv"),
}
QED_TRAINER, PAPER = "qed", f", batches of {PAPER_BATCH}"
SCORING_TARGET, TRAINING_TARGET, START_UP_TARGET_SECONDS = 3, 2, 0.2


@dataclass(frozen=True)
class Sample:
    model: Model
    folder: Path  # with the sets `train` and `dev`
    texts: list[Text]
    items: list[Item]


@dataclass(frozen=True)
class Result:
    pairs_per_second: float
    settings: str
    drift: str = ""


def make_sample(model: Model, data: Path, count: int, folder: Path) -> Sample:
    folder.mkdir()
    training.write_sample(data, count, folder)
    texts, (items, _) = read_texts(folder / "train"), run_printer(model, folder / "train")
    if len(items) != len(texts):
        raise SystemExit(f"peers: {data} has a pair that CEQE does not take as one sequence")
    return Sample(model, folder, texts, items)


def middling(items: Sequence[Item], count: int) -> list[Item]:
    """Neighbours in length, which need as little padding as the whole set."""
    start = max(0, (len(items) - count) // 2)
    return longest_first(items)[start : start + count]


def best_rates(passes: dict[str, ceqe_peer.Pass], pairs: int, rounds: int) -> dict[str, float]:
    """Turns alternate, and the first round is a warm-up."""
    rates = {name: [] for name in passes}
    for _ in range(1 + rounds):
        for name, run in passes.items():
            time.sleep(SETTLE_SECONDS)
            rates[name].append(pairs / run())
            say(f"{name}: {rates[name][-1]:.0f} pairs/s")
    return {name: max(each[1:]) for name, each in rates.items()}


def time_scoring(sample: Sample, rounds: int) -> dict[str, Result]:
    model, items = sample.model, sample.items
    say("searching for PyTorch's best way to score")
    search = partial(ceqe_peer.scoring, model, middling(items, 2 * max(SCORING_BATCHES)))
    settings = ceqe_peer.best_settings(search, batch_size=SCORING_BATCHES)
    with ExitStack() as running:
        scorers = {
            name: running.enter_context(closing(qed.Qed(model.name, *options)))
            for name, options in QED_SCORERS.items()
        }
        passes = {name: partial(each.time_all, sample.texts) for name, each in scorers.items()}
        peer = ceqe_peer.scoring(model, items, settings)
        rates = best_rates({PEER: peer} | passes, len(items), rounds)
    reference = list(reference_rows(model, spread(items, DRIFT_PAIRS)))
    results = {PEER: Result(rates[PEER], str(settings))}
    for name, each in scorers.items():
        is_json = each.form == "jsonl"
        drift = drift_of_rows(spread(each.rows, DRIFT_PAIRS), reference) if is_json else ""
        results[name] = Result(rates[name], "its own", drift)
    return results


def train_peer(sample: Sample, batch_sizes: Sequence[int], rounds: int) -> Result:
    say(f"searching for PyTorch's best way to train, in batches of up to {max(batch_sizes)}")
    searched = middling(sample.items, SEARCHED_STEPS * max(batch_sizes))
    search = partial(ceqe_peer.training, sample.model, searched)
    settings = ceqe_peer.best_settings(search, sparse=(False, True), batch_size=batch_sizes)
    run = ceqe_peer.training(sample.model, sample.items, settings)
    return Result(best_rates({PEER: run}, len(sample.items), rounds)[PEER], str(settings))


def train_qed(sample: Sample, options: Sequence[str], rounds: int) -> Result:
    name = sample.model.name
    start = ["--init", str(Path(name).resolve()) if Path(name).exists() else name]
    _, *rates = training.qed_rates(sample.folder, 1 + rounds, [*start, *options])
    say(f"qed: {', '.join(f'{rate:.0f}' for rate in rates)} pairs/s")
    return Result(max(rates), f"`{' '.join(options)}`" if options else "its defaults")


def time_training(sample: Sample, rounds: int) -> dict[str, Result]:
    return {
        PEER: train_peer(sample, TRAINING_BATCHES, rounds),
        QED_TRAINER: train_qed(sample, [], rounds),
        PEER + PAPER: train_peer(sample, [PAPER_BATCH], rounds),
        QED_TRAINER + PAPER: train_qed(sample, ["--batch", str(PAPER_BATCH)], rounds),
    }


def figures(title: str, results: dict[str, Result]) -> str:
    columns = 4 if any(result.drift for result in results.values()) else 3
    header = title, "Pairs a second", "Settings", "Drift from PyTorch f32"
    rows = ((n, f"{r.pairs_per_second:,.0f}", r.settings, r.drift) for n, r in results.items())
    return report.table(header[:columns], (row[:columns] for row in rows))


def ratio(label: str, ours: Result, peer: Result, target: float) -> report.Row:
    measured = ours.pairs_per_second / peer.pairs_per_second
    return report.at_least(f"{label} against PyTorch", measured, target, "x")


def compare(name: str, data: Path, count: int, rounds: int) -> None:
    model = open_model(name)
    with TemporaryDirectory() as scratch:
        scored = make_sample(model, data, count, Path(scratch, "scored"))
        trained = make_sample(
            model, data, max(1, count // SCORED_PER_TRAINED), Path(scratch, "trained")
        )
        scores, trains = time_scoring(scored, rounds), time_training(trained, rounds)
    start_up = qed.start_up_seconds(name, scored.texts[0])
    rows = (
        ratio("Scoring", scores[QED], scores[PEER], SCORING_TARGET),
        ratio("Training", trains[QED_TRAINER], trains[PEER], TRAINING_TARGET),
        ratio(
            f"Training{PAPER},", trains[QED_TRAINER + PAPER], trains[PEER + PAPER], TRAINING_TARGET
        ),
        report.start_up(start_up, START_UP_TARGET_SECONDS),
    )
    words = statistics.mean(item.mt_rows - 1 for item in scored.items)
    print(report.machine())
    print(
        f"{name} on {len(scored.items):,} pairs to score and {len(trained.items):,} to train on, "
        f"of {words:.1f} MT words on average; best of {rounds}."
    )
    print("", figures("Scoring", scores), "", figures("Training", trains), sep="\n")
    print(f"\n{report.targets(rows)}")
