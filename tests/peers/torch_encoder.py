"""The encoder in PyTorch, through transformers."""

import numpy as np
import torch
import transformers

from peers.model import Model
from peers.pairs import PAD


class TorchEncoder:
    def __init__(self, model: Model, precision: str, threads: int) -> None:
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.layer_weights = model.member["layer_mix"]
        self.model = transformers.AutoModel.from_pretrained(
            model.encoder,
            dtype={"f32": torch.float32, "bf16": torch.bfloat16}[precision],
            attn_implementation="sdpa",
            add_pooling_layer=False,
        ).eval()
        tensors = model.encoder_tensors()
        self.model.load_state_dict(
            {name: torch.from_numpy(tensors[name]) for name in self.model.state_dict()}
        )

    @torch.inference_mode()
    def __call__(self, ids: np.ndarray) -> np.ndarray:
        tokens = torch.from_numpy(ids).long()
        mask = tokens != PAD
        states = self.model(
            tokens, attention_mask=None if mask.all() else mask, output_hidden_states=True
        ).hidden_states
        terms = zip(self.layer_weights, states, strict=True)
        return sum(weight * state.float() for weight, state in terms if weight).numpy()
