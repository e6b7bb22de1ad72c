"""Compares qed's token ids with Hugging Face's on every line of text under a folder.

Each line is checked twice: whole, and word by word as the scorer encodes it.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from drivers import run_driver, split_lines
from huggingface_hub import hf_hub_download
from transformers import PreTrainedTokenizerBase, XLMRobertaTokenizer

LABEL_SUFFIXES = {
    ".tags",
    ".source_tags",
    ".hter",
    ".alignments",
    ".da_mean",
    ".da_z",
    ".mt_logprob",
}
BATCH_LINES = 2000
SHOWN_DIFFERENCES = 40

Ids = list[int]


def distinct_lines(folder: Path) -> list[str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    texts = (path.read_bytes() for path in files if path.suffix not in LABEL_SUFFIXES)
    return list(dict.fromkeys(chain.from_iterable(map(split_lines, texts))))


def encode_whole(model: str, lines: list[str]) -> Iterator[Ids]:
    for row in run_driver("print_tokens", lines, model):
        yield [int(token) for token in row.split()]


def encode_by_word(model: str, lines: list[str]) -> Iterator[Ids]:
    words = list({word for line in lines for word in line.split(" ")})
    ids = dict(zip(words, encode_whole(model, words), strict=True))
    for line in lines:
        yield [token for word in line.split(" ") for token in ids[word]]


def encode_reference(tokenizer: PreTrainedTokenizerBase, lines: list[str]) -> Iterator[Ids]:
    for start in range(0, len(lines), BATCH_LINES):
        batch = lines[start : start + BATCH_LINES]
        yield from tokenizer(batch, add_special_tokens=False, verbose=False)["input_ids"]


def describe(tokenizer: PreTrainedTokenizerBase, ours: Ids, theirs: Ids) -> str:
    pairs = enumerate(zip(ours, theirs, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
    around = slice(max(at - 1, 0), at + 4)
    pieces = tokenizer.convert_ids_to_tokens
    return f"qed {pieces(ours[around])}, Hugging Face {pieces(theirs[around])}"


def check(
    title: str, tokenizer: PreTrainedTokenizerBase, lines: list[str], encoded: Iterator[Ids]
) -> bool:
    tokens = 0
    differences: Counter[str] = Counter()
    for ours, theirs in zip(encoded, encode_reference(tokenizer, lines), strict=True):
        tokens += len(theirs)
        if ours != theirs:
            differences[describe(tokenizer, ours, theirs)] += 1
    print(f"{title}: {differences.total():,} of {len(lines):,} lines differ ({tokens:,} tokens)")
    for difference, count in differences.most_common(SHOWN_DIFFERENCES):
        print(f"{count:8} {difference}")
    return tokens > 0 and not differences


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="UTF-8 text files, at any depth")
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base", help="a cached model")
    arguments = parser.parse_args()

    model = hf_hub_download(arguments.encoder, "sentencepiece.bpe.model", local_files_only=True)
    tokenizer = XLMRobertaTokenizer.from_pretrained(arguments.encoder, local_files_only=True)
    lines = distinct_lines(arguments.folder)
    whole = check("whole", tokenizer, lines, encode_whole(model, lines))
    lines = list(dict.fromkeys(run_driver("print_words", lines)))
    by_word = check("word by word", tokenizer, lines, encode_by_word(model, lines))
    return 0 if whole and by_word else 1


if __name__ == "__main__":
    sys.exit(main())
