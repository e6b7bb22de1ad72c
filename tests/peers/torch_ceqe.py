"""CEQE in PyTorch, with the weights of a qed model: both the peer and the reference."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from peers.ceqe_batches import Batch, batch_of
from peers.ceqe_model import Item, Model
from peers.heads import KINDS, verdict
from peers.model import Tensors

CONV_WIDTHS = (1, 3, 5, 7)
FEEDS = 6
HEADS = ("tags", "hidden", "hter")
HIDDEN_STEP = 16  # the heads read the last layer's outputs padded to a multiple of this


def named_as_in_torch(tensors: Tensors) -> Iterator[tuple[str, np.ndarray]]:
    """From qed's tensors, or their gradients, to the parameters of a Network."""
    yield "words", tensors["words.weight"]
    if "pos.weight" in tensors:
        yield "pos", tensors["pos.weight"]
    if "conv.weight" in tensors:
        taps = np.stack(np.split(tensors["conv.weight"], sum(CONV_WIDTHS)), axis=-1)
        for i, bias in enumerate(np.split(tensors["conv.bias"], len(CONV_WIDTHS))):
            yield f"convs.{i}.weight", taps[..., i * i : (i + 1) * (i + 1)]
            yield f"convs.{i}.bias", bias
    for part, affine in (("weight", 0), ("bias", 1)):
        for i in range(FEEDS):
            yield f"feeds.{i}.{part}", tensors[f"feed.{i + 1}.{part}"]
        for head in HEADS:
            yield f"heads.{head}.{part}", tensors[f"head.{head}.{part}"]
        for i, gru in enumerate(("gru.1", "gru.2")):
            yield f"norms.{i}.{part}", tensors[f"{gru}.norm"][affine]
            inputs = np.split(tensors[f"{gru}.input.{part}"], 2)
            for d, (direction, suffix) in enumerate((("forward", ""), ("backward", "_reverse"))):
                yield f"grus.{i}.{part}_ih_l0{suffix}", inputs[d]
                yield f"grus.{i}.{part}_hh_l0{suffix}", tensors[f"{gru}.{direction}.{part}"]


def linear_like(weight: np.ndarray) -> nn.Linear:
    return nn.Linear(*reversed(np.atleast_2d(weight).shape))


class Network(nn.Module):
    def __init__(self, model: Model, dropout: float = 0, sparse: bool = False) -> None:
        super().__init__()
        weights, units = dict(named_as_in_torch(model.tensors)), model.member["units"]
        self.dropout, self.sparse = nn.Dropout(dropout), sparse
        self.words = nn.Parameter(torch.empty(weights["words"].shape))
        self.pos = nn.Parameter(torch.empty(weights["pos"].shape)) if "pos" in weights else None
        self.convs = nn.ModuleList(
            nn.Conv1d(weights["convs.0.weight"].shape[1], filters, width, padding=width // 2)
            for width in CONV_WIDTHS
            if (filters := model.member["filters"])
        )
        self.feeds = nn.ModuleList(linear_like(weights[f"feeds.{i}.weight"]) for i in range(FEEDS))
        sizes = units, units // 2
        self.grus = nn.ModuleList(nn.GRU(2 * size, size, bidirectional=True) for size in sizes)
        self.norms = nn.ModuleList(nn.LayerNorm(2 * size) for size in sizes)
        self.heads = nn.ModuleDict({h: linear_like(weights[f"heads.{h}.weight"]) for h in HEADS})
        self.load_state_dict(
            {name: torch.tensor(weights[name]).view_as(x) for name, x in self.named_parameters()}
        )

    def join(self, batch: Batch, embedded: Tensor) -> Tensor:
        x = batch.context.of(embedded).view(*batch.shape, -1)
        if self.convs:
            x = x.transpose(1, 2).contiguous()
            x = torch.cat([conv(x) for conv in self.convs], 1).relu_().transpose(1, 2)
        x = x.flatten(0, 1).index_select(0, batch.cells)
        if self.pos is not None:
            x = torch.cat([x, batch.classes.of(self.pos).view(len(x), -1).to(x.dtype)], 1)
        return torch.cat([self.dropout(x), batch.cell_features.to(x.dtype)], 1)

    def recur(self, index: int, batch: Batch, x: Tensor) -> Tensor:
        if batch.step_sizes is None:
            x = self.grus[index](x.view(*reversed(batch.shape), -1))[0].flatten(0, 1)
        else:
            x = self.grus[index](PackedSequence(x, batch.step_sizes))[0].data
        return self.dropout(self.norms[index](x))

    def states(self, batch: Batch) -> Tensor:
        embedded = self.dropout(batch.embedded.of(self.words, self.sparse))
        x = self.join(batch, embedded)
        for i, feed in enumerate(self.feeds):
            x = feed(self.recur(i // 2 - 1, batch, x) if i in (2, 4) else x).relu_()
        hidden = batch.hidden.of(functional.pad(x, (0, -x.shape[1] % HIDDEN_STEP)))
        parts = batch.features, hidden, embedded * batch.is_source
        states = torch.cat([part.to(x.dtype) for part in parts], 1)
        padding = self.heads["tags"].in_features - states.shape[1]
        return functional.pad(states, (0, padding)) if padding else states

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each row's logits, and each item's HTER."""
        states, heads = self.states(batch), self.heads
        hter = heads["hter"](heads["hidden"](batch.pooled.of(states)).tanh())
        return heads["tags"](states).float(), hter.squeeze(1).float()

    def loss(self, batch: Batch, bad_weight: float = 1, hter_weight: float = 1) -> Tensor:
        logits, hter = self(batch)
        tags = functional.binary_cross_entropy_with_logits(
            logits,
            batch.targets,
            batch.shares,
            reduction="sum",
            pos_weight=torch.tensor(bad_weight),
        )
        return tags + hter_weight * functional.mse_loss(hter, batch.hter)


@torch.inference_mode()
def reference_rows(model: Model, items: Sequence[Item]) -> Iterator[dict]:
    """The numbers of each item's JSONL row, in f32 and from a batch of its own."""
    network = Network(model).eval()
    for item in items:
        logits, hter = network(batch_of(model, [item], packed=True))
        end = item.mt_rows
        spans = logits[: end - 1, 0], logits[:end, 1], logits[end:, 2]
        yield {"hter": hter.clamp(0, 1).item()} | {
            kind: [verdict(logit, model.member["thresholds"][output]) for logit in span.numpy()]
            for (kind, output), span in zip(KINDS.items(), spans, strict=True)
        }
