"""A model's heads in NumPy, which turn a peer's states into results like qed's."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from peers.model import Model
from peers.pairs import Pair

# In the order of the tag head's outputs: each list of a row, and its name in the manifest.
KINDS = {"mt_words": "words", "gaps": "gaps", "src_words": "source"}


def dense(model: Model, head: str, inputs: np.ndarray) -> np.ndarray:
    weight, bias = (model.own[f"head.{head}.{part}"] for part in ("weight", "bias"))
    return inputs @ np.atleast_2d(weight).T + bias


def hter(model: Model, states: np.ndarray) -> float:
    pooled = states[0] if model.member["pooling"] == "first" else states.mean(axis=0)
    return dense(model, "hter", np.tanh(dense(model, "hidden", pooled))).clip(0, 1).item()


def word_edges(words: Sequence[list[int]], first: int) -> list[int]:
    return list(accumulate(map(len, words), initial=first))


def token_spans(pair: Pair) -> dict[str, list[tuple[int, int]]]:
    """A word is read from its pieces, and a gap from the token after it."""
    src = word_edges(pair.src_pieces, 1)
    mt = word_edges(pair.mt_pieces, src[-1] + 2)
    return {
        "mt_words": list(pairwise(mt)),
        "gaps": [(edge, edge + 1) for edge in mt],
        "src_words": list(pairwise(src)),
    }


def verdict(logits: np.ndarray, threshold: float) -> dict:
    p_bad = 1 / (1 + np.exp(-float(logits.mean())))
    return {"p_bad": p_bad, "tag": "BAD" if p_bad >= threshold else "OK"}


def row_of(model: Model, pair: Pair, states: np.ndarray) -> dict:
    """From the mix of layers, as [token, feature], to the numbers of a JSONL row."""
    logits, spans = dense(model, "tags", states), token_spans(pair)
    row = {"hter": hter(model, states)}
    for column, (kind, output) in enumerate(KINDS.items()):
        threshold = model.member["thresholds"][output]
        row[kind] = [verdict(logits[first:end, column], threshold) for first, end in spans[kind]]
    return row
