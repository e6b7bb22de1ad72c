"""Times qed beside PyTorch and ONNX Runtime, and prints the figures as Markdown.

qed is timed from text to results. The peers run only its encoder, on text that was tokenised and
sorted by length beforehand, each at its best batch size. Everyone's best round counts. For
their drift, the model's heads are applied afterwards, off the clock.

With --training, each trains the model's encoder for some epochs on the same pairs, in shuffled
batches. There --model may also name an encoder.

With --ceqe, a CEQE model scores and trains beside the same network in PyTorch. Add --pairs 32
--rounds 1 to see only that it runs.
"""

import argparse
import statistics
from collections.abc import Sequence
from pathlib import Path

from peers import qed, report, training
from peers.model import is_shipped, open_model
from peers.pairs import Pair, read_pairs, spread
from peers.race import CONTENDERS, FAST, race, say

DATA = qed.ROOT.parent / "shared" / "data"
SCORING_DEFAULTS = {"model": "qed-base", "data": DATA / "wmt20/en-de/dev", "pairs": 500}
TRAINING_DEFAULTS = {"model": "qed-base", "data": DATA / "wmt20/en-de/train", "pairs": 80}
CEQE_DEFAULTS = {"model": "qed-tiny", "data": DATA / "mlqe-pe/en-de/train", "pairs": 4000}


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run peers", description=__doc__)
    add = parser.add_argument
    add_mode = parser.add_mutually_exclusive_group().add_argument
    add_mode("--training", action="store_true", help="time training, not scoring")
    add_mode("--ceqe", action="store_true", help="time CEQE, in scoring and in training")
    add("--model", help="a shipped model or a folder (qed-base; ceqe qed-tiny)")
    add("--data", type=Path, metavar="PREFIX", help="PREFIX.src and .mt; training needs labels")
    add("--pairs", type=count, metavar="N", help="pairs a round (500; training 80; ceqe 4000)")
    add("--singles", type=count, default=32, metavar="N", help="pairs timed alone (%(default)s)")
    add("--rounds", type=count, default=3, metavar="N", help="rounds (%(default)s)")
    add(
        "--only",
        nargs="+",
        choices=CONTENDERS,
        default=[name for name in CONTENDERS if name != FAST or is_shipped(FAST)],
        metavar="NAME",
        help="some of %(choices)s",
    )
    add(
        "--memory",
        type=count,
        nargs="?",
        const=100_000,
        metavar="N",
        help="also measure qed's peak memory on N pairs (%(const)s)",
    )
    given = parser.parse_args()
    of_bering = TRAINING_DEFAULTS if given.training else SCORING_DEFAULTS
    parser.set_defaults(**CEQE_DEFAULTS if given.ceqe else of_bering)
    return parser.parse_args()


def print_heading(subject: str, pairs: Sequence[Pair], rounds: int) -> None:
    tokens = statistics.mean(len(pair.ids) for pair in pairs)
    print(report.machine())
    print(f"{subject} on {len(pairs)} pairs of {tokens:.1f} tokens on average; best of {rounds}.\n")


def compare_training(arguments: argparse.Namespace) -> None:
    encoder = Path(qed.output_of("pull", arguments.model))
    timing = training.time_training(encoder, arguments.data, arguments.pairs, arguments.rounds)
    subject = f"Training the encoder of {arguments.model} in batches of {training.BATCH_SIZE}"
    print_heading(subject, timing.pairs, arguments.rounds)
    print(report.training_figures(timing.rates))


def compare_scoring(arguments: argparse.Namespace) -> None:
    model = open_model(arguments.model)
    whole_set = read_pairs(arguments.data, model.encoder)
    pairs = spread(whole_set, arguments.pairs)
    names = [name for name in CONTENDERS if name in arguments.only]
    results = race(names, model, pairs, arguments.singles, arguments.rounds)

    print_heading(model.name, pairs, arguments.rounds)
    print(report.figures(results), flush=True)

    rows = list(report.ratios(results))
    if "qed-auto" in names:
        rows.append(report.start_up(qed.start_up_seconds(model.name, pairs[0])))
    if arguments.memory:
        say(f"scoring {arguments.memory:,} pairs for the peak memory")
        peak = qed.peak_megabytes(model.name, whole_set, arguments.memory)
        rows.append(report.memory(peak, arguments.memory))
    if rows:
        print(f"\n{report.targets(rows)}")


def compare_ceqe(arguments: argparse.Namespace) -> None:
    from peers import ceqe  # the other modes keep PyTorch out of this process

    ceqe.compare(arguments.model, arguments.data, arguments.pairs, arguments.rounds)


def main() -> None:
    arguments = parse_arguments()
    of_bering = compare_training if arguments.training else compare_scoring
    (compare_ceqe if arguments.ceqe else of_bering)(arguments)


if __name__ == "__main__":
    main()
