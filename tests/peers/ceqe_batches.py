"""Batches for CEQE in PyTorch, with every index worked out beforehand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peers.ceqe_model import BASELINE_FEATURES, END_ROW, FEATURE_ONE, FEATURES, Item, Model

STEPS = (-1, 0, 1)  # to a word's neighbours
CONTEXT_WORDS = 2 * len(STEPS)

# For each term of some sums: the sum that it belongs to, its row of a table, and its weight.
Terms = tuple[np.ndarray, np.ndarray, np.ndarray | float]


def floats(values: np.ndarray | Sequence[float]) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


class Sums:
    """Weighted sums of a table's rows."""

    def __init__(self, count: int, *terms: Terms) -> None:
        columns = zip(*(np.broadcast_arrays(*each) for each in terms), strict=True)
        sums, rows, weights = map(np.concatenate, columns)
        order = np.argsort(sums, kind="stable")
        self.rows = torch.tensor(rows[order], dtype=torch.long)
        self.offsets = torch.tensor(np.searchsorted(sums[order], np.arange(count)))
        self.weights = None if (weights == 1).all() else floats(weights[order])

    def of(self, table: Tensor, sparse: bool = False) -> Tensor:
        weights = None if self.weights is None else self.weights.to(table.dtype)
        return functional.embedding_bag(
            self.rows, table, self.offsets, mode="sum", sparse=sparse, per_sample_weights=weights
        )


class Rows:
    """The items' rows end to end, and the MT's rows as the cells of a grid [item][step]."""

    def __init__(self, items: Sequence[Item], packed: bool) -> None:
        self.sizes = np.array([len(item.words) for item in items])
        self.lengths = np.array([item.mt_rows for item in items])
        firsts = np.cumsum(self.sizes) - self.sizes
        self.words = np.concatenate([item.words for item in items])
        self.all = np.arange(len(self.words))
        self.item = np.repeat(np.arange(len(items)), self.sizes)
        self.position = self.all - firsts[self.item]
        self.is_mt = self.position < self.lengths[self.item]
        self.mt = self.all[self.is_mt]
        links = [item.links + first for item, first in zip(items, firsts, strict=True)]
        self.linked_src, self.linked_mt = np.concatenate(links).T
        self.links = np.bincount(np.concatenate(links).ravel(), minlength=len(self.all))

        self.shape = len(items), int(self.lengths.max())
        grid = np.arange(np.prod(self.shape)).reshape(self.shape)
        self.is_filled = np.arange(self.shape[1]) < self.lengths[:, None]
        # The layers after the convolution take the cells step by step, as a GRU does.
        self.cells = grid.T[self.is_filled.T] if packed else grid.T.ravel()
        # A source row has the cell of its MT's end.
        self.cell = grid[self.item, np.minimum(self.position, self.lengths[self.item] - 1)]
        places = np.zeros(grid.size, int)
        places[self.cells] = np.arange(len(self.cells))
        self.place = places[self.cell]

    def has_neighbour(self, rows: np.ndarray, step: int) -> np.ndarray:
        position, item = self.position[rows] + step, self.item[rows]
        is_same_side = (position < self.lengths[item]) == self.is_mt[rows]
        return is_same_side & (position >= 0) & (position < self.sizes[item])

    def embedded(self, word_rows: int, affix_rows: int) -> Sums:
        spelled = self.all[self.words["row"] != END_ROW]
        affixes = self.words["affixes"][spelled].T if affix_rows else []
        return Sums(
            len(self.all),
            (self.all, self.words["row"], 1),
            *((spelled, word_rows + each % affix_rows, 1) for each in affixes),
        )

    def context(self) -> Sums:
        terms = []
        for slot, step in enumerate(STEPS):
            own = self.mt[self.has_neighbour(self.mt, step)]
            kept = self.has_neighbour(self.linked_src, step)
            src, mt = self.linked_src[kept], self.linked_mt[kept]
            terms += [
                (self.cell[own] * CONTEXT_WORDS + slot, own + step, 1),
                (self.cell[mt] * CONTEXT_WORDS + len(STEPS) + slot, src + step, 1 / self.links[mt]),
            ]
        return Sums(self.is_filled.size * CONTEXT_WORDS, *terms)

    def classes(self) -> Sums:
        classes, mt = self.words["class"], self.linked_mt
        return Sums(
            2 * len(self.cells),
            (2 * self.place[self.mt], classes[self.mt], 1),
            (2 * self.place[mt] + 1, classes[self.linked_src], 1 / self.links[mt]),
        )

    def hidden(self) -> Sums:
        direct, src = self.all[self.is_mt | (self.links == 0)], self.linked_src
        return Sums(
            len(self.all),
            (direct, self.place[direct], 1),
            (src, self.place[self.linked_mt], 1 / self.links[src]),
        )


@dataclass(frozen=True)
class Batch:
    shape: tuple[int, int]  # items, and steps of the longest
    cells: Tensor
    step_sizes: Tensor | None  # if it is packed
    embedded: Sums
    context: Sums
    classes: Sums
    hidden: Sums
    pooled: Sums
    features: Tensor
    cell_features: Tensor
    is_source: Tensor
    targets: Tensor
    shares: Tensor  # of each target in the mean of its kind
    hter: Tensor


def batch_of(model: Model, items: Sequence[Item], packed: bool) -> Batch:
    """The longest MT must come first. Unless it is packed, the GRUs run over the padding too."""
    rows, member = Rows(items, packed), model.member
    is_baseline = np.arange(FEATURES) < BASELINE_FEATURES
    in_use = np.where(is_baseline, member["baseline_features"], member["own_features"])
    features = rows.words["features"] * in_use / FEATURE_ONE
    cell_features = np.zeros((len(rows.cells), FEATURES))
    cell_features[rows.place[rows.mt]] = features[rows.mt]
    targets = np.concatenate([item.targets for item in items])
    is_known, affix_rows = ~np.isnan(targets), member["affix_rows"]
    return Batch(
        shape=rows.shape,
        cells=torch.tensor(rows.cells),
        step_sizes=torch.tensor(rows.is_filled.sum(0)) if packed else None,
        embedded=rows.embedded(len(model.tensors["words.weight"]) - affix_rows, affix_rows),
        context=rows.context(),
        classes=rows.classes(),
        hidden=rows.hidden(),
        pooled=Sums(len(items), (rows.item, rows.all, 1 / rows.sizes[rows.item])),
        features=floats(features),
        cell_features=floats(cell_features if member["own_features"] else cell_features[:, :0]),
        is_source=torch.tensor(~rows.is_mt[:, None]),
        targets=floats(np.nan_to_num(targets)),
        shares=floats(is_known / is_known.sum(0).clip(1)),
        hter=floats([item.hter for item in items]),
    )


def longest_first(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda item: -item.mt_rows)


def sorted_batches(model: Model, items: Sequence[Item], size: int, packed: bool) -> list[Batch]:
    order = longest_first(items)
    return [batch_of(model, order[at : at + size], packed) for at in range(0, len(order), size)]
