"""Times qed beside PyTorch and ONNX Runtime, and prints the figures as Markdown.

qed is timed from text to results. The peers run only its encoder, on text that was tokenised and
sorted by length beforehand, each at its best batch size. Everyone's best round counts. For
their drift, the model's heads are applied afterwards, off the clock.
"""

import argparse
import statistics
from pathlib import Path

from peers import qed, report
from peers.model import open_model
from peers.pairs import read_pairs, spread
from peers.race import CONTENDERS, race, say

DEFAULT_DATA = qed.ROOT.parent / "shared" / "data" / "wmt20" / "en-de" / "dev"


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run peers", description=__doc__)
    add = parser.add_argument
    add("--model", default="qed-base", help="a shipped model or a folder (%(default)s)")
    add("--data", type=Path, default=DEFAULT_DATA, metavar="PREFIX", help="PREFIX.src and .mt")
    add("--pairs", type=count, default=500, metavar="N", help="pairs a round (%(default)s)")
    add("--singles", type=count, default=32, metavar="N", help="pairs timed alone (%(default)s)")
    add("--rounds", type=count, default=3, metavar="N", help="rounds (%(default)s)")
    add(
        "--only",
        nargs="+",
        choices=CONTENDERS,
        default=list(CONTENDERS),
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
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    model = open_model(arguments.model)
    whole_set = read_pairs(arguments.data, model.encoder)
    pairs = spread(whole_set, arguments.pairs)
    names = [name for name in CONTENDERS if name in arguments.only]
    results = race(names, model, pairs, arguments.singles, arguments.rounds)

    tokens = statistics.mean(len(pair.ids) for pair in pairs)
    print(report.machine())
    print(
        f"{model.name} on {len(pairs)} pairs of {tokens:.1f} tokens on average; "
        f"best of {arguments.rounds}.\n"
    )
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


if __name__ == "__main__":
    main()
