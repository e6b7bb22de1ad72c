"""A CEQE model of qed's, and the inputs that qed makes for it from text."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from peers import qed
from peers.model import Tensors, read_member

PRINTER = qed.ROOT / "build" / "tests" / "print_ceqe"

# As in host/features/description.h and tables.h.
FEATURES, BASELINE_FEATURES, FEATURE_ONE = 64, 31, 250
WORD = np.dtype(
    [("row", "u2"), ("class", "u2"), ("affixes", "u4", 4), ("features", "u1", FEATURES)]
)
END_ROW = 1
TAG_KINDS = 3
BYTE_ZERO = 128


@dataclass(frozen=True)
class Model:
    name: str  # as for `qed score -m`
    member: dict  # of the manifest
    tensors: Tensors


@dataclass(frozen=True)
class Item:
    """A pair. It has a row for each MT word, one for the MT's end, and one for each source word."""

    words: np.ndarray  # of WORD
    links: np.ndarray  # [link][source row, MT row]
    targets: np.ndarray  # [row][kind of tag], NaN where there is none
    hter: float

    @cached_property
    def mt_rows(self) -> int:
        return int(np.argmax(self.words["row"] == END_ROW)) + 1


def open_model(name: str) -> Model:
    member, weights = read_member(name, "ceqe")
    stored = safetensors.numpy.load_file(weights)
    tensors = {name: x.astype(np.float32) for name, x in stored.items() if "table." not in name}
    tensors["words.weight"] = (tensors["words.weight"] - BYTE_ZERO) * tensors["words.step"][:, None]
    return Model(name, member, tensors)


def run_printer(model: Model, prefix: Path, *options: str) -> tuple[list[Item], dict[str, Tensors]]:
    """The items of a labelled set, and the other groups of tensors that `options` ask for."""
    output = subprocess.check_output([PRINTER, model.name, prefix, *options])
    groups = defaultdict(dict)
    for key, tensor in safetensors.numpy.load(output).items():
        group, name = key.split("/")
        groups[group][name] = tensor
    parts = [groups.pop(str(index)) for index in range(sum(map(str.isdigit, groups)))]
    return list(map(item_of, parts)), groups


def item_of(parts: Tensors) -> Item:
    return Item(
        parts["words"].view(WORD),
        parts["links"].view(np.int32).reshape(-1, 2),
        parts["targets"].view(np.float32).reshape(-1, TAG_KINDS),
        parts["hter"].view(np.float32).item(),
    )
