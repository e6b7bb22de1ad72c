"""Measures how well qed's words in raw text agree with the tokenised MLQE-PE sets."""

import argparse
from itertools import accumulate, pairwise
from pathlib import Path

from drivers import run_driver, split_lines

TEXT_COLUMNS = {"src": 1, "mt": 2}


def spans(words: list[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, words), initial=0)))


def report(title: str, raw: list[str], tokenised: list[str]) -> None:
    """Leaves out the lines whose characters the corpus makers changed as well."""
    rows = zip(run_driver("print_words", raw), tokenised, strict=True)
    split = [(ours.split(), theirs.split()) for ours, theirs in rows]
    pairs = [(spans(a), spans(b)) for a, b in split if "".join(a) == "".join(b)]
    same_lines = sum(a == b for a, b in pairs) / len(pairs)
    f1 = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    print(f"{title}: {len(pairs)} lines, {same_lines:.1%} identical, word F1 {f1:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds da/PAIR/SPLIT.tsv and mlqe-pe/PAIR/")
    folder = parser.parse_args().folder
    for table in sorted(folder.glob("da/*/*.tsv")):
        rows = [line.split("\t") for line in split_lines(table.read_bytes())[1:]]
        for side, column in TEXT_COLUMNS.items():
            name = f"{table.parent.name}/{table.stem}.{side}"
            tokenised = split_lines((folder / "mlqe-pe" / name).read_bytes())
            report(name, [row[column] for row in rows], tokenised)


if __name__ == "__main__":
    main()
