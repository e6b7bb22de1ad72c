"""Writes XLM-R as the graph that ONNX Runtime's transformer optimiser aims for.

That optimiser finds attention by matching patterns, and silently leaves it unfused when an exporter
or transformers changes. Naming the fused operators here gives the peer all of them in every layer.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from peers.pairs import PAD

FUSED = "com.microsoft"


class GraphBuilder:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        tensors = load_file(folder / "model.safetensors")
        self.tensors = {name.removeprefix("roberta."): value for name, value in tensors.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: float | str) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def parameters(self, module: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensors[f"{module}.weight"].T, self.tensors[f"{module}.bias"]

    def embeddings(self) -> str:
        words, positions, types = (
            self.tensors[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        # XLM-R numbers its tokens from PAD + 1, and gives them all type 0.
        tables = words, positions[PAD + 1 :] + types[0], ""
        norm = self.parameters("embeddings.LayerNorm")
        epsilon = self.config["layer_norm_eps"]
        output = self.node(
            "EmbedLayerNormalization", "ids", "", *tables, *norm, domain=FUSED, epsilon=epsilon
        )
        self.nodes[-1].output.append("unused_mask_index")
        return output

    def project_add_norm(self, module: str, state: str, residual: str) -> str:
        weight, bias = self.parameters(f"{module}.dense")
        inputs = self.node("MatMul", state, weight), residual
        norm = self.parameters(f"{module}.LayerNorm")
        epsilon = self.config["layer_norm_eps"]
        return self.node(
            "SkipLayerNormalization", *inputs, *norm, bias, domain=FUSED, epsilon=epsilon
        )

    def attention(self, module: str, state: str) -> str:
        parts = [self.parameters(f"{module}.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(group, axis=-1) for group in zip(*parts, strict=True))
        heads = self.config["num_attention_heads"]
        return self.node("Attention", state, weight, bias, "lengths", domain=FUSED, num_heads=heads)

    def layer(self, module: str, state: str) -> str:
        attended = self.attention(f"{module}.attention.self", state)
        state = self.project_add_norm(f"{module}.attention.output", attended, state)
        weight, bias = self.parameters(f"{module}.intermediate.dense")
        inner = self.node("BiasGelu", self.node("MatMul", state, weight), bias, domain=FUSED)
        return self.project_add_norm(f"{module}.output", inner, state)

    def layer_mix(self, layer_weights: Sequence[float]) -> str:
        states = [self.embeddings()]
        for index in range(self.config["num_hidden_layers"]):
            states.append(self.layer(f"encoder.layer.{index}", states[-1]))
        terms = [
            state if weight == 1 else self.node("Mul", state, np.array(weight, np.float32))
            for weight, state in zip(layer_weights, states, strict=True)
            if weight
        ]
        return self.node("Sum", *terms) if len(terms) > 1 else terms[0]


def build_model(folder: Path, layer_weights: Sequence[float]) -> onnx.ModelProto:
    """A model from padded `ids` and their `lengths` to the weighted sum of the hidden states."""
    builder = GraphBuilder(folder)
    mix = builder.layer_mix(layer_weights)
    value = helper.make_tensor_value_info
    inputs = [
        value("ids", TensorProto.INT32, ["batch", "tokens"]),
        value("lengths", TensorProto.INT32, ["batch"]),
    ]
    output = value(mix, TensorProto.FLOAT, ["batch", "tokens", builder.config["hidden_size"]])
    graph = helper.make_graph(builder.nodes, "encoder", inputs, [output], builder.constants)
    operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return helper.make_model(graph, opset_imports=operator_sets, ir_version=8)
