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
class Text:
    src: str
    mt: str


@dataclass(frozen=True)
class Pair(Text):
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


def read_texts(prefix: Path) -> list[Text]:
    """The pairs of a set in the WMT layout, less those with an empty side."""
    sources, translations = read_side(prefix, "src"), read_side(prefix, "mt")
    if len(sources) != len(translations):
        raise SystemExit(f"peers: {prefix} has {len(sources)} sources, {len(translations)} MTs")
    return [Text(src, mt) for src, mt in zip(sources, translations, strict=True) if src and mt]


def read_pairs(prefix: Path, encoder: Path) -> list[Pair]:
    """The same in pieces, less those that qed does not run as one sequence."""
    vocabulary = SentencePieceProcessor(model_file=str(encoder / "sentencepiece.bpe.model"))

    def pieces(text: str) -> list[list[int]]:
        words = map(vocabulary.encode, text.split())
        return [[piece + 1 if piece else UNKNOWN for piece in word or [0]] for word in words]

    pairs = (Pair(t.src, t.mt, pieces(t.src), pieces(t.mt)) for t in read_texts(prefix))
    return [pair for pair in pairs if len(pair.ids) <= MOST_TOKENS]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items, evenly spaced and in their order."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]
