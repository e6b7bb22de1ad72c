"""Full fine-tuning in PyTorch with bf16 autocast, embeddings frozen. Runs in its own process."""

import os
import random
import time
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch import nn

from peers.pairs import PAD
from peers.peer_process import Ids, padded

TAG_KINDS = 3
RATE = 3e-5
CLIP = 5


class Estimator(nn.Module):
    def __init__(self, encoder: Path, dropout: float) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(
            encoder,
            dtype=torch.float32,
            attn_implementation="sdpa",
            add_pooling_layer=False,
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=dropout,
        )
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(dropout)
        self.tags = nn.Linear(width, TAG_KINDS)
        self.hter = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """The loss on random labels, which cost as much as true ones."""
        mask = tokens != PAD
        states = self.dropout(self.encoder(tokens, attention_mask=mask).last_hidden_state)
        logits, hter = self.tags(states[mask]).float(), self.hter(states[:, 0]).float()
        tags = torch.rand_like(logits).round()
        tag_loss = nn.functional.binary_cross_entropy_with_logits(logits, tags)
        return tag_loss + nn.functional.mse_loss(hter, torch.rand_like(hter))


def run_epoch(model: Estimator, adam: torch.optim.Adam, batches: Sequence[torch.Tensor]) -> float:
    started = time.perf_counter()
    for tokens in batches:
        with torch.autocast("cpu", torch.bfloat16):
            loss = model(tokens)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), CLIP, foreach=True)
        adam.step()
        adam.zero_grad()
    return time.perf_counter() - started


def shuffled_batches(inputs: Sequence[Ids], size: int, seed: int) -> list[torch.Tensor]:
    order = random.Random(seed).sample(inputs, len(inputs))
    groups = (order[start : start + size] for start in range(0, len(order), size))
    return [torch.from_numpy(padded(group)).long() for group in groups]


def epoch_rates(
    encoder: Path, inputs: Sequence[Ids], epochs: int, batch_size: int, dropout: float
) -> list[float]:
    """The pairs a second of each epoch."""
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = Estimator(encoder, dropout).train()
    adam = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], RATE, fused=True)
    return [
        len(inputs) / run_epoch(model, adam, shuffled_batches(inputs, batch_size, epoch))
        for epoch in range(epochs)
    ]
