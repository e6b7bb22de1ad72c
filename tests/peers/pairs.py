"""The sentence pairs that every contender is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

from sentencepiece import SentencePieceProcessor

BOS, PAD, EOS, UNKNOWN = range(4)
MOST_TOKENS = 512
TEMPLATE = "<s> SRC </s> </s> MT </s>"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Pair:
    src: str
    mt: str
    src_pieces: list[list[int]]  # the token ids of each word
    mt_pieces: list[list[int]]

    @cached_property
    def ids(self) -> list[int]:
        return [BOS, *chain(*self.src_pieces), EOS, EOS, *chain(*self.mt_pieces), EOS]


def read_side(prefix: Path, side: str) -> list[str]:
    path = Path(f"{prefix}.{side}")
    if not path.is_file():
        raise SystemExit(f"peers: {path} does not exist; name a set with --data PREFIX")
    lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    return [" ".join(line.split()) for line in lines]


def read_pairs(prefix: Path, encoder: Path) -> list[Pair]:
    """The pairs of a set in the WMT layout, less those that qed does not run as one sequence."""
    sources, translations = read_side(prefix, "src"), read_side(prefix, "mt")
    if len(sources) != len(translations):
        raise SystemExit(f"peers: {prefix} has {len(sources)} sources, {len(translations)} MTs")
    vocabulary = SentencePieceProcessor(model_file=str(encoder / "sentencepiece.bpe.model"))

    def pieces(text: str) -> list[list[int]]:
        words = map(vocabulary.encode, text.split())
        return [[piece + 1 if piece else UNKNOWN for piece in word or [0]] for word in words]

    texts = zip(sources, translations, strict=True)
    pairs = (Pair(src, mt, pieces(src), pieces(mt)) for src, mt in texts)
    return [pair for pair in pairs if pair.src and pair.mt and len(pair.ids) <= MOST_TOKENS]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items, evenly spaced and in their order."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]
