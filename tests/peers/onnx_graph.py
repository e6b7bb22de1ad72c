"""Writes XLM-R as an ONNX graph, in the form that ONNX Runtime runs fastest on a CPU.

Its transformer optimiser is not used: the SkipLayerNormalization and Attention operators that it
brings in are slower than the plain ones here, which the session fuses by itself where that pays.
"""

import json
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from peers.model import Model
from peers.pairs import PAD

FUSED = "com.microsoft"


class GraphBuilder:
    def __init__(self, model: Model) -> None:
        self.config = json.loads((model.encoder / "config.json").read_text())
        self.tensors = model.encoder_tensors()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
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
        first = 0 if self.config["model_type"] == "bert" else PAD + 1
        tables = words, positions[first:] + types[0], ""  # every token has type 0
        norm = self.parameters("embeddings.LayerNorm")
        epsilon = self.config["layer_norm_eps"]
        output = self.node(
            "EmbedLayerNormalization", "ids", "", *tables, *norm, domain=FUSED, epsilon=epsilon
        )
        self.nodes[-1].output.append("unused_mask_index")
        return output

    def linear(self, module: str, state: str) -> str:
        weight, bias = self.parameters(module)
        return self.node("Add", self.node("MatMul", state, weight), bias)

    def project_add_norm(self, module: str, state: str, residual: str) -> str:
        total = self.node("Add", self.linear(f"{module}.dense", state), residual)
        norm = self.parameters(f"{module}.LayerNorm")
        return self.node("LayerNormalization", total, *norm, epsilon=self.config["layer_norm_eps"])

    def attention(self, module: str, state: str) -> str:
        heads = self.config["num_attention_heads"]
        width = self.config["hidden_size"] // heads

        def by_head(part: str, order: list[int]) -> str:
            shape = np.array([0, 0, heads, width])
            split = self.node("Reshape", self.linear(f"{module}.{part}", state), shape)
            return self.node("Transpose", split, perm=order)

        query, value = by_head("query", [0, 2, 1, 3]), by_head("value", [0, 2, 1, 3])
        key = by_head("key", [0, 2, 3, 1])
        scores = self.node("FusedMatMul", query, key, domain=FUSED, alpha=width**-0.5)
        weights = self.node("Softmax", self.node("Add", scores, "mask"))
        mixed = self.node("Transpose", self.node("MatMul", weights, value), perm=[0, 2, 1, 3])
        return self.node("Reshape", mixed, np.array([0, 0, -1]))

    def layer(self, module: str, state: str) -> str:
        attended = self.attention(f"{module}.attention.self", state)
        state = self.project_add_norm(f"{module}.attention.output", attended, state)
        inner = self.node("Gelu", self.linear(f"{module}.intermediate.dense", state), domain=FUSED)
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


def build_model(model: Model) -> onnx.ModelProto:
    """A model from padded `ids` and an additive `mask` to the weighted sum of the hidden states."""
    builder = GraphBuilder(model)
    mix = builder.layer_mix(model.member["layer_mix"])
    value = helper.make_tensor_value_info
    inputs = [
        value("ids", TensorProto.INT32, ["batch", "tokens"]),
        value("mask", TensorProto.FLOAT, ["batch", 1, 1, "tokens"]),
    ]
    output = value(mix, TensorProto.FLOAT, ["batch", "tokens", builder.config["hidden_size"]])
    graph = helper.make_graph(builder.nodes, "encoder", inputs, [output], builder.constants)
    operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return helper.make_model(graph, opset_imports=operator_sets, ir_version=8)
