#!/usr/bin/env python3
"""The words MCC of a table of how often each MT word was BAD, which any model should beat.

word_table.py DEV TRAIN...
"""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

# A word's share of BAD is drawn towards the overall one, as if by so many more sightings.
PRIORS = (1, 2, 5, 10, 20, 50)


def tagged_words(prefix: str) -> Iterator[tuple[str, bool]]:
    lines = [Path(f"{prefix}.{end}").read_text("utf-8").splitlines() for end in ("mt", "tags")]
    for words, tags in zip(*lines, strict=True):
        for word, tag in zip(words.lower().split(), tags.split()[1::2], strict=True):
            yield word, tag == "BAD"


def best_mcc(scored: Iterable[tuple[float, bool]]) -> float:
    """At the best threshold, as qed chooses its own."""
    scored = sorted(scored, reverse=True)
    total, bad = len(scored), sum(is_bad for _, is_bad in scored)
    best = found = 0
    for marked, (score, is_bad) in enumerate(scored[:-1], 1):
        found += is_bad
        if scored[marked][0] < score:
            spread = math.sqrt(marked * (total - marked) * bad * (total - bad))
            best = max(best, (found * total - marked * bad) / spread)
    return best


def main(dev: str, *train: str) -> None:
    words = [each for prefix in train for each in tagged_words(prefix)]
    seen = Counter(word for word, _ in words)
    bad = Counter(word for word, is_bad in words if is_bad)
    overall = bad.total() / seen.total()
    tested = list(tagged_words(dev))
    best = max(
        best_mcc(
            ((bad[word] + prior * overall) / (seen[word] + prior), tag) for word, tag in tested
        )
        for prior in PRIORS
    )
    print(f"{best:.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
